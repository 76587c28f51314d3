"""A Linpack program as found on a node, and those that belong to no vendor: hpcc's, and the user's own."""

from __future__ import annotations

import glob
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import dat
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.flavours import FLAVOURS, Flavour
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.sizing import Plan, grid
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Package, Watch

BRING_UP = "Run bringup.yml first."
HPCC = "/usr/bin/hpcc"
HPCC_PACKAGES = [Package("hpcc"), Package("libopenblas0-serial")]  # the default BLAS is many times slower
# hpcc sizes all its other tests by HPL's matrix, and they would take longer than HPL. It reads its input again when
# it comes to HPL, so a pipe gives it a toy problem until then. Each reader gets a new pipe, with nothing left in it.
HPCC_LAUNCHER = f"""serve() {{
    while [ -p hpccinf.txt ]; do
        {{
            rm hpccinf.txt
            if grep -qs 'Begin of HPL section' hpccoutf.txt; then
                cp HPL.dat hpccinf.txt && cat HPL.dat
            else
                mkfifo hpccinf.txt && cat toy.dat
            fi
        }} >hpccinf.txt
    done
}}
[ "${{OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}}" = 0 ] || exec {HPCC}
mkfifo hpccinf.txt || exit
serve >/dev/null 2>&1 &
trap "kill $! 2>/dev/null" EXIT
{HPCC}
"""
NO_MORE_PTRANS = "#\n0\n0\n0\n0\n"


@dataclass(frozen=True)
class Launch:
    """One run's particulars, for a program whose command line or files depend on them."""

    dat: dat.Dat
    ranks_per_node: int
    deadline: int


@dataclass(frozen=True)
class Program:
    """It finds HPL.dat in its working folder, and gets one rank for each device, or without any for each core."""

    flavour: Flavour
    argv: Callable[[Launch], tuple[str, ...]]
    files: Callable[[Launch], dict[str, str]] = lambda launch: {}
    environment: dict[str, str] = field(default_factory=dict)
    outputs: tuple[str, ...] = ()
    mpi_options: tuple[str, ...] = ()
    one_node: str | None = None  # why it cannot span nodes; it then starts its own ranks
    as_root: bool = False


def watch(settings: dict[str, Any]) -> Watch:
    binaries = [glob.escape(path) for path in (HPCC, settings["benchmark_hpl_binary"]) if path]
    return Watch(stats=binaries, packages=[package.name for package in HPCC_PACKAGES])


def hpcc(node: Node) -> Program | None:
    if not node.file(HPCC):
        if not node.is_debian:
            return None  # no repository of EL or Kylin has it
        raise Refusal(f"HPL could not run: hpcc is not installed. {BRING_UP}")
    return Program(FLAVOURS["hpcc"], lambda launch: ("sh", "hpcc.sh"), _hpcc_files, outputs=("hpccoutf.txt",))


def _hpcc_files(launch: Launch) -> dict[str, str]:
    ranks = launch.dat.ranks
    toy = dat.write(Plan(32 * math.ceil(math.sqrt(ranks)), 8, *grid(ranks)), {})
    return {"hpcc.sh": HPCC_LAUNCHER, "toy.dat": toy.text + NO_MORE_PTRANS}


def own(node: Node) -> Program:
    path = node.settings["benchmark_hpl_binary"]
    if not node.file(path):
        raise Refusal(f"HPL could not run: benchmark_hpl_binary is {path}, which is not on the node.")
    flavour = FLAVOURS["generic"] if node.vendor else replace(FLAVOURS["hpcc"], name="generic")
    if node.settings["benchmark_hpl_memory"] == "host":
        flavour = replace(flavour, in_host_memory=True, fill=FLAVOURS["hpcc"].fill)
    return Program(flavour, lambda launch: (path,))
