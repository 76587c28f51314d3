"""Why a node may not be disturbed. Not being able to tell is a reason too."""

from __future__ import annotations

import os
import re
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import Vendor

# The kernel cuts a process's name to 15 characters.
DAEMONS = {
    name[:15]
    for name in (
        *("nvidia-persistenced", "nv-fabricmanager", "nv-hostengine", "nvidia-powerd", "nvidia-imex", "nvidia-gridd"),
        *("nvidia-smi", "nvidia-cuda-mps-control", "nvidia-cuda-mps-server", "dcgm-exporter", "nvlsm", "nvsm"),
        *("nvidia-device-plugin", "gpu-feature-discovery", "amd-smi", "rocm-smi", "rdcd", "gpuagent"),
        *("mthreads-gmi", "musaInfo", "mt-hostengine", "cnmon", "mlu-exporter", "slurmd", "nvtop", "systemd-logind"),
    )
}
# A login screen is no work, but the same programs are when a person runs them.
LOGIN_SCREEN = re.compile(r"X|Xorg|Xwayland|gnome-shell|systemd|plymouthd|lightdm.*|sddm.*|.*greeter")
FIRST_USER_ID = 1000
GUESTS = re.compile(r"qemu-system.*|qemu-kvm|kvm|firecracker|cloud-hyperviso|VBoxHeadless|vmware-vmx")
# A drained Kubernetes node keeps its daemon sets, which live in namespaces like these.
SYSTEM_NAMESPACES = re.compile(r"kube-.*|.*-system|.*-operator(-resources)?|monitoring|nvidia-device-plugin")
POD = re.compile(r"kubepods.*pod([0-9a-f_-]{32,36})")


def processes(root: str) -> dict[str, str]:
    """Names by process id."""
    proc = Tree(root).under("/proc")
    return {pid: proc.text(f"{pid}/comm") or "" for pid in proc.names() if pid.isdecimal()}


def _few(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _is_work(proc: Tree, pid: str, name: str) -> bool:
    if LOGIN_SCREEN.fullmatch(name):
        owner = re.search(r"^Uid:\s*([0-9]+)", proc.text(f"{pid}/status") or "", re.M)
        return bool(owner and int(owner.group(1)) >= FIRST_USER_ID)
    return name not in DAEMONS


def _holders(proc: Tree, pids: list[str], vendor: Vendor) -> set[str]:
    def holds(pid: str) -> bool:
        files = (proc.target(f"{pid}/fd/{number}") or "" for number in proc.names(f"{pid}/fd"))
        return any(file.startswith(vendor.device_nodes) for file in files)

    return set(filter(holds, pids))


def accelerator_work(root: str, vendor: Vendor, facts: dict[str, Any], running: dict[str, str]) -> list[str]:
    """For a vendor whose driver is bound. Open device nodes settle what its tool leaves unsaid."""
    proc = Tree(root).under("/proc")
    pids = {str(process["pid"]) for process in facts["processes"] or []}
    unsaid = facts["processes"] is None or facts["error"]
    if unsaid:
        pids |= _holders(proc, list(running), vendor)
    names = {pid: proc.text(f"{pid}/comm") or "" for pid in sorted(pids)}
    if running.get("2") == "kthreadd":  # we see every process, so one that is not there has ended
        names = {pid: name for pid, name in names.items() if name}
    work = [f"{name or 'a process'} (pid {pid})" for pid, name in names.items() if _is_work(proc, pid, name)]
    if work:
        return [f"{vendor.name} accelerators are in use by {_few(work)}"]
    if unsaid and os.geteuid() != 0:
        return [f"cannot tell without root whether the {vendor.name} accelerators are in use"]
    return []


def _slurm(proc: Tree, running: dict[str, str], timeout: float) -> list[str]:
    def command_lines(program: str) -> list[str]:
        return [proc.text(f"{pid}/cmdline") or "" for pid, name in running.items() if name == program]

    jobs = {job for line in command_lines("slurmstepd") for job in re.findall(r"\[([0-9]+)[.\]]", line)}
    daemons = command_lines("slurmd")
    # An allocation has no process here between its steps, so only the controller knows of it.
    if not jobs and daemons:
        named = re.search(r"\0-N\0?([^\0]+)", daemons[0])
        result = run(["squeue", "-a", "-h", "-o", "%A", "-w", named.group(1) if named else "localhost"], timeout)
        if result.error:
            return [f"cannot tell whether Slurm has a job here ({result.error})"]
        jobs = set(result.stdout.split())
    return [f"Slurm job {_few(sorted(jobs))}"] if jobs else []


def _kubernetes(tree: Tree, running: dict[str, str]) -> list[str]:
    logs = tree.names("/var/log/pods")  # namespace_pod_uid
    if not logs and not any(name.startswith(("kubelet", "kubelite", "k3s")) for name in running.values()):
        return []
    names = {name.rpartition("_")[2]: name.rpartition("_")[0].replace("_", "/") for name in logs}
    uids = {uid.replace("_", "-") for pid in running for uid in POD.findall(tree.text(f"/proc/{pid}/cgroup") or "")}
    pods = sorted(names.get(uid, uid) for uid in uids)
    work = [pod for pod in pods if "/kube-apiserver" in pod or not SYSTEM_NAMESPACES.fullmatch(pod.partition("/")[0])]
    return [f"Kubernetes pod {_few(work)}"] if work else []


def other_work(root: str, running: dict[str, str], timeout: float) -> list[str]:
    tree = Tree(root)
    if "1" not in running:
        return ["cannot tell, as other users' processes are hidden"]
    # Kernel threads, one of which is named kvm, have no command line.
    guests = [pid for pid, name in running.items() if GUESTS.fullmatch(name) and tree.data(f"/proc/{pid}/cmdline")]
    return [
        *_slurm(tree.under("/proc"), running, timeout),
        *_kubernetes(tree, running),
        *([f"running guests: {len(guests)}"] if guests else []),
    ]
