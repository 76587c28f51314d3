"""health.yml on the converged lab."""

import json

XID = "NVRM: Xid (PCI:0000:12:00): 79, pid=1, GPU has fallen off the bus."
UNRELATED = "nvme 0000:e1:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer"
WRITTEN = "find /etc /opt/accelops /root /tmp /usr /var/lib/accelops /var/tmp -xdev -type f -newer /run/health-start"


def notable(run, node):
    return {(one["check"], one["severity"]) for one in run.findings(node) if one["severity"] != "info"}


def test_a_healthy_lab_has_no_warning_and_gets_one_module_run(lab):
    host = lab.host("gpu1")
    host.check_output("touch /run/health-start")
    run = lab.play("playbooks/health.yml", "-vvv")
    assert (run.returncode, run.verdicts) == (0, {"gpu1": "pass", "gpu2": "pass"})
    assert notable(run, "gpu1") == notable(run, "gpu2") == set()
    assert run.output.count("Using module file") == 2
    assert host.check_output(WRITTEN) == ""


def test_faults_fail_only_their_node_and_a_lost_node_stops_no_other(lab, tmp_path):
    lost = {"ansible_host": lab.spec["nodes"]["gpu1"]["address"], "ansible_port": 2}
    (tmp_path / "lost.yml").write_text(json.dumps({"compute": {"hosts": {"lost": lost}}}))
    rules = [{"name": "nine_gpus", "when": "name == 'gpu1'", "assert": "length(nvidia.devices) == `9`"}]
    with (
        lab.faults("gpu1", kernel_log=UNRELATED),
        lab.faults("gpu2", missing_devices=1, pcie_width=8, kernel_log=XID, port_down="mlx5_3"),
    ):
        run = lab.play(
            "playbooks/health.yml",
            f"--inventory={tmp_path / 'lost.yml'}",
            health_rules=rules,
            health_waivers=[{"check": "nine_gpus", "reason": "No such server is sold."}],
        )
    assert run.returncode != 0
    assert run.verdicts == {"gpu1": "pass", "gpu2": "fail", "lost": "unreachable"}
    assert notable(run, "gpu1") == set()
    assert any("No such server is sold." in one["message"] for one in run.findings("gpu1"))
    checks = ("missing_devices", "pcie_width", "kernel_log", "port_state")
    assert notable(run, "gpu2") == {(check, "critical") for check in checks}
    assert all(one["fix"] for one in run.findings("gpu2") if one["severity"] == "critical")
