"""What NVIDIA's kernel modules do to a node, and what NCCL asks of one."""

import os
import shutil
from pathlib import Path

from labnode.collective import CollectiveError
from labnode.state import PROC, device_node, log, write

COLLECTIVE_LIBRARY = "NCCL"
CAPABILITY = {"A800": 80, "H100": 90}
OLDEST_DRIVER = {"12": 525, "13": 580}
PAIRED_DRIVER = {"12.4": 550, "12.5": 555, "12.9": 575, "13.0": 580}


def module_loaded(node, module):
    if module["name"] != "nvidia":
        return
    flavour = "x86_64 Kernel Module" if module["license"] == "NVIDIA" else "Open Kernel Module for x86_64"
    banner = f"NVIDIA UNIX {flavour}  {module['version']}  Release Build"
    log(f"NVRM: loading {banner}")
    write(PROC / "driver/nvidia", {"version": f"NVRM version: {banner}\nGCC version:  gcc version 12.2.0"})
    device_node("/dev/nvidiactl", 195, 255)
    device_node("/dev/nvidia-uvm", 511, 0)
    for gpu in node.visible:
        device_node(f"/dev/nvidia{gpu.index}", 195, gpu.index)
        information = f"Model: \t\t {node.model.product}\nBus Location: \t {gpu.bus_id}\nDevice Minor: \t {gpu.index}"
        write(PROC / "driver/nvidia/gpus" / gpu.bus_id, {"information": information})
    for switch in node.of_kind("nvswitch"):
        device_node(f"/dev/nvidia-nvswitch{switch.index}", 235, switch.index)
        write(PROC / "driver/nvidia-nvswitch/devices" / switch.bus_id, {"information": "BIOS Version: 92.10.14.00.01"})


def module_unloaded(node, module):
    if module["name"] == "nvidia":
        for folder in PROC.glob("driver/nvidia*"):
            shutil.rmtree(folder)
        for path in Path("/dev").glob("nvidia*"):
            path.unlink()


def collective(node, library, runtime, targets):
    driver, libcuda = node.module_version("nvidia"), Path("/usr/lib/x86_64-linux-gnu/libcuda.so.1")
    if driver is None or not libcuda.exists():
        raise CollectiveError("no CUDA-capable device is detected")
    if libcuda.resolve().name != f"libcuda.so.{driver}":
        raise CollectiveError("system has unsupported display driver / cuda driver combination")
    branch, too_old = int(driver.partition(".")[0]), "CUDA driver version is insufficient for CUDA runtime version"
    if branch < OLDEST_DRIVER[runtime[:2]]:
        raise CollectiveError(too_old)
    if node.of_kind("nvswitch") and not Path("/run/nvidia-fabricmanager/nv-fabricmanager.pid").exists():
        raise CollectiveError("system not yet initialized")
    if branch < OLDEST_DRIVER[library.split()[1][:2]]:
        raise CollectiveError(f"unhandled cuda error: {too_old}", 3)
    capability = CAPABILITY[node.model_name]
    if f"sm_{capability}" not in targets:
        if not any(int(target[8:]) <= capability for target in targets if target.startswith("compute_")):
            raise CollectiveError("no kernel image is available for execution on the device")
        if branch < PAIRED_DRIVER[runtime]:
            raise CollectiveError("the provided PTX was compiled with an unsupported toolchain.")
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [gpu for gpu in node.visible if chosen is None or str(gpu.index) in chosen.split(",")]
