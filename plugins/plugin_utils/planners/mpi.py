"""The one MPI that both builds and launches the benchmarks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from posixpath import dirname
from shlex import quote
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.amd import builds
from ansible_collections.accelops.cluster.plugins.plugin_utils.amd import choice as amd
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact
from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.nvidia import choice
from ansible_collections.accelops.cluster.plugins.plugin_utils.versions import numbers
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import (
    BANNER,
    ENV_DIR,
    PREFIX,
    WITH_ENV,
    File,
    Package,
    Tree,
    Wanted,
    Watch,
)

ENVIRONMENT = f"{ENV_DIR}/10-mpi.sh"
PROFILE = "/etc/profile.d/accelops-mpi.sh"
WRAPPERS = f"{PREFIX}/openmpi/bin"
HPCX_PROOF = ("hpcx-init.sh",)
SITE_ROCM_UCX = "/usr/local/lib/ucx/libuct_rocm.so"
PROGRAMS = ("mpirun", "mpicc", "mpicxx")
# For build scripts: EL keeps MPI's headers outside MPI_HOME.
SEARCH_PATHS = "export CPATH=$(mpicc --showme:incdirs | tr ' ' :) LIBRARY_PATH=$(mpicc --showme:libdirs | tr ' ' :)\n"
RUNNER = f'#!/bin/bash\n{BANNER}for part in {ENV_DIR}/*.sh; do . "$part"; done\nexec "$@"\n'


@dataclass(frozen=True)
class Mpi:
    flavour: str  # openmpi, hpcx, rocm or existing
    identity: str  # programs built with one identity run with no other
    home: str


def check(settings: dict[str, Any]) -> list[str]:
    if settings["mpi_flavour"] == "hpcx" and not settings["mpi_hpcx_source"]:
        return ["mpi_flavour is hpcx, so set mpi_hpcx_source to the address or the name of its archive."]
    return []


def watch(settings: dict[str, Any]) -> Watch:
    folders = [f"{settings['mpi_home']}/bin"] if settings["mpi_home"] else ["/usr/local/bin"]
    own = Watch(
        paths=[ENVIRONMENT, PROFILE, WITH_ENV, f"{WRAPPERS}/*"],
        stats=["/etc/alternatives/mpi", "/etc/alternatives/mpirun", f"{folders[0]}/mpirun", f"{folders[0]}/mpicc"],
        packages=["openmpi*", "libopenmpi-dev", "bzip2", "gcc"],
        commands={"existing mpi": [f"{folders[0]}/mpirun", "--version"], "our mpi": [WITH_ENV, "mpirun", "--version"]},
    )
    for_rocm = Watch(
        packages=["make", "g++", "gcc-c++", "perl", "zlib*", "openssh-client*", "libibverbs-dev", "rdma-core-devel"],
        stats=[SITE_ROCM_UCX],
    )
    for_rocm += builds.watch("ucx", "openmpi-rocm") + amd.WATCH
    return own + Tree.watch("hpcx", HPCX_PROOF) + choice.WATCH + for_rocm


def choose(node: Node) -> Mpi:
    flavour, given = node.settings["mpi_flavour"], node.settings["mpi_home"]
    for_rocm = flavour in ("auto", "rocm") and amd.has_gpus(node)
    for_rocm = for_rocm and (flavour == "rocm" or "amdgpu_driver" in node.roles or amd.rocm(node).present)
    if flavour == "hpcx" or (flavour == "auto" and node.settings["mpi_hpcx_source"] and not for_rocm):
        return Mpi("hpcx", _hpcx(node).name, f"{PREFIX}/hpcx")
    folder = f"{given or '/usr/local'}/bin"
    found = re.search(r"\((?:Open MPI|OpenRTE)\) (\S+)", node.output("existing mpi") or "")
    if found and (compiler := node.file(f"{folder}/mpicc")) and (given or flavour == "auto"):
        home = dirname(dirname(compiler["real"]))
        if home != "/usr" and (given or not for_rocm or node.file(SITE_ROCM_UCX)):
            return Mpi("existing", f"{home} {found[1]}", home)
    elif given:
        raise Refusal(f"mpi_home is {given}, which has no working Open MPI in bin/mpirun and bin/mpicc.")
    if for_rocm:
        sources = " ".join(tree.source.name for tree in _rocm_trees(node))
        return Mpi("rocm", sources, f"{PREFIX}/openmpi-rocm")
    home = f"/usr/lib/{node.platform['arch']}-linux-gnu/openmpi" if node.is_debian else "/usr/lib64/openmpi"
    return Mpi("openmpi", "distribution", home)


def configure(node: Node, cluster: Cluster) -> Wanted:
    mpi = choose(node)
    wanted = Wanted(files=[File(WITH_ENV, RUNNER, mode="0755")], packages=[Package("gcc")])
    binaries = f"{mpi.home}/bin"
    environment = f"export MPI_HOME={quote(mpi.home)}\n"
    if mpi.flavour == "hpcx":
        _add_hpcx(node, wanted)
        environment = f'. {mpi.home}/hpcx-init.sh\nhpcx_load\nexport MPI_HOME="$HPCX_MPI_DIR"\n'
    else:
        if mpi.flavour == "openmpi" and node.is_debian:
            binaries = WRAPPERS
            _add_debian(node, wanted)
        elif mpi.flavour == "openmpi":
            wanted.packages += [Package("openmpi"), Package("openmpi-devel")]
        elif mpi.flavour == "rocm":
            _add_rocm(node, wanted)
        environment += f'export PATH={quote(binaries)}:"$PATH"\n'
        environment += 'export LD_LIBRARY_PATH="$MPI_HOME/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"\n'
    wanted.files.append(File(ENVIRONMENT, BANNER + environment))
    if node.settings["cluster_login_profiles"] and binaries != WRAPPERS:
        load = f'command -v mpirun >/dev/null || [ -z "$BASH_VERSION" ] || . {ENVIRONMENT}\n'
        wanted.files.append(File(PROFILE, BANNER + load))

    if not re.search(r"Open MPI|OpenRTE", node.output("our mpi") or ""):
        message = f"mpirun does not start: {node.state['commands']['our mpi']['error']}"
        wanted.findings.append(Finding("mpi", "critical", message, f"Run `{WITH_ENV} mpirun --version` on the node."))
    return wanted


def _add_debian(node: Node, wanted: Wanted) -> None:
    """The plain names belong to whichever MPI is the node's default, and stay with it."""
    wanted.packages += [Package("openmpi-bin"), Package("libopenmpi-dev")]
    wanted.disk_mib = {"/usr": 600}
    for name in PROGRAMS:
        wanted.files.append(
            File(f"{WRAPPERS}/{name}", f'#!/bin/sh\n{BANNER}exec /usr/bin/{name}.openmpi "$@"\n', "0755")
        )
    for name in ("mpi", "mpirun"):
        default = node.file(f"/etc/alternatives/{name}")
        if default and default["type"] == "file" and "openmpi" not in default["link"]:
            wanted.alternatives[name] = default["link"]


def build_tools(node: Node) -> list[Package]:
    return [Package(name) for name in ("make", "g++" if node.is_debian else "gcc-c++", "perl")]


def _rocm_trees(node: Node) -> list[Tree]:
    rocm = amd.rocm(node)
    return builds.Builder(node, rocm.release, rocm.home).mpi()


def _add_rocm(node: Node, wanted: Wanted) -> None:
    """mpirun wants an ssh client even on one node."""
    ssh, zlib, verbs = (
        ("openssh-client", "zlib1g-dev", "libibverbs-dev")
        if node.is_debian
        else ("openssh-clients", "zlib-devel", "rdma-core-devel")
    )
    wanted.packages += [*build_tools(node), Package(ssh), Package(zlib)]
    wanted.packages += [Package(verbs)] if node.platform["adapters"] else []
    wanted.trees += _rocm_trees(node)
    wanted.packages += [Package("bzip2") for tree in wanted.trees if tree.source.name.endswith(".bz2")]
    wanted.disk_mib = {"/opt": 3000}
    if "amdgpu_driver" not in node.roles and not (rocm := amd.rocm(node)).present:
        wanted.problems.append(
            f"mpi_flavour is rocm, which needs ROCm in {rocm.home}. Run the role amdgpu_driver first."
        )


def _hpcx(node: Node) -> Artifact:
    return Artifact(node.settings["mpi_hpcx_source"], "mpi_hpcx_source", node.settings["mpi_hpcx_sha256"])


def _add_hpcx(node: Node, wanted: Wanted) -> None:
    archive = _hpcx(node)
    wanted.packages.append(Package("bzip2"))
    wanted.trees.append(Tree("hpcx", archive, HPCX_PROOF))
    wanted.disk_mib = {"/opt": 2500, "/var": 600}
    built_for = re.search(r"-cuda(\d+).*-(x86_64|aarch64)\.", archive.name)
    if built_for and built_for[2] != node.platform["arch"]:
        wanted.problems.append(f"{archive.name} (mpi_hpcx_source) is not for {node.platform['arch']}.")
    if built_for and "cuda_nccl" in node.roles and choice.gpus(node):
        cuda = choice.cuda(node).version
        if numbers(cuda)[0] != int(built_for[1]):
            wanted.problems.append(
                f"{archive.name} is built for CUDA {built_for[1]}, and the node gets CUDA {cuda}. "
                "Change mpi_hpcx_source or cuda_nccl_cuda_version."
            )
