"""Alike nodes, which are benchmarked together, and what the suites learn about them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import expected
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.verdicts import Floor
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node


@dataclass
class Group:
    """Its members have the same kind, number of accelerators and number of rails, and the same launcher."""

    members: list[Node]
    health: dict[str, list[Finding]] = field(default_factory=dict)
    slurm: bool = False
    doing: str = ""  # the round under way, in words
    gone: set[str] = field(default_factory=set)  # turned busy or unreachable, or hung a job
    failed: set[str] = field(default_factory=set)
    results: list[dict[str, Any]] = field(default_factory=list)
    findings: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))

    @cached_property
    def by_name(self) -> dict[str, Node]:
        return {node.name: node for node in self.members}

    @property
    def first(self) -> Node:
        """Stands for all in what they share: vendor, model and counts."""
        return self.members[0]

    @property
    def settings(self) -> dict[str, Any]:
        return self.first.settings

    @property
    def nodes(self) -> list[Node]:
        """Those that can still run a job."""
        return [node for node in self.members if node.name not in self.gone]

    @property
    def good(self) -> list[Node]:
        """Those of them that no benchmark has failed."""
        return [node for node in self.nodes if node.name not in self.failed]

    def own_floor(self, figure: str) -> Floor | None:
        """The user's figure for this model in cluster_expected."""
        value = expected.of(self.first).get(figure)
        return Floor(value, "your own figure") if value else None

    def can_pair(self, nodes: list[Node], suite: str) -> bool:
        """Where one node is left without a partner, says so on it."""
        if len(nodes) == 1 and len(self.members) == 1:
            self.note(nodes, Finding(suite, "info", "No other node in this run is like it, so it ran with none."))
        elif len(nodes) == 1:
            message = "The nodes like it could not run, so nothing was measured between nodes."
            self.note(nodes, Finding(suite, "warning", message, "Mend them, then run the benchmarks again."))
        return len(nodes) > 1

    def note(self, nodes: list[Node], finding: Finding) -> None:
        """A critical finding fails the nodes, and an unknown one leaves them incomplete."""
        for node in nodes:
            if finding not in self.findings[node.name]:
                self.findings[node.name].append(finding)
            if finding.severity == "critical":
                self.failed.add(node.name)
