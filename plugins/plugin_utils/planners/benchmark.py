"""The programs that the benchmark suites need."""

from __future__ import annotations

from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import (
    expected,
    launch,
    options,
    slurm,
    suites,
)
from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import WITH_ENV, Package, Wanted, Watch


def _parts(name: str) -> list[Any]:
    return [getattr(suite, name) for suite in suites.SUITES.values() if hasattr(suite, name)]


def check(settings: dict[str, Any]) -> list[str]:
    return [problem for part in (options.check, expected.check, *_parts("check")) for problem in part(settings)]


def watch(settings: dict[str, Any]) -> Watch:
    own = Watch(stats=[WITH_ENV], users=[launch.account(settings)])
    if settings["benchmark_launcher"] != "ssh":
        own += slurm.WATCH
    return sum((part(settings) for part in _parts("watch")), own)


def configure(node: Node, cluster: Cluster) -> Wanted | None:
    if "compute" not in node.groups:
        return None
    packages: list[Package] = [package for part in _parts("packages") for package in part(node)]
    return Wanted(packages=packages)
