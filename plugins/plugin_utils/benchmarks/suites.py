"""The suites in their order, and which nodes run them together."""

from __future__ import annotations

from collections import Counter

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import (
    collective,
    expected,
    fabric,
    hpl,
    rails,
    slurm,
)
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Steps
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

# Each has run(group) and watch(settings), and may have check(settings) and packages(node).
SUITES = {"fabric": fabric, "collective": collective, "hpl": hpl}


def run(group: Group, names: list[str]) -> Steps[None]:
    for name, suite in SUITES.items():
        if name in names and group.nodes:
            try:
                yield from suite.run(group)
            except Refusal as refusal:
                group.note(group.nodes, Finding(name, "unknown", f"The {name} suite could not run. {refusal}"))
            except Exception as error:  # One suite's bug must not cost the others' results, or the report.
                message = f"The {name} suite broke off: {type(error).__name__}: {error}"
                group.note(group.nodes, Finding(name, "unknown", message, "Report this as a bug of the collection."))
    measured = {(one["suite"], one["scope"], name) for one in group.results for name in one["nodes"]}
    for node in group.good:
        for finding in expected.unmeasured(node, names, measured):
            group.note([node], finding)


def unfit(node: Node) -> Finding | None:
    """Why an idle node is left out. One that is merely slow runs, so that its figure can be joined with the cause."""
    if node.vendor and (seen := collective.devices(node)) < (present := len(node.accelerators(node.vendor))):
        message = f"No benchmark ran, since its driver sees {seen} of its {present} accelerators."
        return Finding("benchmark", "unknown", message, "Mend what the health check found, then run them again.")
    if node.settings["benchmark_launcher"] == "slurm" and (obstacle := slurm.obstacle(node)):
        message = f"No benchmark ran, since {obstacle}."
        return Finding("benchmark", "unknown", message, "Mend that, or set benchmark_launcher to auto or ssh.")
    return None


def uses_slurm(node: Node) -> bool:
    """A drained node takes no Slurm job, and no other job can disturb it: it is reached over SSH."""
    return node.settings["benchmark_launcher"] != "ssh" and not slurm.obstacle(node)


def _size(node: Node) -> tuple[object, ...]:
    cpu = node.platform["cpu"]
    return node.kind, collective.devices(node) if node.vendor else (cpu["model"], cpu["cores"])


def split(nodes: list[Node]) -> list[list[Node]]:
    """Into groups of alike nodes. The adapters' type counts and their rate does not: a degraded link stays to fail."""
    groups: dict[tuple[object, ...], list[Node]] = {}
    for node in nodes:
        launcher = slurm.partition(node) if uses_slurm(node) else None
        adapters = tuple(rail.adapter_type for rail in rails.of(node))
        groups.setdefault((_size(node), adapters, launcher), []).append(node)
    return list(groups.values())


def strays(groups: list[list[Node]]) -> dict[str, Finding]:
    """Nodes that their grouping cuts off from the others of their kind. They must not pass for want of a test."""
    usual: dict[str, Counter[int]] = {}
    for group in groups:
        usual.setdefault(group[0].kind, Counter())[len(rails.of(group[0]))] += len(group)
    most = {kind: max(counts, key=lambda count: (counts[count], count)) for kind, counts in usual.items()}
    sizes = Counter(_size(group[0]) for group in groups)
    found: dict[str, Finding] = {}
    for group in groups:
        count, alone = len(rails.of(group[0])), len(group) == 1
        if count < most[group[0].kind] and (alone or not count):
            cause = "It has fewer active ports than the nodes like it"
            fix = "Bring up its missing ports, or name the ports that all have in benchmark_adapters."
        elif alone and sizes[_size(group[0])] > 1:
            cause = "Its adapters, or its state or partition in Slurm, differ from those of the nodes like it"
            fix = "If it is drained, drain a good node too, as its partner. Else make it like the others."
        else:
            continue
        finding = Finding("benchmark", "unknown", f"{cause}, so nothing was measured between it and them.", fix)
        found |= {node.name: finding for node in group}
    return found
