"""The user's own counts and figures for each model: cluster_expected."""

from __future__ import annotations

import math
import re
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import VENDORS
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding, Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

NO_ACCELERATOR = "none"
PCI_ID = re.compile(r"[0-9a-f]{4}:[0-9a-f]{4}")
FIELDS = (
    "devices",
    "adapters",
    "rate_gbps",
    "fabric_gbps",
    "all_reduce_gbs",
    "pair_all_reduce_gbs",
    "cluster_all_reduce_gbs",
    "osu_gbs",
    "hpl_gflops",
    "cluster_hpl_gflops",
)
# The figures that every node of a model must show, with the suite and the scope that measure each.
MEASURED_BY = {
    "fabric_gbps": ("fabric", "pair"),
    "all_reduce_gbs": ("collective", "node"),
    "pair_all_reduce_gbs": ("collective", "pair"),
    "hpl_gflops": ("hpl", "node"),
}


def _key(model: str) -> str:
    """Variants of MLU370 share one PCI id, and so one entry."""
    return re.sub(r"^(mlu[0-9]+) .*", r"\1", " ".join(re.split(r"[\s_-]+", model.strip().lower())))


def _number(value: Any) -> float | None:
    try:
        return float(value) if not isinstance(value, bool) and 0 <= float(value) < math.inf else None
    except (TypeError, ValueError):
        return None


def check(settings: dict[str, Any]) -> list[str]:
    models = [NO_ACCELERATOR, *(model.name for vendor in VENDORS.values() for model in vendor.models)]
    problems = []
    for model, entry in settings["cluster_expected"].items():
        if _key(model) not in map(_key, models) and not PCI_ID.fullmatch(_key(model)):
            problems.append(f"cluster_expected names {model!r}. Use a PCI id, or one of {', '.join(models)}.")
        if not isinstance(entry, dict):
            problems.append(f"cluster_expected.{model} must be a mapping, such as {{devices: 8}}, not {entry!r}.")
            continue
        for name, value in entry.items():
            if name not in FIELDS:
                problems.append(f"cluster_expected.{model} has {name!r}; the fields are {', '.join(FIELDS)}.")
            elif _number(value) is None:
                problems.append(f"cluster_expected.{model}.{name} must be a number with no unit, not {value!r}.")
    return problems


def of(node: Node) -> dict[str, float]:
    model = node.models(node.vendor)[0].name if node.vendor else NO_ACCELERATOR
    entries = {_key(name): entry for name, entry in node.settings["cluster_expected"].items()}
    return {name: float(value) for name, value in entries.get(_key(model), {}).items()}


def unmeasured(node: Node, suites: list[str], measured: set[tuple[str, str, str]]) -> list[Finding]:
    """`measured` holds the suite, scope and node of every result. A figure that nothing measured is not met."""
    severity: Severity = "unknown" if node.settings["cluster_acceptance"] else "warning"
    fix = "Read its other findings for the reason, or take that figure out of cluster_expected."
    return [
        Finding("expected", severity, f"Your figure {name} was not measured on it.", fix)
        for name, (suite, scope) in MEASURED_BY.items()
        if of(node).get(name) and suite in suites and (suite, scope, node.name) not in measured
    ]


def shortfalls(node: Node, rates: list[float]) -> list[Finding]:
    """`rates` are those of its active ports."""
    wanted, messages = of(node), []
    if len(node.accelerators()) < wanted.get("devices", 0):
        messages.append(f"It has {len(node.accelerators())} accelerators, and you expect {wanted['devices']:g}.")
    rate = wanted.get("rate_gbps", 0)
    count, fast = wanted.get("adapters", max(len(rates), 1) if rate else 0), sum(found >= rate for found in rates)
    if fast < count:
        speed = f" at {rate:g} Gb/s or more" if rate else ""
        messages.append(f"It has {fast} active ports{speed}, and you expect {count:g}.")
    fix = "Find the missing card or link in the report's inventory, or correct cluster_expected."
    return [Finding("expected", "critical", message, fix) for message in messages]
