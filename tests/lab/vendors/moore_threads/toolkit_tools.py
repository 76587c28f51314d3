"""musaInfo, musa_version_query and driver_version_query, by the name that this file is run under."""

import ctypes
import json
import sys
from pathlib import Path

from labnode.collective import CollectiveError
from labnode.state import Node, vendor_hooks

SDK = None

PROGRAM = Path(sys.argv[0]).resolve()


def musa_version_query():
    for path in sorted(PROGRAM.parents[1].glob("share/versions/*.json"), key=lambda path: path.stem != "musa_toolkits"):
        members = ",\n".join(f'\t"{key}":\t"{value}"' for key, value in json.loads(path.read_text()).items())
        print(f"{path.stem}:\n{{\n{members}\n}}")


def driver_version_query():
    """The real one's output is not published."""
    version = Node().module_version("mtgpu")
    if not version:
        sys.exit("no driver is loaded")
    print(f"driver version: {version}")


def musa_info():
    node, hooks = Node(), vendor_hooks("moore_threads")
    try:
        ctypes.CDLL("libmusart.so")
    except OSError as error:
        print(f"musaInfo: error while loading shared libraries: {error}", file=sys.stderr)
        sys.exit(127)
    print("compiler: mcc")
    try:
        devices = hooks.open_devices(node, SDK)
    except CollectiveError as error:
        print(f"\x1b[31merror: '{error}'({error.code}) at musaInfo.cpp:130\x1b[0m")
        print("\x1b[31merror: API returned error code.\nerror: TEST FAILED\n\x1b[0m", end="")
        sys.exit(1)
    major, minor = hooks.ARCHITECTURES[node.model_name]
    capability = f"compute capability: {major}.{minor}" if SDK >= "5" else f"major: {major}\nminor: {minor}"
    for index in range(len(devices)):
        print(f"{'-' * 80}\ndevice# {index}\nName: {node.model.product}\n{capability}")
        print(f"totalGlobalMem: {node.model.memory_mib / 1024 - 0.09:.2f} GB\npeers:\nnon-peers: device#{index}")


{"musaInfo": musa_info, "musa_version_query": musa_version_query, "driver_version_query": driver_version_query}[
    PROGRAM.name
]()
