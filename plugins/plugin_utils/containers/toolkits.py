"""The vendors' container toolkits: their packages, and what they add to Docker's settings."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.musa.installer import HOME
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import MUSA, NVIDIA
from ansible_collections.accelops.cluster.plugins.plugin_utils import kernels, repositories
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact, Library
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.present import DRIVER_PACKAGES, PROOF, Present
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.nvidia import repository
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Package, Wanted, Watch

RUNTIMES = {
    NVIDIA.key: ("nvidia", "nvidia-container-runtime"),
    MUSA.key: ("mthreads", "/usr/bin/musa/mthreads-container-runtime"),
}
NVIDIA_PACKAGE = "nvidia-container-toolkit"
MUSA_PACKAGES = ("mtml", "sgpu-dkms", "mt-container-toolkit")
MUSA_TOOLKIT = f"{HOME}*/{PROOF['toolkit']}"
WATCH = Watch(stats=[MUSA_TOOLKIT], packages=[NVIDIA_PACKAGE, *MUSA_PACKAGES, *DRIVER_PACKAGES])
WATCH += repositories.WATCH + kernels.WATCH


def defaults(vendor: str) -> dict[str, Any]:
    name, path = RUNTIMES[vendor]
    settings: dict[str, Any] = {"runtimes": {name: {"path": path, "runtimeArgs": []}}}
    # Moore Threads' instructions and images ask for GPUs with a variable alone, which only the default runtime sees.
    return settings | {"default-runtime": name} if vendor == MUSA.key else settings


def add(node: Node, library: Library, vendor: str, wanted: Wanted) -> bool:
    """Whether the toolkit has yet to be installed."""
    if node.package(NVIDIA_PACKAGE if vendor == NVIDIA.key else MUSA_PACKAGES[-1]):
        return False
    if vendor == NVIDIA.key:
        wanted.files += repository.files(node)
        wanted.packages.append(Package(NVIDIA_PACKAGE))
        return True
    wanted.problems += _musa_problems(node)
    if not node.package("sgpu-dkms"):
        wanted.disruptive = True
        wanted.problems += kernels.secure_boot_problems(node, "sgpu-dkms's module", "musa_driver_key_enrolled")
    wanted.packages += kernels.build_packages(node)
    suffix = "deb" if node.is_debian else "rpm"
    for name in (name for name in MUSA_PACKAGES if not node.package(name)):
        found = sorted({Path(path).name for path in library.find(f"{name}[_-][0-9]*.{suffix}")})
        if len(found) == 1:
            wanted.packages.append(Package(name, file=Artifact(found[0], "cluster_artifacts_dir")))
        elif found:
            wanted.problems.append(f"{library.folder} holds {' and '.join(found)}. Keep one of them.")
        else:
            wanted.problems.append(
                f"{library.folder} lacks the {suffix} of {name}. Unzip Moore Threads' container toolkit there."
            )
    return True


def _musa_problems(node: Node) -> list[str]:
    """The MUSA toolkit cannot be installed afterwards, since their files clash."""
    has_toolkit = any(fnmatchcase(path, MUSA_TOOLKIT) for path in node.state["paths"])
    there = {
        "musa_driver": Present(node).has_driver,
        "musa_toolkit": has_toolkit or node.settings["musa_toolkit_container"],
    }
    return [
        f"Moore Threads' container toolkit must come after what {role} installs. Run that role first."
        for role, found in there.items()
        if not found and role not in node.roles
    ]
