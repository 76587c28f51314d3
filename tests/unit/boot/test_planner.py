import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline
from ansible_collections.accelops.cluster.plugins.plugin_utils import catalog
from ansible_collections.accelops.cluster.plugins.plugin_utils.boot_arguments import wish
from ansible_collections.accelops.cluster.plugins.plugin_utils.plan import make_plans
from ansible_collections.accelops.cluster.plugins.plugin_utils.reboots import snapshot
from tests.unit import factory
from tests.unit.boot.machine import Machine

PASSTHROUGH = ["intel_iommu=on", "iommu=pt"]
SWITCH, ROOT_PORT = "1000:c030", "8086:347a"


def running(mode, cmdline="ro", firmware=True, **more):
    return {"iommu": {"active": mode != "off", "mode": mode, "firmware_table": firmware}, "cmdline": cmdline, **more}


def server(model="A800", platform=None, name="gpu1", **variables):
    return factory.node(name, model, 2, roles=["iommu_grub"], platform=platform, **variables)


def with_bridges(node, redirect=True):
    """Two cards under a switch under a root port, and a disk under a root port of the same id."""

    def bridge(id_, capable=True):
        return {"id": id_, "acs_capable": capable, "acs_redirect": capable and redirect}

    for index, card in enumerate(node.accelerators()):
        card["bridges"] = ["0000:00:01.0", "0000:01:00.0", f"0000:02:0{index}.0"]
    ports = {f"0000:02:0{index}.0": bridge(SWITCH) for index in range(2)}
    node.platform["bridges"] = {"0000:00:01.0": bridge(ROOT_PORT), "0000:01:00.0": bridge(SWITCH, False), **ports}
    node.platform["other_bridges"] = {"0000:00:02.0": bridge(ROOT_PORT)}
    return node


@pytest.mark.parametrize(
    ("model", "platform", "variables", "expected"),
    [
        ("A800", running("off"), {}, PASSTHROUGH),
        ("A800", running("translated"), {}, PASSTHROUGH),
        ("A800", running("translated", cpu={"vendor": "amd"}), {}, ["iommu=pt"]),
        ("A800", running("passthrough"), {}, []),
        ("A800", running("off", "intel_iommu=off"), {}, []),
        ("A800", running("off", firmware=False), {}, []),
        ("A800", running("off", modules={"nvidia": {"loaded": True}}), {}, []),
        ("A800", running("passthrough", "iommu=pt", boot={"arguments": []}), {}, PASSTHROUGH),
        ("A800", running("translated", virtualization="kvm"), {}, []),
        ("A800", running("translated", passes_devices=True), {}, []),
        ("A800", running("translated"), {"iommu_grub_mode": "keep"}, []),
        ("MI210", running("passthrough", "iommu.passthrough=1", cpu={"vendor": "amd"}), {}, ["iommu=pt"]),
        ("MI300X", running("off"), {}, [*PASSTHROUGH, "pci=realloc=off"]),
        ("S4000", running("off"), {}, ["intel_iommu=on", "iommu.passthrough=0"]),
        ("S4000", running("translated", cpu={"vendor": "hygon"}), {}, []),
        ("S5000", running("translated", cpu={"vendor": "hygon"}), {}, ["amd_iommu=off"]),
        ("S5000", running("off"), {}, ["intel_iommu=off"]),
        (None, running("translated"), {}, []),
        (None, running("translated"), {"iommu_grub_mode": False}, ["intel_iommu=off"]),  # YAML's bare off
        (None, running("translated", arch="aarch64"), {"iommu_grub_mode": "passthrough"}, ["iommu.passthrough=1"]),
    ],
)
def test_arguments_by_vendor_and_platform(model, platform, variables, expected):
    assert wish(server(model, platform, **variables)).arguments == expected


@pytest.mark.parametrize(
    ("platform", "redirect", "variables", "expected"),
    [
        (running("off"), False, {}, ["0000:00:01.0", f"pci:{SWITCH}"]),
        (running("off", "intel_iommu=off"), False, {}, []),
        (running("off", "intel_iommu=off"), True, {}, ["0000:00:01.0", f"pci:{SWITCH}"]),
        (running("passthrough", f"{cmdline.ACS}pci:1000:C030"), True, {}, ["0000:00:01.0"]),
        (running("passthrough", f"{cmdline.ACS}pci:1000:c030;00:01.0"), False, {}, []),
        (running("passthrough", virtualization="kvm"), True, {}, []),
        (running("passthrough", passes_devices=True), True, {}, []),
        (running("passthrough"), True, {"iommu_grub_acs": "keep"}, []),
        (
            running("passthrough"),
            True,
            {"iommu_grub_acs_bridges": " 1000:C030, 00:02.0"},
            [f"pci:{SWITCH}", "0000:00:02.0"],
        ),
    ],
)
def test_acs_goes_off_only_above_the_cards(platform, redirect, variables, expected):
    node = with_bridges(server(platform=platform, **variables), redirect)
    assert cmdline.acs_devices(wish(node).arguments) == expected


@given(st.lists(st.tuples(st.sampled_from([SWITCH, ROOT_PORT, "1022:1483"]), st.booleans()), min_size=1, max_size=9))
def test_the_list_matches_every_bridge_above_a_card_and_no_other(layout):
    node = server(platform={"other_bridges": {}})
    for index, (id_, above) in enumerate(layout):
        node.platform["bridges" if above else "other_bridges"][f"0000:0{index}:00.0"] = {"id": id_, "acs_capable": True}
    node.accelerators()[0]["bridges"] = list(node.platform["bridges"])
    named = set(cmdline.acs_devices(wish(node).arguments))
    for index, (id_, above) in enumerate(layout):
        assert bool(named & {f"pci:{id_}", f"0000:0{index}:00.0"}) == above


def test_a_bridge_must_be_an_id_or_an_address():
    settings = server(iommu_grub_acs_bridges=["1000:c030; reboot"]).settings
    assert "Give an id" in catalog.check(["iommu_grub"], settings)[0]


class Run:
    """The planner, driving the real editor on a machine's files."""

    def __init__(self, machine):
        self.machine = machine

    def node(self, model="A800", mode=None, name="gpu1", **variables):
        words = self.machine.words
        platform = running(mode or ("passthrough" if "iommu=pt" in words else "translated"), " ".join(words))
        boot_id = (self.machine.root / "proc/sys/kernel/random/boot_id").read_text()
        platform |= {"boot": self.machine.probe(), "boot_id": boot_id}
        return server(model, platform, name, **{"cluster_reboot": "when_idle", **variables})

    def plan(self, after="survey", node=None, **variables):
        cluster = factory.cluster(node or self.node(**variables), check_mode=False)
        return make_plans(cluster, after, {}, set())["gpu1"]

    def step(self, after="survey", **variables):
        """Does what is due, and names it."""
        for phase, roles in self.plan(after, **variables)["work"].items():
            if work := roles.get("iommu_grub"):
                editor, state = self.machine.editor(), work["data"]["state"]
                {"trial": editor.arm, "kept": editor.keep, "withdrawn": editor.withdraw}[state](
                    work["data"]["arguments"]
                )
                return f"{phase}: {state}"
        return None


@pytest.fixture
def run(tmp_path, monkeypatch):
    machine = Machine(tmp_path, "ubuntu", monkeypatch)
    machine.write("etc/default/grub.d/50-cloud.cfg", "GRUB_CMDLINE_LINUX_DEFAULT=quiet\n")
    machine.generate()
    machine.reboot()
    return Run(machine)


def test_try_wait_reboot_keep_and_mend(run):
    assert run.step() == "install: trial"
    assert run.step() is None
    assert run.plan()["reboot"]["now"]
    run.machine.reboot()
    assert run.step("reboot") == "verify: kept"
    assert run.step() is None
    assert run.plan("configure")["findings"] == []
    (run.machine.root / "etc/default/grub.d/zz-accelops.cfg").unlink()
    assert run.step() == "install: kept"
    run.machine.reboot()
    assert run.step() is None and run.step(iommu_grub_mode="keep") is None
    (finding,) = run.plan("configure", mode="translated")["findings"]
    assert (finding["severity"], "sysfs shows translated" in finding["message"]) == ("critical", True)


def test_an_iommu_that_the_firmware_hides_is_reported_once(run):
    run.step()
    run.machine.reboot()
    run.step()
    node = run.node("MI210", "off")
    node.platform["iommu"]["firmware_table"] = False
    assert "BIOS" in run.plan("configure", node)["findings"][0]["fix"]
    node.roles.append("health")
    assert run.plan("configure", node)["findings"] == []


def test_a_lost_record_is_written_again(run):
    run.step()
    run.machine.reboot()
    run.step()
    record = run.machine.root / "var/lib/accelops/kernel-arguments.json"
    before = record.read_text()
    record.write_text("damaged")
    assert run.step() == "install: kept"
    assert record.read_text() == before


def test_a_running_trial_is_kept_before_any_other_reboot(run):
    run.step()
    run.machine.reboot()
    assert run.step() == "install: kept"


def test_a_waiting_trial_follows_a_new_kernel_and_a_change_of_mind(run):
    run.step()
    run.machine.append("etc/default/grub", "NEWEST=6.11.0-1\n")
    run.machine.generate()
    assert run.step() == "install: trial"
    assert run.machine.probe()["next_kernel"] == "6.11.0-1"
    assert run.step(iommu_grub_mode="keep") == "install: withdrawn"
    assert "iommu=pt" not in run.machine.reboot()
    assert run.step() == "install: trial"


def test_a_waiting_trial_is_renewed_after_another_roles_install(run):
    run.step()
    node = run.node()
    node.roles.append("node_tuning")
    assert run.plan(node=node)["order"]["install"] == ["node_tuning", "iommu_grub"]


def test_a_failed_trial_is_reported_and_repeated_only_on_request(run):
    run.step()
    run.machine.reboot()
    run.machine.reboot()
    assert run.step("reboot", iommu_grub_retry=True) == "verify: withdrawn"
    assert run.step() is None
    plan = run.plan("configure")
    assert not plan["reboot"]["pending"]
    assert [(one["check"], one["severity"]) for one in plan["findings"]] == [("kernel_arguments", "critical")]
    assert run.step(iommu_grub_retry=True) == "install: trial"
    assert run.plan("install")["reboot"]["now"]


def test_no_node_follows_one_that_came_back_on_its_old_arguments(run):
    run.step()
    second = run.node(name="gpu2")
    before = snapshot(run.node())
    run.machine.reboot()
    run.machine.reboot()
    plans = make_plans(factory.cluster(run.node(), second, check_mode=False), "reboot", {"gpu1": before}, set())
    assert not plans["gpu2"]["reboot"]["pending"]
    assert "gpu1 came back without its new kernel arguments" in plans["gpu2"]["findings"][0]["message"]


def test_where_grub_cannot_forget_the_run_says_so_and_disarms_a_failed_trial(run):
    run.machine.write("proc/mounts", "/dev/md0 / ext4 rw\n")
    assert "a power cycle starts the trial again" in run.plan()["work"]["install"]["iommu_grub"]["changes"][0]
    run.step()
    assert "cannot write to RAID" in run.plan("install")["reboot"]["reason"]
    run.machine.write("proc/sys/kernel/random/boot_id", "the old entry, chosen at the console")
    assert run.step() == "install: withdrawn"
    assert "iommu=pt" not in run.machine.reboot(forgets=False)


def refusal(plan):
    assert plan["status"] == "failed" and not any(plan["work"].values())
    return plan["findings"][0]["message"]


def test_a_running_iommu_goes_off_only_with_consent(run):
    assert "iommu_grub_allow_off" in refusal(run.plan(model="S5000"))
    assert run.step(model="S5000", iommu_grub_allow_off=True) == "install: trial"


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda node: node.platform["accelerators"].append(factory.card("S4000", 5)), "No IOMMU mode serves"),
        (lambda node: node.platform.update(boot={"loader": None}), "no GRUB menu"),
        (lambda node: node.platform["boot"].update(can_try=False), "ignores custom.cfg"),
        (lambda node: node.platform["boot"].update(next_entry="memtest"), "Someone chose memtest"),
        (lambda node: node.platform["boot"]["default_entry"].update(body=["linux /k " + "x" * 2020]), "only 2047"),
        (lambda node: node.platform["boot"]["default_entry"].update(body=["linux /k a;b"]), "before `;b`"),
        (lambda node: node.settings.update(iommu_grub_acs_bridges=["1000:c031"]), "no bridge of this node"),
    ],
)
def test_preflight(run, spoil, complaint):
    node = run.node()
    spoil(node)
    assert complaint in refusal(run.plan(node=node))


def test_a_busy_node_gets_no_trial(run):
    node = run.node()
    node.platform["busy"] = ["a Slurm job"]
    plan = run.plan(node=node)
    assert plan["status"] == "skipped" and not any(plan["work"].values())
