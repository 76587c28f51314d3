import os
import struct

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.probe import host, kernel, network, pci
from tests.unit.probe.machine import KERNEL


def test_the_bus_is_read_without_a_driver(machine):
    machine.pci("00:01.0", "8086:347a", "0604", acs=0x1D)
    bars = "0x90000000 0x90ffffff 0x40200\n0x2000000000 0x200fffffff 0x14220c\n0x0 0x0 0x0"
    card = {"resource": bars, "resource1_resize": "000000000001ffc0", "current_link_width": 8, "numa_node": 1}
    machine.pci("00:01.0 17:00.0", "1ed5:0323", "0300", **card)
    machine.write("sys/bus/pci/slots/4", {"address": "0000:17:00"})
    bus = pci.probe(machine.root)
    expected = {"vendor": "musa", "model": "S4000", "driver": None, "pcie_width": 8, "numa_node": 1, "slot": "4"}
    expected |= {"bar_mib": 256, "bar_max_mib": 65536, "bridges": ["0000:00:01.0"], "pcie_speed_gts": 32}
    assert bus["accelerators"][0].items() >= expected.items()
    assert bus["bridges"]["0000:00:01.0"].items() >= {"id": "8086:347a", "acs_redirect": True}.items()


def test_only_accelerators_count_as_such(machine):
    machine.pci("01:00.0", "1ed5:0323", "0300")
    machine.pci("01:00.1", "1ed5:03ff", "0401")
    machine.pci("02:00.0", "1a03:2000", "0300")  # a BMC
    machine.pci("03:00.0", "1002:164e", "0300", "amdgpu")  # in the processor
    machine.pci("03:00.2", "1022:1649", "1080")
    machine.pci("04:00.0", "10de:22a3", "0680")
    machine.pci("05:00.4", "10de:2330", "0302", physfn="")
    machine.pci("06:00.0", "cabc:0370", "1200", "vfio-pci")
    machine.pci("07:00.0", "15b3:101d", "0200")
    machine.pci("07:00.2", "15b3:101e", "0200", physfn="")
    machine.pci("08:00.0", "15b3:1979", "0604")
    bus = pci.probe(machine.root)
    assert [card["bus_id"] for card in bus["accelerators"]] == ["0000:01:00.0", "0000:06:00.0"]
    assert [(one["bus_id"], one["infiniband"]) for one in bus["adapters"]] == [("0000:07:00.0", False)]
    assert (bus["nvswitches"], bus["displays"], bus["passes_devices"]) == (["0000:04:00.0"], ["0000:03:00.0"], True)


@pytest.mark.parametrize(
    ("files", "redirect"),
    [
        ({"acs": 0x11}, False),
        ({}, False),
        ({"config": bytes(64)}, None),  # as a user reads it
        ({"config": b"\xff" * 4096}, False),  # a dead bridge, whose capability list loops
    ],
)
def test_acs(machine, files, redirect):
    machine.pci("00:01.0", "1000:c030", "0604", **files)
    machine.pci("00:01.0 17:00.0", "10de:2330", "0302")
    assert pci.probe(machine.root)["bridges"]["0000:00:01.0"]["acs_redirect"] is redirect


@pytest.mark.parametrize(
    ("domain", "cmdline", "mode"),
    [
        ("DMA-FQ", "iommu=pt", "translated"),
        ("identity", "", "passthrough"),
        (None, "iommu.passthrough=0 iommu=pt", "passthrough"),
        (None, "amd_iommu=pt", None),
    ],
)
def test_the_iommu_mode_is_the_running_one(machine, domain, cmdline, mode):
    cards = [{"iommu_domain": domain}]
    assert kernel.iommu(machine.root, "x86_64", cmdline, cards)["mode"] == "off"
    machine.write("sys", {"class/iommu/dmar0": "", "kernel/iommu_groups/0/devices": ""})
    assert kernel.iommu(machine.root, "x86_64", cmdline, cards) == {
        "active": True,
        "mode": mode,
        "firmware_table": True,
    }


@pytest.mark.parametrize(
    ("release", "family"),
    [('ID="kylin"', "redhat"), ("ID=kylin\nID_LIKE=debian", "debian"), ('ID="rocky"', "redhat"), ("ID=sles", None)],
)
def test_the_system_family(machine, release, family):
    machine.write("etc", {"os-release": release})
    assert host.probe(machine.root)["os"]["family"] == family


@pytest.mark.parametrize(
    ("maker", "product", "flags", "kind"),
    [
        ("QEMU", "Standard PC", "flags : fpu", "kvm"),
        ("Amazon EC2", "p5.48xlarge", "flags : fpu hypervisor", "amazon"),
        ("Amazon EC2", "g4dn.metal", "flags : fpu", None),
        ("Amazon EC2", "g5g.metal", "Features : fp", None),
        ("Dell", "R750", "flags : hypervisor", "other"),
        ("Dell", "R750", "flags : fpu", None),
    ],
)
def test_virtualization(machine, maker, product, flags, kind):
    machine.write("sys/class/dmi/id", {"sys_vendor": maker, "product_name": product})
    machine.write("proc", {"cpuinfo": flags})
    assert host.probe(machine.root)["virtualization"] == kind


def test_installed_memory_reads_each_unit(machine):
    for index, (size, extended) in enumerate([(16384, 0), (0x7FFF, 65536), (0, 0), (0xFFFF, 0), (0x8000 | 2048, 0)]):
        machine.write(f"sys/firmware/dmi/entries/17-{index}", {"raw": struct.pack("<12xH14xI", size, extended)})
    assert host.probe(machine.root)["memory_installed_mib"] == 16384 + 65536 + 2


@pytest.mark.parametrize(
    ("later", "limit"),
    [("# * - memlock 64", "unlimited"), ("*\tsoft memlock 8192 # small", 8192), ("@rdma - memlock 64", "unlimited")],
)
def test_the_last_memlock_line_wins(machine, later, limit):
    machine.write("etc/security/limits.d", {"99-site.conf": later, "old.conf.bak": "* - memlock 1"})
    assert host.probe(machine.root)["memlock"] == limit


def test_modules_and_reasons_to_reboot(machine):
    debian = "updates/dkms/nvidia-current-open.ko.xz: kernel/drm.ko\nupdates/dkms/nvidia-current-open-peermem.ko:"
    machine.write("lib/modules", {f"{KERNEL}/modules.dep": debian, "7.0/modules.dep": "kernel/nvidia-wmi-ec.ko:"})
    machine.write("", {"sys/module/nvidia/version": "570.1", "run/accelops/reboot-ib_driver": "DOCA was installed"})
    machine.tool("modinfo", "[ $3 = nvidia-current-open ] && echo 580.2")
    modules = kernel.modules(machine.root, KERNEL, "7.0", 20)
    assert modules["nvidia"].items() >= {"on_disk": True, "in_next_kernel": False, "disk_version": "580.2"}.items()
    assert modules["nvidia_peermem"].items() >= {"on_disk": True, "loaded": False}.items()
    assert kernel.reboot_due(machine.root, modules, ["iommu=pt"]) == [
        "DOCA was installed",
        "nvidia 570.1 is loaded and 580.2 is installed",
        "kernel arguments are waiting: iommu=pt",
    ]


def test_ssh_is_traced_through_sudo_a_vlan_and_a_bond(machine):
    machine.link("sys/class/net/ens1/device", machine.root / machine.pci("07:00.0", "15b3:101d", "0200"))
    machine.write("sys/class/net", {"bond0/lower_ens1": "", "bond0.7/lower_bond0": "", "veth1/type": 1})
    machine.prints(
        "ip", "1: lo    inet 127.0.0.1/8 scope host lo\n5: bond0.7    inet 10.0.0.5/24 brd 10.0.0.255 scope global"
    )
    machine.write(
        "proc", {f"{os.getpid()}/status": "PPid:\t40", "40/environ": b"A=1\0SSH_CONNECTION=10.9.9.9 5 10.0.0.5 22\0"}
    )
    machine.write("proc/net", {"route": "bond0.7\t00000000\t0100000A\t0003\t0\t0\t0\t00000000"})
    found = {one["name"]: one for one in network.interfaces(machine.root, 20)}
    assert set(found) == {"ens1", "bond0", "bond0.7"}
    expected = {"addresses": ["10.0.0.5/24"], "bus_ids": ["0000:07:00.0"], "carries_ssh": True, "default_route": True}
    assert found["bond0.7"].items() >= expected.items()


def test_only_network_mounts_are_listed(machine):
    machine.write("proc", {"mounts": "/dev/sda1 / ext4 rw 0 0\nnas:/a /my\\040data nfs4 rw,hard 0 0"})
    assert network.mounts(machine.root) == [
        {"source": "nas:/a", "path": "/my data", "type": "nfs4", "options": "rw,hard"}
    ]
