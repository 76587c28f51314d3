"""What mtgpu does to a node, and what the MUSA runtime and MCCL ask of one."""

import os
import shutil
from pathlib import Path

from labnode.collective import CollectiveError
from labnode.state import device_node, loaded_modules, log

COLLECTIVE_LIBRARY = "MCCL"
ARCHITECTURES = {"S4000": "22", "S5000": "31"}
NO_DEVICE = ("no MUSA-capable device is detected", 100)
MISMATCH = ("system has unsupported display driver / musa driver combination", 803)


def module_loaded(node, module):
    if module["name"] != "mtgpu" or str(module["parameters"]["disable_driver"]) == "1":
        return
    log("MTGPU Driver Version: 1a2b3c4d5 release build for Ubuntu")
    for gpu in node.visible:
        log(f"mtgpu {gpu.bus_id}: Failed to create directory: /var/log/mtgpu, ret = -2")
        device_node(f"/dev/mtgpu.{gpu.index}", 509, gpu.index)
        for name, minor, group in ((f"renderD{128 + gpu.index}", 128, "render"), (f"card{gpu.index + 1}", 1, "video")):
            device_node(f"/dev/dri/{name}", 226, minor + gpu.index, 0o660)
            shutil.chown(f"/dev/dri/{name}", group=group)


def module_unloaded(node, module):
    if module["name"] == "mtgpu":
        for path in [*Path("/dev").glob("mtgpu.*"), *Path("/dev").glob("dri/*")]:
            path.unlink()


def may_open():
    """By its group, since the container's device list denies it to everyone."""
    path = Path("/dev/dri/renderD128")
    return path.exists() and (os.geteuid() == 0 or path.stat().st_gid in os.getgroups())


def open_devices(node, sdk):
    """The devices that a program built with this SDK gets, or the runtime's error and its number."""
    chosen = os.environ.get("MUSA_VISIBLE_DEVICES")
    devices = [gpu for gpu in node.visible if chosen is None or str(gpu.index) in chosen.split(",")]
    if not (devices and may_open()):
        raise CollectiveError(*NO_DEVICE)
    if loaded_modules()["mtgpu"]["sdk"] != sdk or node.faults.get("vendor", {}).get("error_803"):
        raise CollectiveError(*MISMATCH)
    return devices


def collective(node, library, runtime, targets):
    try:
        devices = open_devices(node, runtime)
    except CollectiveError as error:
        raise CollectiveError(str(error)) from error
    if ARCHITECTURES[node.model_name] not in library.split()[1:]:
        raise CollectiveError("unhandled musa error: invalid device function", 3)
    return devices
