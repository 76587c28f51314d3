"""What amdgpu does to a node, and what HIP and RCCL ask of one."""

import json
import os
import shutil
from pathlib import Path

from labnode import modules
from labnode.collective import CollectiveError
from labnode.state import device_node, log, write

COLLECTIVE_LIBRARY = "NCCL"
ARCHITECTURES = {"MI210": "gfx90a", "MI300X": "gfx942"}
INBOX = "kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko"
KFD = Path("/dev/kfd")


def boot(node):
    """Like a real bare node, it starts with the kernel's own amdgpu, which has no version."""
    folder = Path("/lib/modules", node.kernel)
    if not (folder / INBOX).exists():
        write(folder, {INBOX: json.dumps({"pci": ["1002:"], "device_node": str(KFD)})})
        # The Open MPI that poses as release 5 must not try the transports that this release dropped.
        write("/etc/openmpi", {"openmpi-mca-params.conf": "btl = ^openib,uct,ofi\nmtl = ^ofi,psm,psm2"})
        modules.depmod(node.kernel)
        modules.try_load(node, {"amdgpu"} - modules.blacklist(node))


def module_loaded(node, module):
    if module["name"] != "amdgpu":
        return
    log("[drm] amdgpu kernel modesetting enabled.")
    if module["version"]:
        log(f"[drm] amdgpu version: {module['version']}")
    nodes = {str(KFD): (241, 0, "render")}
    for gpu in node.visible:
        nodes[f"/dev/dri/renderD{128 + gpu.index}"] = 226, 128 + gpu.index, "render"
        nodes[f"/dev/dri/card{1 + gpu.index}"] = 226, 1 + gpu.index, "video"
    for path, (major, minor, group) in nodes.items():
        device_node(path, major, minor, 0o660)
        shutil.chown(path, group=group)


def module_unloaded(node, module):
    if module["name"] == "amdgpu":
        for path in [KFD, *Path("/dev").glob("dri/*")]:
            path.unlink()


def open_devices(node, targets):
    """Access goes by group, since the container's device list denies it to everyone."""
    if not KFD.exists() or not (os.geteuid() == 0 or KFD.stat().st_gid in os.getgroups()):
        raise CollectiveError("no ROCm-capable device is detected")
    if targets is not None and ARCHITECTURES[node.model_name] not in targets:
        raise CollectiveError("invalid device function")
    chosen = os.environ.get("HIP_VISIBLE_DEVICES")
    return [gpu for gpu in node.visible if chosen is None or str(gpu.index) in chosen.split(",")]


def collective(node, library, runtime, targets):
    return open_devices(node, targets)
