"""cnmon: its table, and `info -j`, which writes a file into the working folder."""

import json
import sys
import time
from pathlib import Path

from labnode.state import Node

VERSION = None
RULE = "+-------------------------------+----------------------+-----------------------+"
EDGE = f"+{'-' * 78}+"
HELD_MIB = 292


def used(node, mlu):
    return HELD_MIB if node.busy_pid and mlu.index == 0 else 0


def table(node, driver):
    print(f"{time.ctime()}\n{EDGE}\n| {f'CNMON v{VERSION}':<38}{f'Driver v{driver}':>38} |\n{RULE}")
    print("| Card  VF  Name       Firmware |               Bus-Id | Util        Ecc-Error |")
    print("| Fan   Temp      Pwr:Usage/Cap |         Memory-Usage | Mode     Compute-Mode |")
    print(RULE.replace("-", "=").replace("+", "|", 1)[:-1] + "|")
    for mlu in node.visible:
        memory = f"{used(node, mlu)} MiB/ {node.model.memory_mib} MiB"
        print(f"| {mlu.index:<5} /   {node.model.product:<12} v1.1.6 | {mlu.bus_id.upper():>20} | 0%{0:>19} |")
        print(f"|  0%   {30 + mlu.index}C        104 W/ 250 W | {memory:>20} | FULL          Default |\n{RULE}")
    print(f"\n{EDGE}\n| {'Processes:':<77}|\n|  {'Card  MI  PID     Command Line':<59}MLU Memory Usage |\n|{'=' * 78}|")
    process = f"0     /   {node.busy_pid or '':<8}{'python train.py':<44}{HELD_MIB:>9} MiB"
    print(f"|  {process if node.busy_pid else 'No running processes found':<76}|\n{EDGE}")


def card(node, mlu, driver):
    domain, bus, slot = mlu.bus_id.split(":")
    total, taken = node.model.memory_mib, used(node, mlu)
    link = {"CurrentSpeed": "16GT/s", "CurrentWidth": f"x{node.pcie_width(mlu)}", "MaxSpeed": "16GT/s"}
    place = {"DomainID": domain, "Bus": bus, "Device": slot[:2], "Function": "0"}
    process = {"Cmdline": "python train.py", "MLUMemUsage": taken << 10, "Pid": node.busy_pid}
    return {
        "CardNum": mlu.index,
        "Driver": f"v{driver}",
        "Firmware": "v1.1.6",
        "HealthState": {"Device": "Good", "Driver": "Running"},
        "PCI": place | link | {"MaxWidth": "x16", "DeviceID": "0x370", "SubSystemID": "0x54", "VendorID": "0xcabc"},
        "PhysicalMemUsage": {"Free": total - taken, "Total": total, "Used": taken},
        "Power": {"Cap": 250.0, "Usage": 104.0},
        "Process": [process] if taken else None,
        "ProductName": node.model.product,
        "RetiredPages": {"IsFailed": "No", "IsPending": "No", "PageRetirement": "Off"},
        "RowRemapping": {"CorrectableRows": 0, "FailedRows": 0, "PendingRows": 0, "UncorrectableRows": 0},
        "SN": f"{node.spec['number']:08d}{mlu.index // 2:04d}",  # a board carries two chips
        "Temperature": {"Board": 27, "Chip": 30 + mlu.index, "Memory": 26},
        "UUID": f"{node.spec['number']:08d}-0000-4000-8000-{mlu.index:012d}",
        "Utilization": {"MLUAverage": 0},
    }


def main():
    node = Node()
    driver = node.module_version("cambricon_drv")
    if sys.argv[1:] not in ([], ["info", "-j"]):
        sys.exit(f"cnmon: unrecognized option '{sys.argv[-1]}'")
    if not (driver and Path("/dev/cambricon_ctl").exists()):
        print("cndev init failed: CNDEV_ERROR_NO_DRIVER.")
        sys.exit(255)
    if sys.argv[1:]:
        report = {"CnmonInfo": [card(node, mlu, driver) for mlu in node.visible], "CnmonVersion": f"v{VERSION}"}
        Path("cnmon_info.json").write_text(json.dumps(report, indent=3))
    else:
        table(node, driver)


main()
