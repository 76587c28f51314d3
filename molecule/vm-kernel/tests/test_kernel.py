"""Converge has taken a guest with two "A100s" from a translating IOMMU to passthrough."""

import re

import pytest

PLAYBOOK = "molecule/vm-kernel/converge.yml"
PORTS = ["0000:00:11.0", "0000:00:12.0", "0000:00:13.0"]  # the first two have the cards
OWN = {"console=tty1", "console=ttyS0,115200n8", "quiet", "crashkernel=64M", "memmap=4M$700M", "pci=noaer"}
# The first bridge has no ACS. The second shows that what follows a semicolon reaches the kernel.
NAMED = {"iommu_grub_acs_bridges": ["8086:3420", "00:13.0"]}
BREAKER = """[Unit]
DefaultDependencies=no
Before=sysinit.target
ConditionKernelCommandLine=intel_iommu=off
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'echo c >/proc/sysrq-trigger'
[Install]
WantedBy=sysinit.target
"""


@pytest.fixture(scope="module")
def guest(rig):
    return rig.guest()


@pytest.fixture(scope="module")
def node(rig):
    return rig.host("vm1")


def state(node):
    """The first card's IOMMU domain, and the ports that redirect, by sysfs and lspci."""
    domain = node.run("cat /sys/bus/pci/devices/0000:01:00.0/iommu_group/type").stdout.strip()
    listing = node.check_output("lspci -Dvvv -d 1b36:000c").split("\n\n")
    assert [port.split()[0] for port in listing if "ACSCtl:" in port] == PORTS
    assert set(node.file("/proc/cmdline").content_string.split()) >= OWN
    return domain, [port.split()[0] for port in listing if re.search(r"ACSCtl:.*(Req|Cmplt)Redir\+", port)]


def play(rig, **variables):
    run = rig.play(PLAYBOOK, **variables)
    assert run.returncode == 0, run.output
    return run


def test_passthrough_with_acs_off_above_the_cards_alone(node):
    assert state(node) == ("identity", PORTS[2:])
    assert "iommu.passthrough=0" not in node.file("/proc/cmdline").content_string
    assert node.file("/boot/grub/grub.cfg").contains(re.escape(rf"{PORTS[0]}\;{PORTS[1]}"))
    assert not node.file("/boot/grub/custom.cfg").exists
    assert "accelops" not in node.check_output("grub-editenv list")  # with GRUB_SAVEDEFAULT on


def test_translated_with_named_bridges(rig, node):
    play(rig, iommu_grub_mode="translated", **NAMED)
    domain, redirecting = state(node)
    assert domain in ("DMA", "DMA-FQ") and redirecting == PORTS[:2]


def test_a_power_cycle_recovers_from_arguments_that_crash_the_kernel(rig, guest, node):
    node.check_output("printf %%s %s >/etc/systemd/system/breaker.service && systemctl enable breaker", BREAKER)
    run = play(rig, iommu_grub_mode="off", cluster_reboot="never", **NAMED)
    assert "A reboot is due" in run.output
    guest.reboot(wait=False)
    guest.wait_until(lambda: "Kernel panic" in guest.console(), "crash")
    guest.power_off()
    guest.power_on()
    guest.wait()
    domain, redirecting = state(node)
    assert domain in ("DMA", "DMA-FQ") and redirecting == PORTS[:2]


def test_the_failed_trial_is_reported_and_not_repeated(rig, guest):
    before = guest.boot_id()
    run = rig.play(PLAYBOOK, iommu_grub_mode="off", **NAMED)
    assert run.returncode != 0 and "It runs without intel_iommu=off" in run.output, run.output
    assert guest.boot_id() == before


def test_off_on_a_second_try(rig, node):
    node.check_output("systemctl disable breaker")
    play(rig, iommu_grub_mode="off", iommu_grub_retry=True, **NAMED)
    assert state(node) == ("", [])
    assert node.file("/sys/kernel/iommu_groups").listdir() == []
    assert not re.search("intel_iommu=on", node.file("/boot/grub/grub.cfg").content_string)
