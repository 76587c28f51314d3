"""An HPL for NVIDIA GPUs, from what the user supplies. The per-GPU Linpack needs nothing installed."""

from __future__ import annotations

from fnmatch import fnmatch
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import NVIDIA
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact, Library
from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.containers import engine
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import fermi, nvidia
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.nvidia import choice
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import mpi
from ansible_collections.accelops.cluster.plugins.plugin_utils.versions import numbers
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import (
    BANNER,
    PREFIX,
    File,
    Package,
    Tree,
    Wanted,
    Watch,
)

ARCHIVES = {"hpc_benchmarks": "nvidia_hpc_benchmarks_*.t*", "fermi": "hpl-2.0_FERMI*.t*"}
TREE = "hpc-benchmarks"
FOLDERS = {"x86_64": "hpl-linux-x86_64", "aarch64": "hpl-linux-aarch64-gpu"}
PLATFORMS = {"x86_64": "linux-x86_64", "aarch64": "linux-sbsa"}


def check(settings: dict[str, Any]) -> list[str]:
    flavour, source, image = (settings[f"cuda_hpl_{name}"] for name in ("flavour", "source", "image"))
    problems = []
    if source and image:
        problems.append("Set cuda_hpl_source or cuda_hpl_image, not both.")
    if image and flavour == "fermi":
        problems.append("cuda_hpl_image is for the flavour hpc_benchmarks, and cuda_hpl_flavour is fermi.")
    if image and not engine.IMAGE.fullmatch(image):
        problems.append(f"cuda_hpl_image must be an image's name and tag, not {image!r}.")
    if settings["cuda_hpl_image_archive"] and not image:
        problems.append("cuda_hpl_image_archive needs cuda_hpl_image, the name of the image in it.")
    if source and flavour != "cusolver":
        named = _flavour_of(Artifact(source, "cuda_hpl_source"))
        if flavour == "auto" and not named:
            problems.append("The name of cuda_hpl_source does not tell which HPL it is. Set cuda_hpl_flavour.")
        elif named and flavour not in ("auto", named):
            problems.append(f"cuda_hpl_flavour is {flavour}, but cuda_hpl_source is the archive of {named}.")
    return problems


def watch(settings: dict[str, Any]) -> Watch:
    programs = [f"{PREFIX}/{TREE}/{release}hpl-linux-*/hpl.sh" for release in ("", "cuda*/")]
    own = Watch(stats=programs, packages=["xz*", "numactl"]) + Tree.watch(TREE, ())
    if image := settings["cuda_hpl_image"]:
        own += engine.watch_image(image)
    return own + nvidia.WATCH + choice.WATCH + fermi.watch(settings)


def containers(node: Node) -> str | None:
    uses_image = node.settings["cuda_hpl_image"] and node.settings["cuda_hpl_flavour"] != "cusolver"
    return NVIDIA.key if uses_image and choice.gpus(node) else None


def configure(node: Node, cluster: Cluster) -> Wanted | None:
    if not choice.gpus(node):
        return None
    if containers(node):
        return _image(node, node.settings["cuda_hpl_image"])
    flavour, source = _choose(node, cluster.library(node))
    if source is None:
        return Wanted()
    cuda = choice.cuda(node)
    wanted = fermi.wanted(node, source, cuda) if flavour == "fermi" else _archive(node, source, cuda.version)
    if "mpi" not in node.roles and not node.file(mpi.ENVIRONMENT):
        wanted.problems.append("HPL needs an MPI. Run the role mpi first.")
    if "cuda_nccl" not in node.roles and not cuda.present:
        wanted.problems.append("HPL needs the CUDA toolkit. Run the role cuda_nccl first.")
    return wanted


def _flavour_of(source: Artifact) -> str | None:
    return next((name for name, pattern in ARCHIVES.items() if fnmatch(source.name.lower(), pattern.lower())), None)


def _choose(node: Node, library: Library) -> tuple[str, Artifact | None]:
    asked, given, sha256 = (node.settings[f"cuda_hpl_{name}"] for name in ("flavour", "source", "sha256"))
    if asked == "cusolver":
        return asked, None
    if given:
        source = Artifact(given, "cuda_hpl_source", sha256)
        return _flavour_of(source) or asked, source
    for flavour, pattern in ARCHIVES.items():
        paths = library.find(*(pattern[:-2] + suffix for suffix in ("tgz", "tar", "tar.gz", "tar.xz")))
        names = sorted({path.name for path in paths if asked in ("auto", flavour)})
        names = [name for name in names if not _misfit(node, name)] or names
        if len(names) > 1:
            raise Refusal(f"{library.folder} holds {' and '.join(names)}. Name one in cuda_hpl_source.")
        if names:
            return flavour, Artifact(names[0], "cuda_hpl_source", sha256)
    if asked != "auto":
        raise Refusal(
            f"cuda_hpl_flavour is {asked}, whose archive you must get from NVIDIA. "
            f"Put {ARCHIVES[asked]} into {library.folder}, or set cuda_hpl_source."
        )
    return "cusolver", None


def _misfit(node: Node, name: str) -> str | None:
    arch = node.platform["arch"]
    if "_mpich" in name:
        return f"{name} is built for MPICH, and Open MPI starts the benchmarks. Get nvidia_hpc_benchmarks_openmpi."
    if any(platform in name for other, platform in PLATFORMS.items() if other != arch):
        return f"{name} (cuda_hpl_source) is not for {arch}."
    return None


def _too_old(node: Node) -> list[str]:
    old = [model.name for model in node.models(NVIDIA) if model.architecture and int(model.architecture) < 80]
    return [f"NVIDIA's HPL needs Ampere or newer GPUs, not {name}. Set cuda_hpl_flavour to cusolver." for name in old]


def _archive(node: Node, source: Artifact, cuda: str) -> Wanted:
    tree = Tree(TREE, source, ())
    # Newer archives have a folder for each CUDA release.
    homes = f"{tree.path}/cuda{numbers(cuda)[0]}", tree.path
    start = f"{FOLDERS.get(node.platform['arch'])}/hpl.sh"
    launcher = (
        f"#!/bin/bash\n{BANNER}"
        f'home={homes[0]}\n[ -d "$home" ] || home={homes[1]}\n'
        '[ ! -e "$home/hpc-benchmarks-gpu-env.sh" ] || . "$home/hpc-benchmarks-gpu-env.sh"\n'
        f'exec "$home/{start}" --dat "$PWD/HPL.dat" "$@"\n'
    )
    wanted = Wanted(
        files=[File(nvidia.LAUNCHERS["archive"], launcher, "0755")],
        packages=[Package("xz-utils" if node.is_debian else "xz"), Package("numactl")],
        trees=[tree],
        problems=[*filter(None, [_misfit(node, source.name)]), *_too_old(node)],
        disk_mib={"/opt": 6000, "/var": 3000},
    )
    if not any(node.file(f"{home}/{start}") for home in homes):
        message = f"{source.name} holds no {start} for CUDA {cuda}."
        wanted.findings.append(Finding("cuda_hpl", "critical", message, "Set cuda_hpl_source to one that does."))
    return wanted


def _image(node: Node, image: str) -> Wanted:
    podman = engine.installed(node) is engine.PODMAN
    run = "podman run --device nvidia.com/gpu=all" if podman else "docker run --gpus all"
    # The container outlives a client that is killed, so it keeps the deadline itself.
    launcher = f"""#!/bin/bash
{BANNER}ranks=$1 seconds=$2 variables=()
shift 2
for name in ${nvidia.HANDED_ON}; do variables+=(--env "$name"); done
exec {run} --rm --pull never --ipc host --network host --ulimit memlock=-1 --ulimit stack=67108864 \\
    --volume "$PWD/HPL.dat:/run/HPL.dat:ro,z" "${{variables[@]}}" \\
    --entrypoint timeout {image} --kill-after=5 "$seconds" \\
    mpirun --allow-run-as-root --oversubscribe --bind-to none -np "$ranks" \\
    /workspace/hpl.sh --no-multinode --dat /run/HPL.dat "$@"
"""
    wanted = Wanted(files=[File(nvidia.LAUNCHERS["image"], launcher, "0755")], problems=_too_old(node))
    saved = node.settings["cuda_hpl_image_archive"]
    engine.add_image(node, wanted, image, Artifact(saved, "cuda_hpl_image_archive") if saved else None)
    return wanted
