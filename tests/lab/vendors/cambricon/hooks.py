"""What cambricon_drv does to a node."""

import shutil
from pathlib import Path

from labnode.state import PROC, device_node, log, write


def module_loaded(node, module):
    if module["name"] != "cambricon_drv" or node.faults.get("vendor", {}).get("no_device_nodes"):
        return
    device_node("/dev/cambricon_ctl", 507, 0)
    for mlu in node.visible:
        device_node(f"/dev/cambricon_dev{mlu.index}", 506, mlu.index)
        device_node(f"/dev/cambricon_ipcm{mlu.index}", 505, mlu.index)
        information = f"Device name: {node.model.product}\nDevice inode path: /dev/cambricon_dev{mlu.index}"
        write(PROC / "driver/cambricon/mlus" / mlu.bus_id, {"information": information})
        log(f"cambricon-pci-drv {mlu.bus_id}: Card{mlu.index} boot ok")


def module_unloaded(node, module):
    if module["name"] == "cambricon_drv":
        shutil.rmtree(PROC / "driver/cambricon", ignore_errors=True)
        for path in Path("/dev").glob("cambricon_*"):
            path.unlink()
