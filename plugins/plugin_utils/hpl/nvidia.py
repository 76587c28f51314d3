"""NVIDIA's Linpack programs, as the cuda_hpl role leaves them on a node."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.flavours import FLAVOURS
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.programs import BRING_UP, Launch, Program
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import ENV_DIR, PREFIX, Watch

LAUNCHERS = {form: f"{PREFIX}/bin/hpl-{form}" for form in ("archive", "image", "fermi", "fermi-mpich")}
SOLVERS = ("/usr/local/cuda*/lib64/libcusolver.so.*", "/usr/lib/*/libcusolver.so.*", "/usr/lib64/libcusolver.so.*")
CUDA_ENVIRONMENT = f"{ENV_DIR}/20-cuda.sh"
WATCH = Watch(paths=list(LAUNCHERS.values()), stats=[*SOLVERS, CUDA_ENVIRONMENT])
HANDED_ON = "CONTAINER_VARIABLES"  # names the variables that go into the container
IN_BUS_ORDER = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


def program(node: Node) -> Program:
    if any(device["mig_mode"] for device in (node.facts["nvidia"] or {}).get("devices", [])):
        raise Refusal("Linpack needs whole GPUs, and MIG is on. Turn it off, then run the benchmarks again.")
    asked = node.settings["cuda_hpl_flavour"]
    form = next((form for form, path in LAUNCHERS.items() if node.file(path)), None)
    installed = "cusolver" if form is None else "fermi" if form.startswith("fermi") else "hpc_benchmarks"
    supplied = node.settings["cuda_hpl_source"] or node.settings["cuda_hpl_image"]
    if asked == "cusolver" or (asked == "auto" and not supplied and form is None):
        return _cusolver(node)
    if form is None or asked not in ("auto", installed):
        raise Refusal(f"HPL could not run: the one that the cuda_hpl variables ask for is not installed. {BRING_UP}")

    flavour, launcher = FLAVOURS[installed], LAUNCHERS[form]
    environment = dict(IN_BUS_ORDER)
    if installed == "hpc_benchmarks" and not node.platform["modules"].get("nvidia_peermem", {}).get("loaded"):
        environment |= {"HPL_USE_NVSHMEM": "0", "HPL_FCT_COMM_POLICY": "1"}

    def with_own_ranks(launch: Launch) -> tuple[str, ...]:
        return launcher, str(launch.ranks_per_node), str(launch.deadline)

    if form == "image":
        environment[HANDED_ON] = " ".join([*environment, *node.settings["benchmark_environment"]])
        why = "an image runs on one node; give cuda_hpl_source the archive instead"
        return Program(flavour, with_own_ranks, environment=environment, one_node=why, as_root=True)
    if form == "fermi-mpich":
        why = "jobs across nodes are started by Open MPI; set cuda_hpl_mpi to openmpi"
        return Program(flavour, with_own_ranks, environment=environment, one_node=why)
    return Program(flavour, lambda launch: (launcher,), environment=environment)


def _cusolver(node: Node) -> Program:
    named = node.file(CUDA_ENVIRONMENT) or "CUDA_HOME" in node.settings["benchmark_environment"]
    if not named and not any("/libcusolver.so." in path for path in node.state["paths"]):
        raise Refusal(
            f"Linpack could not run: it has no CUDA toolkit in /usr/local. {BRING_UP} "
            "If the toolkit is elsewhere, set CUDA_HOME in benchmark_environment."
        )
    return Program(FLAVOURS["cusolver"], lambda launch: ("python3", "gpu_linpack.py"))
