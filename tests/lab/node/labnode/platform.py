"""The files by which a node looks like a bare-metal Intel server."""

import os
import uuid
from pathlib import Path

from .state import PROC, RUN, SYS, link, write

REAL_SYS = RUN / "real-sys"
CPU = "Intel(R) Xeon(R) Platinum 8358 CPU @ 2.60GHz"
CPUS = min(2, os.cpu_count())  # Ranks really run, so every node claims few cores.


def _cpus(smt_off):
    span, mask = f"0-{CPUS - 1}", f"{(1 << CPUS) - 1:x}"
    folder = SYS / "devices/system/cpu"
    write(folder, {"online": span, "possible": span, "present": span, "offline": "", "kernel_max": 8191})
    write(folder / "smt", {"control": "off" if smt_off else "on", "active": int(not smt_off)})
    write(SYS / "devices/system/node", {"online": 0, "possible": 0, "node0/cpulist": span, "node0/cpumap": mask})
    real = Path("/proc/cpuinfo").read_text().splitlines()
    flags = next((line.split()[2:] for line in real if line.startswith("flags")), [])
    flags = " ".join(sorted({*flags, "vmx", "ht"} - {"hypervisor", "svm"}))
    text = ""
    for cpu in range(CPUS):
        topology = {"core_id": cpu, "physical_package_id": 0}
        for names, cpulist, cpumap in (
            (("thread_siblings", "core_cpus"), cpu, f"{1 << cpu:x}"),
            (("core_siblings", "package_cpus"), span, mask),
        ):
            topology |= dict.fromkeys(names, cpumap) | {f"{name}_list": cpulist for name in names}
        write(folder / f"cpu{cpu}/topology", topology)
        policy = {
            "scaling_governor": "powersave",
            "scaling_available_governors": "performance powersave",
            "scaling_driver": "intel_pstate",
        }
        write(folder / f"cpufreq/policy{cpu}", policy)
        link(folder / f"cpu{cpu}/cpufreq", folder / f"cpufreq/policy{cpu}")
        text += (
            f"processor\t: {cpu}\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 106\nmodel name\t: {CPU}\n"
            f"cpu MHz\t\t: 2600.000\nphysical id\t: 0\nsiblings\t: {CPUS}\ncore id\t\t: {cpu}\n"
            f"cpu cores\t: {CPUS}\nflags\t\t: {flags}\n\n"
        )
    write(PROC, {"cpuinfo": text.encode()})


def create(node):
    _cpus(any(word.partition("=")[0] == "nosmt" for word in node.arguments))
    total = node.spec["memory_mib"] * 1024
    free = total * 19 // 20
    memory = {"MemTotal": total, "MemFree": free, "MemAvailable": free}
    memory |= dict.fromkeys(("Buffers", "Cached", "SwapCached", "SwapTotal", "SwapFree", "Shmem"), 0)
    write(SYS / "devices/system/node/node0", {"meminfo": f"Node 0 MemTotal: {total} kB\nNode 0 MemFree: {free} kB"})
    write(
        PROC,
        {
            "meminfo": "\n".join(f"{name + ':':<15}{size:>9} kB" for name, size in memory.items()),
            "boot_id": uuid.uuid4(),
            "version": f"Linux version {node.kernel} (debian-kernel@lists.debian.org) #1 SMP PREEMPT_DYNAMIC",
            "numa_balancing": int("numa_balancing=disable" not in node.arguments),
            "modules": b"",
        },
    )
    dmi = {
        "sys_vendor": "Lab Systems",
        "product_name": f"LS-{node.model_name if node.model else 'CPU'}",
        "product_serial": f"SIM{node.spec['number']:07d}",
        "product_uuid": uuid.uuid5(uuid.NAMESPACE_DNS, node.name),
        "board_vendor": "Lab Systems",
        "board_name": "LS-B1",
        "bios_vendor": "American Megatrends International, LLC.",
        "bios_version": "1.4",
        "bios_date": "01/15/2024",
        "chassis_type": 23,
    }
    write(SYS / "devices/virtual/dmi/id", dmi)
    link(SYS / "class/dmi/id", SYS / "devices/virtual/dmi/id")
    write(SYS / "firmware/acpi/tables", {"DMAR": b"DMAR", "APIC": b"APIC"})
    for folder in ("module", "fs/cgroup", "block", "dev/block", "devices/virtual/net"):
        (SYS / folder).mkdir(parents=True)
    (PROC / "driver").mkdir()
    link(SYS / "class/net/lo", SYS / "devices/virtual/net/lo")
    link(SYS / "class/net/eth0", SYS / "devices/virtual/net/eth0")
