"""Neuware on the host: the libraries that Paddle's plug-in needs and does not bring."""

from __future__ import annotations

from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.mlu import packages
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import (
    BANNER,
    ENV_DIR,
    File,
    Package,
    Wanted,
    Watch,
)

HOME = "/usr/local/neuware"
ENVIRONMENT, PROFILE = f"{ENV_DIR}/20-neuware.sh", "/etc/profile.d/accelops-neuware.sh"
# The package cntoolkit is only a local repository, from which this one then comes.
TOOLKIT, TOOLKIT_PROPER = "cntoolkit", "cntoolkit-cloud"
LIBRARIES = {
    TOOLKIT: "libcnrt.so",
    "cnnl": "libcnnl.so",
    "cnnlextra": "libcnnl_extra.so",
    "cncl": "libcncl.so",
    "mluops": "libmluops.so",
}
# Paddle's own image sets these.
PADDLE_VARIABLES = {
    "PADDLE_XCCL_BACKEND": "mlu",
    "FLAGS_use_stride_kernel": "0",
    "FLAGS_allocator_strategy": "auto_growth",
    "CNCL_MEM_POOL_MULTI_CLIQUE_ENABLE": "1",
}
EXPORTS = (
    f"{BANNER}export NEUWARE_HOME={HOME}\n"
    'export PATH="$PATH:$NEUWARE_HOME/bin"\n'
    'export LD_LIBRARY_PATH="$NEUWARE_HOME/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"\n'
) + "".join(f'export {name}="${{{name}-{value}}}"\n' for name, value in PADDLE_VARIABLES.items())
WATCH = Watch(
    paths=[ENVIRONMENT, PROFILE],
    stats=[f"{HOME}/lib64/{library}" for library in LIBRARIES.values()],
    packages=[*LIBRARIES, TOOLKIT_PROPER],
)
PINS = "mlu_paddle_neuware_versions"


def check(settings: dict[str, Any]) -> list[str]:
    return [
        f"{PINS} names {name}; the parts are {', '.join(LIBRARIES)}."
        if name not in LIBRARIES
        else f'{PINS}.{name} must be a version in quotes, such as "1.25.1", not {pin!r}.'
        for name, pin in settings[PINS].items()
        if name not in LIBRARIES or not (isinstance(pin, str) and packages.VERSION.fullmatch(pin))
    ]


def _has_library(node: Node, part: str) -> bool:
    return (node.file(f"{HOME}/lib64/{LIBRARIES[part]}") or {}).get("type") == "file"


def _fits(node: Node, part: str, package: str) -> bool:
    pin = node.settings[PINS].get(part)
    return not pin or packages.matches(pin, node.package(package))


def _add_file(node: Node, cluster: Cluster, part: str, wanted: Wanted) -> None:
    title = f"{part} (for {LIBRARIES[part]})"
    try:
        file = packages.find(node, cluster.library(node), title, part, node.settings[PINS].get(part), PINS)
    except Refusal as refusal:
        wanted.problems.append(str(refusal))
    else:
        wanted.packages.append(Package(part, file=file.artifact, again=True))
        wanted.disk_mib = {"/usr/local": 8000, "/var": 4000}


def _toolkit_is_due(node: Node) -> bool:
    return not (_has_library(node, TOOLKIT) and _fits(node, TOOLKIT, TOOLKIT_PROPER))


def add_repository(node: Node, cluster: Cluster, wanted: Wanted) -> None:
    """A phase before the rest, which installs from it."""
    if _toolkit_is_due(node) and not (node.package(TOOLKIT) and _fits(node, TOOLKIT, TOOLKIT)):
        _add_file(node, cluster, TOOLKIT, wanted)


def add(node: Node, cluster: Cluster, wanted: Wanted) -> None:
    if _toolkit_is_due(node):
        pin = node.settings[PINS].get(TOOLKIT)
        wanted.packages.append(Package(TOOLKIT_PROPER, pin and f"{packages.plain(pin)}*"))
    for part in LIBRARIES:
        if part != TOOLKIT and not (_has_library(node, part) and _fits(node, part, part)):
            _add_file(node, cluster, part, wanted)
    wanted.files.append(File(ENVIRONMENT, EXPORTS))
    if node.settings["cluster_login_profiles"]:
        wanted.files.append(File(PROFILE, EXPORTS))
