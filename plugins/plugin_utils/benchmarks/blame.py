"""Puts a failed run into words, joined with what the health check saw on the node."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.search import State
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.verdicts import Judge, Reading, Sample
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding, Severity

if TYPE_CHECKING:
    from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.trials import Trial

SCOPES = {"node": "on each node", "pair": "in pairs", "all": "across nodes"}
# Health checks whose findings can explain a bad figure.
LOCAL_CAUSES = {"pcie_width", "ecc", "device_state", "throttling", "temperature", "device_links", "fabric_manager"}
LOCAL_CAUSES |= {"kernel_log", "iommu", "acs", "governor", "odd_power_limit", "odd_driver", "odd_memory"}
CAUSES = LOCAL_CAUSES | {"port_rate", "port_errors", "gpudirect_rdma", "memlock", "odd_firmware"}
PATH_FIX = "Check the cables and switches between these nodes, with `ibdiagnet` or the switches' error counters."


def finding(group: Group, trial: Trial, judge: Judge, name: str, sample: Sample, state: State = "bad") -> Finding:
    failed = _failed(judge, sample)
    partner = next((other for other in sample.nodes if other != name), None)
    words = _evidence(trial, judge, failed, name)
    if partner is None:
        message = f"{trial.title} on this node alone: {words}"
    elif state == "bad":
        message = f"{trial.title} with {partner}, which passes with another node: {words}"
    elif state == "path":
        message = f"{trial.title} with {partner} failed twice, though each passes with another node: {words}"
    else:
        message = (
            f"{trial.title} with {partner}: {words} "
            f"With no good node to try them against, the evidence cannot tell {name} and {partner} apart."
        )
    # What a good partner has too is not the cause.
    harmless = group.health.get(partner, []) if partner and state == "bad" else []
    health = [one for one in group.health.get(name, []) if one not in harmless]
    causes = _causes(health, CAUSES if partner else LOCAL_CAUSES, _adapters(failed, name))
    if causes:
        message += f" Likely cause: {' '.join(cause.message for cause in causes)}"
    fix = causes[0].fix if causes and causes[0].fix else PATH_FIX if state == "path" else trial.fix
    return Finding(trial.suite, "critical", message, fix)


def unrepeated(trial: Trial, judge: Judge, sample: Sample) -> Finding:
    """A pair failed, and both its nodes passed afterwards. That forgives a low figure, and nothing else."""
    failed = _failed(judge, sample)
    message = f"{trial.title} between {' and '.join(sample.nodes)} failed once: {_evidence(trial, judge, failed)}"
    if any(reading.wrong for reading in failed):
        return Finding(trial.suite, "critical", message, trial.fix)
    severity: Severity = "unknown" if any(reading.problem for reading in failed) else "warning"
    return Finding(trial.suite, severity, f"{message} Both passed other runs.", "Run it again on a quiet fabric.")


def shared(trial: Trial, judge: Judge, sample: Sample) -> Finding:
    words = _evidence(trial, judge, _failed(judge, sample))
    message = f"{trial.title} across {len(sample.nodes)} nodes: {words} No one node is singled out."
    return Finding(trial.suite, "critical", message, f"Read the run's log in the report. {PATH_FIX}")


def untested(trial: Trial, unstarted: Run | None) -> Finding:
    if unstarted:
        message = f"{trial.title} in pairs could not run. {unstarted.problem}"
        return Finding(trial.suite, "unknown", message, unstarted.fix)
    message = f"{trial.title} in pairs found no good partner for it."
    return Finding(trial.suite, "unknown", message, "Mend the other nodes, then run the benchmarks again.")


def _failed(judge: Judge, sample: Sample) -> list[Reading]:
    return [reading for reading in sample.readings if judge.verdict(reading) == "fail"]


def _adapters(failed: list[Reading], name: str) -> list[str]:
    """By this node's names for them."""
    return [one.figures.get("adapters", {}).get(name, one.adapter) for one in failed if one.adapter]


def _evidence(trial: Trial, judge: Judge, failed: list[Reading], name: str = "") -> str:
    """Names every adapter that failed, and gives the worst one's figures."""
    worst = min(failed, key=lambda reading: 0 if reading.problem else reading.value or 0)
    adapters = ", ".join(_adapters(failed, name))
    mark = judge.mark(worst)
    if worst.problem or mark is None:
        return f"{adapters} failed. {worst.problem}" if adapters else str(worst.problem)
    subject = f"{adapters} reached as little as " if len(failed) > 1 else f"{adapters} reached " if adapters else ""
    return f"{subject}{worst.value:.4g} {trial.unit}, below {mark.value:.4g}, which is {mark.basis}."


def _causes(health: list[Finding], checks: set[str], adapters: list[str]) -> list[Finding]:
    """Where adapters failed, only a finding that names one of them counts."""
    found = [one for one in health if one.severity in ("warning", "critical") and one.check in checks]
    if names := {adapter.partition(":")[0] for adapter in adapters}:
        found = [one for one in found if one.check == "memlock" or names.intersection(re.findall(r"\w+", one.message))]
    return sorted(found, key=lambda one: one.severity != "critical")[:2]
