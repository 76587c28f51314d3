"""AMD's Linpack programs, as the rocm_hpl role leaves them on a node."""

from __future__ import annotations

import math
from shlex import quote

from ansible_collections.accelops.cluster.plugins.plugin_utils.amd import builds, image
from ansible_collections.accelops.cluster.plugins.plugin_utils.containers import engine
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.flavours import FLAVOURS
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.programs import BRING_UP, Launch, Program
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import PREFIX, Watch

BINARIES = {flavour: f"{flavour}/{builds.PROOFS[flavour][0]}" for flavour in ("rochpl", "hpl_gpu")}
WATCH = Watch(stats=[f"{PREFIX}/{form}{path}" for form in ("", builds.IN_IMAGE) for path in BINARIES.values()])
# They hand MPI pointers into GPU memory, which needs UCX. Left alone, Open MPI takes UCX only with an adapter.
THROUGH_UCX = ("--mca", "pml", "ucx", "--mca", "pml_ucx_tls", "any", "--mca", "pml_ucx_devices", "any")
# By line of HPL.dat: the only value that rocHPL takes.
ROCHPL_VALUES = {25: ("DEPTH", 1), 26: ("SWAP", 1), 29: ("U", 0), 30: ("equilibration", 0)}


def program(node: Node) -> Program:
    flavour, base = node.settings["rocm_hpl_flavour"], node.settings["rocm_hpl_image"]
    binary = f"{PREFIX}/{builds.IN_IMAGE if base else ''}{BINARIES[flavour]}"
    if not node.file(binary):
        raise Refusal(f"HPL could not run: {binary} is not installed. {BRING_UP}")

    def argv(launch: Launch) -> tuple[str, ...]:
        return (binary, *_rochpl_arguments(launch)) if flavour == "rochpl" else (binary,)

    if not base:
        return Program(FLAVOURS[flavour], argv, mpi_options=THROUGH_UCX)
    return Program(
        FLAVOURS[flavour],
        lambda launch: ("sh", "container.sh", *argv(launch)),
        lambda launch: {"container.sh": _container(node, launch)},
        one_node="an image runs on one node; unset rocm_hpl_image to build on the nodes themselves",
        as_root=True,
    )


def _rochpl_arguments(launch: Launch) -> list[str]:
    """What it would reject is refused here, where no node gets the blame."""
    lines = ["", *launch.dat.text.splitlines()]
    wrong = [
        f"{name} {value}"
        for line, (name, value) in ROCHPL_VALUES.items()
        if any(int(word) != value for word in lines[line].split()[: int(lines[24].split()[0]) if line == 25 else 1])
    ]
    if wrong:
        raise Refusal(f"rocHPL needs {', '.join(wrong)}. Correct benchmark_hpl_dat or benchmark_hpl_values.")
    (p, q), *others = {(plan.p, plan.q) for plan in launch.dat.plans}
    if others:
        raise Refusal("rocHPL takes one grid in a run, and benchmark_hpl_dat has several.")
    # Each node holds an equal block of the grid, as wide as it can be.
    columns = math.gcd(q, launch.ranks_per_node)
    sizes = {"-P": p, "-Q": q, "-p": launch.ranks_per_node // columns, "-q": columns}
    return [*(word for flag, size in sizes.items() for word in (flag, str(size))), "-i", "HPL.dat"]


def _container(node: Node, launch: Launch) -> str:
    """The timeout is inside, since ending the client would leave the container running."""
    names = ["OMP_NUM_THREADS", *node.settings["benchmark_environment"]]
    mpirun = f"{PREFIX}/{builds.IN_IMAGE}openmpi-rocm/bin/mpirun"
    return f"""{engine.FIND_CLIENT}
exec "$client" run --rm --device /dev/kfd --device /dev/dri --ipc host --ulimit memlock=-1 --cap-add SYS_NICE \\
    --security-opt label=disable --volume {PREFIX}:{PREFIX}:ro --volume "$PWD:/job" --workdir /job \\
    --env LD_LIBRARY_PATH=/opt/rocm/lib {" ".join(f"--env {quote(name)}" for name in names)} \\
    --entrypoint timeout {image.name(node.settings)} --kill-after=5 {launch.deadline} \\
    {mpirun} --allow-run-as-root -np {launch.ranks_per_node} --oversubscribe --bind-to none \\
    {" ".join(THROUGH_UCX)} "$@"
"""
