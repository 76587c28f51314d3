"""The model behind the stand-in Linpacks: each device's speed, HPL's reading of HPL.dat, and its log."""

import itertools
import os
import sys
from pathlib import Path

from .collective import CollectiveError
from .state import PROC, Node, vendor_hooks

GFLOPS = {"A800": 15_000, "H100": 45_000, "MI210": 20_000, "MI300X": 50_000}
RULE = "=" * 80


def speeds(node):
    """The vendor fault `compute_speed` is a factor on the first device."""
    factor = node.faults.get("vendor", {}).get("compute_speed", 1)
    return [GFLOPS[node.model_name] * (1 if device.index else factor) for device in node.visible]


def refuse(reason):
    """As in HPL, bad input is no reason for a failing exit code."""
    print(f"HPL ERROR from process # 0, in function HPL_pdinfo:\n>>> {reason} <<<\n")
    sys.exit(0)


def read_dat(path, ranks):
    """The numbers of each line, by its number from 1. A line that another one counts gives that many."""
    if not Path(path).is_file():
        refuse(f"cannot open file {path}")
    lines = ["", *Path(path).read_text().splitlines()]
    counted = {6: 5, 8: 7, 11: 10, 12: 10, **{line: line - 1 for line in range(15, 26, 2)}}
    values = {}
    for number in range(4, 32):
        count = values[counted[number]][0] if number in counted else 1
        try:
            values[number] = [int(float(lines[number].split()[index])) for index in range(count)]
        except (ValueError, IndexError):
            refuse(f"Illegal input in file HPL.dat, line {number}. Exiting ...")
    needed = max(p * q for p, q in zip(values[11], values[12], strict=True))
    if needed > ranks:
        refuse(f"Need at least {needed} processes for these tests")
    return values


def report(node, values, rank_mib, rank_gflops, tag="WR11C2R4", per_gpu=False):
    """Writes the log of every run in the file, to where the file says."""
    lines = [RULE, "HPLinpack 2.1  --  High-Performance Linpack benchmark  --  a lab stand-in", RULE]
    for (p, q), n, nb in itertools.product(zip(values[11], values[12], strict=True), values[6], values[8]):
        if 8 * n * n / (p * q) > rank_mib * 2**20:
            sys.exit("HPL ERROR: out of memory")
        rate = rank_gflops * p * q
        row = f"{tag:8} {n:11} {nb:5} {p:5} {q:5} {2 / 3 * n**3 / rate / 1e9:18.2f} {rate:22.3e}"
        lines += ["T/V                N    NB     P     Q               Time                 Gflops"]
        lines += [row + (f" ( {rank_gflops:.3e})" if per_gpu else "")]
        verdict = "81264.1903720 ...... FAILED" if node.faults.get("wrong_results") else "0.0021347 ...... PASSED"
        if values[13][0] > 0:
            lines += [f"||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= {verdict:>30}"]
    text = "\n".join([*lines, RULE, "End of Tests.", RULE, ""])
    (sys.stdout if values[4][0] in (6, 7) else Path("HPL.out").open("w")).write(text)  # noqa: SIM115


def _nvidia_gpus(node, runtime):
    if not node.model or node.model.vendor != "nvidia":
        raise CollectiveError("no CUDA-capable device is detected")
    return vendor_hooks("nvidia").collective(node, f"- {runtime}", runtime, ["sm_80", "sm_90"])


def cuda_devices():
    """For the stand-in toolkit: a line for each device, or the runtime's complaint."""
    node = Node()
    try:
        for gpu in _nvidia_gpus(node, sys.argv[1]):
            wrong = bool(node.faults.get("wrong_results")) and gpu.index == 0
            print(gpu.bus_id.upper(), speeds(node)[gpu.index], int(wrong))
    except CollectiveError as error:
        print(error)


def nvidia_xhpl():
    """Rank 0 of NVIDIA's HPL, or of the Fermi one: FLAVOUR RANKS LOCAL_RANKS DAT."""
    flavour, ranks, local, path = sys.argv[1:]
    node, values = Node(), read_dat(path, int(ranks))
    try:
        found = len(_nvidia_gpus(node, "12.4"))
    except CollectiveError as error:
        sys.exit(f"CUDA error: {error}")
    if found < int(local):
        sys.exit(f"!!! ERROR: Not enough GPUs on node {node.name}, {found} GPUs found, {local} GPUs required !!!")
    if flavour == "fermi":
        host_mib = int((PROC / "meminfo").read_text().split()[1]) / 1024
        on_gpu = all(nb % 64 == 0 for nb in values[8]) and float(os.environ.get("CUDA_DGEMM_SPLIT", 0.8)) > 0
        report(node, values, host_mib / int(local), min(speeds(node)) / (10 if on_gpu else 300))
        return
    has_peermem = node.module_version("nvidia_peermem") or node.module_version("nvidia-peermem")
    if ranks != local and not has_peermem and os.environ.get("HPL_USE_NVSHMEM") != "0":
        sys.exit("NVSHMEM: neither nv_peer_mem, or nvidia_peermem detected. Skipping transport.")
    report(node, values, node.model.memory_mib - 1024, min(speeds(node)), "WC0", per_gpu=True)
