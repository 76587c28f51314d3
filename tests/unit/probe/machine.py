"""A made-up server: a sysfs tree under a folder, and scripts in place of its tools."""

import os
import shutil
import struct

from ansible_collections.accelops.cluster.plugins.module_utils.probe import node, run

KERNEL = "6.8.0-50-generic"
BOOT_LOG = f"[    0.000000] Linux version {KERNEL} (buildd@host)\n"
MASTER = "sminfo: sm lid 1 sm guid 0x2c9030001, activity count 7 priority 14 state 3 SMINFO_MASTER"


def gpu_xml(bus_id, processes=""):
    return f"""<gpu id="0000{bus_id.upper()}"><product_name>NVIDIA H100 80GB HBM3</product_name>
<vbios_version>96.00.74</vbios_version><mig_mode><current_mig>Disabled</current_mig></mig_mode>
<fb_memory_usage><total>81559 MiB</total><used>0 MiB</used></fb_memory_usage>
<clocks_event_reasons><clocks_event_reason_gpu_idle>Active</clocks_event_reason_gpu_idle></clocks_event_reasons>
<ecc_errors><volatile><dram_correctable>0</dram_correctable><dram_uncorrectable>0</dram_uncorrectable></volatile>
</ecc_errors><temperature><gpu_temp>35 C</gpu_temp><gpu_temp_slow_threshold>89 C</gpu_temp_slow_threshold>
</temperature><processes>{processes}</processes></gpu>"""


class Machine:
    def __init__(self, folder, monkeypatch):
        self.root, self.bin = folder / "root", folder / "bin"
        self.bin.mkdir()
        for name in ("cat", "sleep"):
            (self.bin / name).symlink_to(shutil.which(name))
        monkeypatch.setenv("PATH", str(self.bin))
        monkeypatch.setattr(run, "FOLDERS", ())
        monkeypatch.setattr(os, "geteuid", lambda: 0)
        self.write(
            "",
            {
                "etc/os-release": 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\nVERSION_CODENAME=noble',
                "etc/security/limits.conf": "* - memlock unlimited",
                "proc/cpuinfo": "processor\t: 0\nvendor_id\t: GenuineIntel\nflags\t\t: fpu vmx",
                "proc/meminfo": "MemTotal:  527000000 kB\nMemAvailable:  1048576 kB",
                "proc/uptime": "3600.5 10.0",
                "proc/1/comm": "systemd",
                "sys/class/dmi/id/product_name": "Server 1",
                "sys/firmware/acpi/tables/DMAR": "",
            },
        )
        self.prints("uname", f"box {KERNEL} x86_64")
        self.prints("dmesg", BOOT_LOG)

    def write(self, folder, files):
        for name, value in files.items():
            path = self.root / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())

    def link(self, name, target):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)

    def tool(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def prints(self, name, text, rc=0, **by_word):
        """A keyword gives another output for when the first argument is that word."""
        for word, output in {"": text, **by_word}.items():
            (self.bin / f"{name}.{word}.out").write_text(output)
        self.tool(name, f'f="$0.$1.out"; [ -e "$f" ] || f="$0..out"; cat "$f"; exit {rc}')

    def process(self, pid, name, uid=0, opens=(), **files):
        self.write(f"proc/{pid}", {"comm": name, "status": f"Uid:\t{uid}\t{uid}", "cmdline": name, **files})
        for number, target in enumerate(opens):
            self.link(f"proc/{pid}/fd/{number}", target)

    def pci(self, path, ids, pci_class, driver=None, acs=None, **files):
        """`path` is the addresses from the root port down. Returns the device's folder."""
        addresses = [f"0000:{address}" for address in path.split()]
        folder = "/".join(["sys/devices/pci0000:00", *addresses])
        config = bytearray(4096)
        if acs is not None:  # behind AER, as on real ports
            struct.pack_into("<I", config, 0x100, 0x14810001)
            struct.pack_into("<IHH", config, 0x148, 0x0001000D, 0x5F, acs)
        link = {"current_link_width": 16, "max_link_width": 16, "numa_node": -1, "config": bytes(config)}
        speeds = dict.fromkeys(("current_link_speed", "max_link_speed"), "32.0 GT/s PCIe")
        identity = {"vendor": f"0x{ids[:4]}", "device": f"0x{ids[5:]}", "class": f"0x{pci_class}00"}
        self.write(folder, {**identity, **link, **speeds, **files})
        self.link(f"sys/bus/pci/devices/{addresses[-1]}", self.root / folder)
        if driver:
            self.link(f"{folder}/driver", f"../drivers/{driver}")
        return folder

    def port(self, folder, name, state="4: ACTIVE"):
        files = {"state": state, "phys_state": "5: LinkUp", "rate": "400 Gb/sec (4X NDR)", "sm_lid": "0x1"}
        files |= {"link_layer": "InfiniBand", "gids/0": "fe80:0000:0000:0000:0002:c903:0000:0001"}
        self.write(f"sys/class/infiniband/{name}/ports/1", files | {"counters/link_downed": 0})
        self.write(f"sys/class/infiniband/{name}", {"fw_ver": "28.39.2048", "board_id": "MT_838"})
        self.link(f"sys/class/infiniband/{name}/device", self.root / folder)

    def nvidia_smi(self, bus_ids, processes=""):
        gpus = "".join(gpu_xml(bus_id, processes) for bus_id in bus_ids)
        xml = f"<nvidia_smi_log><driver_version>580.1.2</driver_version>{gpus}</nvidia_smi_log>"
        links = "".join(f"\t Link {link}: 26.562 GB/s\n" for link in range(4))
        self.prints("nvidia-smi", xml, nvlink="".join(f"GPU {n}: H100\n{links}" for n in range(len(bus_ids))))

    def hgx(self, gpus=8):
        """A healthy node: two GPUs and an adapter under each PCIe switch, and NVSwitches."""
        bus_ids = []
        for switch in range(1, gpus // 2 + 1):
            above = f"00:0{switch}.0 {switch}0:00.0"
            self.pci(above[:7], "8086:347a", "0604", acs=0x1D)
            self.pci(above, "1000:c030", "0604")
            for slot in range(3):
                port = f"{above} {switch}1:0{slot}.0"
                self.pci(port, "1000:c030", "0604", acs=0x11)
                path = f"{port} {switch}{slot + 2}:00.0"
                if slot == 2:
                    self.port(self.pci(path, "15b3:1021", "0207", "mlx5_core"), f"mlx5_{switch - 1}")
                else:
                    self.pci(path, "10de:2330", "0302", "nvidia", **{"iommu_group/type": "identity"})
                    bus_ids.append(f"0000:{path[-7:]}")
        if gpus == 8:
            self.pci("05:00.0", "10de:22a3", "0680", "nvidia-nvswitch")
            self.process(700, "nv-fabricmanage")
            self.prints("nv-fabricmanager", "Fabric Manager version is : 580.1.2")
        self.nvidia_smi(bus_ids)
        self.prints("sminfo", MASTER)
        self.prints("modinfo", "580.1.2\n")
        self.write("sys", {"module/nvidia/version": "580.1.2", "kernel/iommu_groups/0/type": "identity"})
        self.write(
            "", {"sys/class/iommu/dmar0": "", f"lib/modules/{KERNEL}/modules.dep": "updates/dkms/nvidia.ko.zst:"}
        )
        self.write("proc/driver/nvidia", {"version": "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64"})
        return bus_ids

    def survey(self, timeout=20):
        return node.survey(timeout, str(self.root))
