"""nv-fabricmanager: stays up only beside NVSwitches and a driver of exactly its version."""

import os
import signal
import sys
from pathlib import Path

from labnode.state import Node

VERSION = None

if {"-v", "--version"} & set(sys.argv):
    print(f"Fabric Manager version is : {VERSION}")
    sys.exit()
node = Node()
driver = node.module_version("nvidia")
if driver is None or not node.of_kind("nvswitch"):
    sys.exit(
        "request to query NVSwitch device information from NVSwitch driver failed with error:WARNING Nothing to do"
    )
if driver != VERSION:
    sys.exit(f"fabric manager NVIDIA GPU driver interface version {VERSION} don't match with driver version {driver}.")
if child := os.fork():
    Path("/run/nvidia-fabricmanager/nv-fabricmanager.pid").write_text(f"{child}\n")
    print("Successfully configured all the available GPUs and NVSwitches to route NVLink traffic.")
else:
    signal.pause()
