"""Rank 0 of rochpl, xhplhip and osu_bw: PROGRAM RUNTIME TARGETS ARGUMENTS."""

import getopt
import os
import shutil
import sys
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, "/opt/lab/node")

from labnode import linpack
from labnode.collective import CollectiveError
from labnode.state import Node, vendor_hooks

RANKS, LOCAL = (int(os.environ.get(f"OMPI_COMM_WORLD_{name}", 1)) for name in ("SIZE", "LOCAL_SIZE"))
ROCHPL_DEMANDS = {
    25: (1, "Value of DEPTH must be 1"),
    26: (1, "Value of SWAP must be 1"),
    29: (0, "U  in no-transposed form unsupported"),
    30: (0, "Equilibration currently unsupported"),
}


def open_devices(node, runtime, targets):
    try:
        vendor_hooks("amd").open_devices(node, targets)
    except CollectiveError as error:
        sys.exit(f"hip error: '{error}' (ROCm {runtime})")
    note = Path(shutil.which("mpirun") or "/").resolve().parent.parent / "ucx-home"
    has_rocm = note.exists() and Path(note.read_text().strip(), "lib/ucx/libuct_rocm.so").exists()
    if RANKS > 1 and not (has_rocm and os.environ.get("OMPI_MCA_pml") == "ucx"):  # noqa: SIM112
        sys.exit("Signal: Segmentation fault (11)\nSignal code: Invalid permissions (2)")


def reject(reason):
    sys.exit(f"HPL ERROR from process # 0, in function HPL_pdinfo:\n>>> {reason} <<<")


def rochpl(node, arguments):
    """It passes over options that it does not know."""
    given = dict(pairwise(arguments))
    rows, columns = int(given.get("-P", 1)), int(given.get("-Q", 1))
    if rows * columns > RANKS:
        reject(f"Need at least {rows * columns} processes for these tests")
    q = int(given.get("-q") or LOCAL // int(given.get("-p", 1)))
    p = int(given.get("-p") or LOCAL // q)
    if p * q != LOCAL:
        reject("Invalid Node-local MPI grid")
    if rows % p or columns % q:
        reject(f"MPI grid is not uniformly distributed amoung nodes, (P,Q)=({rows},{columns}) and (p,q)=({p},{q})")
    values = linpack.read_dat(given.get("-i", "HPL.dat"), RANKS)
    for line, (value, complaint) in ROCHPL_DEMANDS.items():
        if set(values[line]) != {value}:
            reject(complaint)
    linpack.report(node, values, node.model.memory_mib - 256, min(linpack.speeds(node)), "WC10R2R32")


def hpl_gpu(node, arguments):
    values = linpack.read_dat("HPL.dat", RANKS)
    linpack.report(node, values, node.model.memory_mib - 256, 0.9 * min(linpack.speeds(node)), "WR16R2R16")


def osu_bw(node, arguments):
    try:
        pairs, places = getopt.gnu_getopt(arguments, "d:m:i:x:W:")
    except getopt.GetoptError as error:
        sys.exit(f"Invalid option [-{error.opt}]")
    options = dict(pairs)
    if RANKS != 2:
        sys.exit("This test requires exactly two processes")
    on_device = "D" in places
    if (on_device or "-d" in options) and (options.get("-d") != "rocm" or not sys.argv[2]):
        sys.exit("ROCm support not enabled.  Please recompile benchmark with ROCm support.")
    size, largest = map(int, options.get("-m", "1:4194304").split(":"))
    peak = node.model.busbw * 500 * min(map(node.pcie_width, node.visible[:2])) / 16
    print(f"\n# OSU MPI{'-ROCM' if on_device else ''} Bandwidth Test v7.5\n# Datatype: MPI_CHAR.")
    print("# Size      Bandwidth (MB/s)")
    while size <= largest:
        print(f"{size:<10}{size / (4 + size / peak):18.2f}")
        size *= 2


def main():
    name, runtime, targets, *arguments = sys.argv[1:]
    node = Node()
    open_devices(node, runtime, None if name == "osu_bw" else targets.split())
    {"rochpl": rochpl, "hpl_gpu": hpl_gpu, "osu_bw": osu_bw}[name](node, arguments)


main()
