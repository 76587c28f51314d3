"""mthreads-gmi. Its errors go to stdout, and finding no card is no failure to it."""

import json
import sys
import time
from pathlib import Path

from labnode.pci import iommu_type
from labnode.state import Node, loaded_modules

VERSION = None
DRIVER = None

RULE = "-" * 63
BOX = f"+{'-' * 61}+"


def fail(message, code):
    print(f"Error: {message}")
    sys.exit(code)


def memory(node):
    return 32768 if node.model_name == "S4000" and not iommu_type(node.arguments) else node.model.memory_mib


def used(node, gpu):
    return 4096 if node.busy_pid and gpu.index == 0 else 0


def describe(node, gpu):
    generation = {"Max": str(gpu.pcie_gen), "Current": str(gpu.pcie_gen)}
    link = {"PCIe Generation": generation, "Link Width": {"Max": "16x", "Current": f"{node.pcie_width(gpu)}x"}}
    return {
        "Index": str(gpu.index),
        "Product Name": node.model.product,
        "GPU UUID": f"00000000-0000-0000-{node.spec['number']:04x}-{gpu.index:012x}",
        "DeviceType": "Physical",
        "MTBios Version": "4.3.43",
        "PCI": {"Bus ID": f"0000{gpu.bus_id}", "GPU Link Info": link},
        "FB Memory Usage": {"Total": f"{memory(node)}MiB", "Used": f"{used(node, gpu)}MiB"},
        "Utilization": {"Gpu": "0%"},
        "Temperature": {"GPU Current Temp": "34C"},
        "Power Readings": {"Power Draw ": "96.13W"},
    }


def table(node):
    print(f"{time.ctime()}\n{RULE}\n    mthreads-gmi:{VERSION:<16}Driver Version:{DRIVER}\n{RULE}")
    print(
        f"{'ID   Name':<20}|{'PCIe':<20}|%GPU  Mem\n{'     Device Type':<20}|{'Pcie Lane Width':<20}|Temp  MPC Capable"
    )
    print(f"{'':<41}|      ECC Mode")
    for gpu in node.visible:
        filled = f"{used(node, gpu)}MiB({memory(node)}MiB)"
        print(f"{BOX}\n{gpu.index:<5}{node.model.product:<15}|0000{gpu.bus_id:<16}|0%    {filled}")
        print(f"     Physical       |{f'{node.pcie_width(gpu)}x(16x)':<20}|34C   YES\n{'':<41}|      N/A")
    print(f"{RULE}\n\n{RULE}\nProcesses:\nID   PID       Process name{'GPU Memory':>35}\n{'Usage':>62}\n{BOX}")
    if node.busy_pid:
        name = Path(f"/proc/{node.busy_pid}/comm").read_text().strip()
        print(f"0    {node.busy_pid:<10}{name:<40}4096MiB")
    else:
        print("   No running processes found")
    print(RULE)


def main():
    words, node = sys.argv[1:], Node()
    if words == ["-v"]:
        print(f"mthreads-gmi version: {VERSION}")
        return
    as_json = words in (["-q", "--json"], ["--query", "--json"]) and VERSION >= "2"
    if not as_json and words not in ([], ["-L"], ["mtlink", "-s"]):
        fail(f"invalid argument: {words[-1]}", 2)
    module = loaded_modules().get("mtgpu")
    if not module:
        fail("failed to load driver.", 8)
    if module["version"] != DRIVER:
        fail("failed to initialize mtml.", 1)
    if (
        str(module["parameters"]["disable_driver"]) == "1"
        or not node.visible
        or node.faults.get("vendor", {}).get("no_gpu")
    ):
        fail("No MT GPU device found.", 0)
    if as_json:
        cards = [describe(node, gpu) for gpu in node.visible]
        head = {"Timestamp": time.ctime(), "Driver Version": DRIVER, "Attached GPUs": str(len(cards))}
        print(json.dumps(head | {"GPU": cards}, indent=4))
    elif words == ["-L"]:
        for gpu in node.visible:
            print(f"GPU {gpu.index} : {node.model.product}  (UUID : {describe(node, gpu)['GPU UUID']})")
    elif words:
        fail("the requested operation is not available on target device", 1)
    else:
        table(node)


main()
