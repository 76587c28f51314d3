"""CNCL's allreduce. Its flags, its last line and a rate in the eleventh field are known; the rest is not imitated."""

import argparse
import ctypes
import sys
import time
from pathlib import Path

from labnode.state import Node


def count(text):
    return int(text[:-1]) << {"K": 10, "M": 20}[text[-1]] if text[-1] in "KM" else int(text)


parser = argparse.ArgumentParser("allreduce", allow_abbrev=False)
for flag in ("warmup_loop", "thread", "loop", "mincount", "maxcount", "multifactor", "async", "block"):
    parser.add_argument(f"--{flag}", type=count, default=2 if flag == "multifactor" else 1)
options, node = parser.parse_args(), Node()
try:
    for library in ("libcnrt.so", "libcncl.so"):
        ctypes.CDLL(library)
except OSError as error:
    print(f"allreduce: error while loading shared libraries: {error}", file=sys.stderr)
    sys.exit(127)
if options.thread > len(list(Path("/dev").glob("cambricon_dev*"))):
    sys.exit("allreduce: invalid device")
print(f"# DEV_COUNT: {options.thread}", flush=True)
while node.faults.get("hang"):
    time.sleep(60)
peak = node.model.busbw * min(map(node.pcie_width, node.visible)) / 16
elements = options.mincount
while elements <= options.maxcount:
    rate = 4 * elements / (20e3 + 4 * elements / peak)
    print(elements, *"-" * 9, f"{rate:.2f}")
    elements *= options.multifactor
print(f"# All Result Check: {'FAILED' if node.faults.get('wrong_results') else 'PASSED'}")
