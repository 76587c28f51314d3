"""What a bring-up with no variables leaves on two bare nodes."""

import pytest

NODES = ["gpu1", "gpu2"]


@pytest.fixture(params=NODES)
def host(lab, request):
    return lab.host(request.param)


@pytest.mark.parametrize("node", NODES)
def test_one_reboot_gives_a_working_driver(lab, node):
    assert lab.boots(node) == 2
    assert len(lab.host(node).check_output("nvidia-smi -L").splitlines()) == 8
    assert not lab.host(node).file("/sys/module/nouveau").exists


def test_the_stack_is_of_one_version_and_held(host):
    assert host.file("/sys/module/nvidia/version").content_string.strip() == "580.178.04"
    assert host.package("nvidia-fabricmanager").version.startswith("580.178.04-")
    assert host.service("nvidia-fabricmanager").is_running
    assert host.package("libnccl2").version.endswith("+cuda13.0")
    assert {"nvidia-kernel-open-dkms", "nvidia-fabricmanager", "libnccl2"} <= set(
        host.check_output("apt-mark showhold").split()
    )
    assert "0 upgraded" in host.check_output("apt-get --simulate dist-upgrade")
    assert host.check_output("bash -lc 'command -v nvcc'") == "/usr/local/cuda-13.0/bin/nvcc"


def test_the_kernel_keeps_its_arguments_and_gains_passthrough(host):
    arguments = host.file("/proc/cmdline").content_string.split()
    assert {"intel_iommu=on", "console=ttyS0,115200"} <= set(arguments)
    assert host.check_output("cat /sys/kernel/iommu_groups/*/type | sort -u") == "identity"
    assert "intel_iommu=on" in host.file("/boot/grub/grub.cfg").content_string


def test_a_real_subnet_manager_brings_every_port_up(host):
    assert host.check_output("ibstat").count("State: Active") == 4
    assert "priority 1 state 3 SMINFO_MASTER" in host.check_output("sminfo")
    assert host.check_output("pgrep -c -x opensm") == "1"


def test_both_nodes_have_the_one_build(lab):
    sums = {lab.host(node).file("/opt/accelops/nccl-tests/all_reduce_perf").sha256sum for node in NODES}
    assert len(sums) == 1
    assert len(list(lab.folder.glob("cache/builds/nccl-tests-*"))) == 1


def test_the_account_logs_in_between_nodes_and_root_does_not(lab):
    host = lab.host("gpu1")
    assert host.check_output("runuser -u accelops -- ssh gpu2 id -un") == "accelops"
    assert (
        "denied"
        in host.run(
            "ssh -o BatchMode=yes -o UserKnownHostsFile=/var/lib/accelops-home/.ssh/known_hosts gpu2 true || :"
        ).stderr
    )
    assert host.run("runuser -u accelops -- touch /var/lib/accelops-home/.ssh/rc").rc != 0


def test_tuning(host):
    assert host.file("/etc/security/limits.d/90-accelops.conf").contains(r"^\* - memlock unlimited$")
    assert host.file("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor").content_string.strip() == "performance"
