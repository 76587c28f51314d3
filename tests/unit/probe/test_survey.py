import json
import os
import tempfile

import pytest

from tests.unit.probe.machine import BOOT_LOG

XID = "[ 99.000000] NVRM: Xid (PCI:0000:12:00): 79, pid=1, GPU has fallen off the bus.\n"


def test_a_healthy_node(machine):
    machine.hgx()
    facts = json.loads(json.dumps(machine.survey()))
    assert [len(facts["node"][part]) for part in ("accelerators", "adapters", "busy", "reboot_due")] == [8, 4, 0, 0]
    assert [len(device["links"]) for device in facts["nvidia"]["devices"]] == [4] * 8
    assert facts["nvidia"]["fabric_manager"] == {"running": True, "version": "580.1.2"}
    assert (facts["rocm"], facts["musa"], facts["mlu"], facts["ib"]["error"]) == (None, None, None, None)
    expected = {"state": "Active", "rate_gbps": 400, "guid": "0x0002c90300000001", "bus_id": "0000:14:00.0"}
    assert facts["ib"]["ports"][0].items() >= {**expected, "sm_answers": True}.items()


@pytest.mark.parametrize(
    ("script", "error"),
    [("echo 'Segmentation fault'", "not the output of nvidia-smi"), ("sleep 600", "did not answer within 2 s")],
)
def test_a_broken_tool_costs_only_its_part(machine, script, error):
    machine.hgx(2)
    machine.tool("nvidia-smi", script)
    facts = machine.survey(timeout=2 if "sleep" in script else 20)
    assert error in facts["nvidia"]["error"]
    assert (len(facts["node"]["accelerators"]), len(facts["ib"]["ports"])) == (2, 1)


def test_a_tool_that_would_load_the_driver_is_not_run(machine):
    machine.pci("01:00.0", "10de:2330", "0302")
    machine.tool("nvidia-smi", f": > {machine.root}/ran")
    facts = machine.survey()
    assert (facts["nvidia"]["error"], facts["node"]["busy"]) == ("the nvidia module is not loaded", [])
    assert not (machine.root / "ran").exists()


def test_a_sandbox_that_hides_the_bus_still_has_its_gpu(machine):
    machine.nvidia_smi(["0000:00:06.0"])
    (card,) = machine.survey()["node"]["accelerators"]
    assert (card["model"], card["device_id"], card["bus_id"]) == ("H100", "2330", "0000:00:06.0")
    machine.prints("nvidia-smi", "No devices were found", rc=6)
    assert machine.survey()["nvidia"] is None


def test_cnmon_leaves_nothing_behind(machine, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(scratch)
    machine.pci("01:00.0", "cabc:0370", "1200", "cambricon-pci-drv")
    info = {"CnmonInfo": [{"CardNum": 0, "ProductName": "MLU370-S4", "Driver": "v5.10.13", "Process": []}]}
    machine.tool("cnmon", f"[ \"$2\" = -j ] && echo '{json.dumps(info)}' > cnmon_info.json")
    facts = machine.survey()["mlu"]
    assert (facts["error"], facts["driver_version"], facts["processes"]) == (None, "5.10.13", [])
    assert not list(scratch.iterdir())


def test_amd_smi_is_merged_and_rocm_smi_stands_in(machine):
    machine.pci("01:00.0", "1002:740f", "0380", "amdgpu")
    machine.prints("rocm-smi", '{"card0": {"PCI Bus": "0000:01:00.0"}}')
    assert machine.survey()["rocm"]["tool"] == "rocm-smi"
    static, metric = '[{"gpu": 0, "bus": {"bdf": "0000:01:00.0"}}]', '[{"gpu": 0, "temperature": {"edge": 41}}]'
    machine.prints("amd-smi", '{"error": "Parameter is invalid", "code": -2}', static=static, metric=metric)
    facts = machine.survey()["rocm"]
    assert (facts["tool"], facts["error"], facts["devices"][0]["temperature_c"]) == ("amd-smi", None, 41)


@pytest.mark.parametrize(
    ("complaint", "administrator", "answers"),
    [("query", 255, False), ("query", 0, True), ("Failed to open 'mlx5_0' port '1'", 255, None)],
)
def test_an_active_port_does_not_prove_a_manager(machine, complaint, administrator, answers):
    machine.hgx(2)
    machine.prints("sminfo", f"sminfo: iberror: failed: {complaint}", rc=255)
    machine.prints("saquery", "", rc=administrator)
    assert machine.survey()["ib"]["ports"][0]["sm_answers"] is answers


def test_the_ports_of_nvswitches_are_marked(machine):
    machine.pci("01:00.0", "10de:2901", "0302")
    machine.port(machine.pci("02:00.0", "15b3:1021", "0207", vpd=b"\x82VA\x10SMDL=SW_MNG"), "mlx5_0")
    assert machine.survey()["ib"]["ports"][0]["management"] is True


def test_the_journal_makes_up_for_a_wrapped_ring_and_a_reboot(machine):
    machine.prints("dmesg", "[ 900.000000] eth0: link up\n")
    assert machine.survey()["dmesg"].items() >= {"complete": False, "events": [], "previous_events": None}.items()
    machine.write("", {"run/systemd/journal/socket": "", "var/log/journal/id": ""})
    machine.prints("journalctl", BOOT_LOG + XID)
    log = machine.survey()["dmesg"]
    assert (log["source"], log["complete"]) == ("journal", True)
    assert log["events"][0]["code"] == log["previous_events"][0]["code"] == 79


def test_a_denied_log_is_an_error(machine):
    machine.tool("dmesg", "echo 'dmesg: read kernel buffer failed: Operation not permitted' >&2; exit 1")
    assert "not permitted" in machine.survey()["dmesg"]["error"]


@pytest.mark.parametrize(
    ("name", "uid", "is_busy"),
    [("python3", 0, True), ("nvidia-persiste", 0, False), ("gnome-shell", 120, False), ("gnome-shell", 1000, True)],
)
@pytest.mark.parametrize("tool_works", [True, False])
def test_only_work_on_an_accelerator_makes_a_node_busy(machine, name, uid, is_busy, tool_works):
    machine.nvidia_smi(machine.hgx(2), "<process_info><pid>50</pid></process_info>")
    machine.process(50, name, uid, opens=[] if tool_works else ["/dev/nvidia0"])
    if not tool_works:
        machine.prints("nvidia-smi", "Failed to initialize NVML: Driver/library version mismatch", rc=18)
    assert machine.survey()["node"]["busy"] == [f"NVIDIA accelerators are in use by {name} (pid 50)"] * is_busy


def test_a_user_cannot_tell_once_the_tool_fails(machine, monkeypatch):
    machine.hgx(2)
    machine.prints("nvidia-smi", "", rc=1)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    assert "cannot tell" in machine.survey()["node"]["busy"][0]


def test_slurm_jobs(machine):
    machine.process(60, "slurmd")
    machine.process(61, "slurmstepd", cmdline="/usr/sbin/slurmstepd\0infinity")
    machine.prints("squeue", "")
    assert machine.survey()["node"]["busy"] == []
    machine.prints("squeue", "812\n")
    assert machine.survey()["node"]["busy"] == ["Slurm job 812"]
    machine.prints("squeue", "Unable to contact slurm controller", rc=1)
    assert "cannot tell" in machine.survey()["node"]["busy"][0]
    machine.process(62, "slurmstepd", cmdline="slurmstepd: [77.batch]")
    assert machine.survey()["node"]["busy"] == ["Slurm job 77"]


def test_pods_and_guests(machine):
    for pid, pod in ((70, "kube-system_kube-proxy-x"), (71, "ml_trainer-0"), (None, "ml_finished")):
        uid = f"{pid or 0:08}-0000-4000-8000-000000000000"
        machine.write(f"var/log/pods/{pod}_{uid}", {"log": ""})
        if pid:
            machine.process(pid, "pause", cgroup=f"0::/kubepods.slice/kubepods-pod{uid.replace('-', '_')}.slice/cri")
    machine.process(80, "qemu-system-x86")
    machine.process(81, "qemu-ga")
    machine.process(82, "kvm", cmdline=b"")
    assert machine.survey()["node"]["busy"] == ["Kubernetes pod ml/trainer-0", "running guests: 1"]
