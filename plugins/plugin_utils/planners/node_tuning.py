"""Resource limits, the CPU governor and SMT, all lasting past a reboot."""

from __future__ import annotations

from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.units import add_setting
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import BANNER, UNITS, File, Wanted, Watch

LIMITS = "/etc/security/limits.d/90-accelops.conf"
MOST_FILES = "/proc/sys/fs/nr_open"
CPUS = "/sys/devices/system/cpu"


def check(settings: dict[str, Any]) -> list[str]:
    files = settings["node_tuning_open_files"]
    return [] if files >= 1024 else [f"node_tuning_open_files must be at least 1024, not {files}."]


def watch(settings: dict[str, Any]) -> Watch:
    return Watch(
        paths=[LIMITS, f"{UNITS}/accelops-governor.service", f"{UNITS}/accelops-smt.service"], texts=[MOST_FILES]
    )


def install(node: Node, cluster: Cluster) -> Wanted:
    wanted = Wanted(disruptive=True)
    files, most = node.settings["node_tuning_open_files"], int(node.text(MOST_FILES) or 1 << 20)
    if files > most:  # pam_limits would then refuse every login
        wanted.problems.append(f"node_tuning_open_files is {files}, and the kernel allows {most} (fs.nr_open).")
    limits = ["- memlock unlimited", f"soft nofile {files}", f"hard nofile {max(files, min(most, 1 << 19))}"]
    wanted.files.append(File(LIMITS, BANNER + "".join(f"{who} {limit}\n" for who in ("*", "root") for limit in limits)))

    cpu, governor = node.platform["cpu"], node.settings["node_tuning_governor"]
    if governor in cpu["governors_available"]:
        # A CPU that is offline refuses the write. The next survey shows whether the others took it.
        write = f"echo {governor} | tee {CPUS}/cpu[0-9]*/cpufreq/scaling_governor >/dev/null"
        rivals = "tuned.service ondemand.service cpufrequtils.service cpupower.service"
        undone = cpu["governors"] != [governor]
        add_setting(wanted, "governor", "Set the CPU governor", [f"-/bin/sh -c '{write}'"], undone, after=rivals)
    if node.settings["node_tuning_smt"] == "off" and cpu["smt"] in ("on", "off"):
        add_setting(wanted, "smt", "Turn SMT off", [f"/bin/sh -c 'echo off >{CPUS}/smt/control'"], cpu["smt"] == "on")
    return wanted
