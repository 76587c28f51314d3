"""What a results document comes to, in a few sentences and a list of things to do."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.report.document import SEVERITIES, VERDICTS
from ansible_collections.accelops.cluster.plugins.plugin_utils.report.text import bases, count, fold

WORDS = {"fail": "failed", "pass": "passed"}
MOST_BASES = 4


@dataclass
class Issue:
    """One message, and every node that has it. An issue of the whole run has no node."""

    check: str
    severity: str
    message: str
    fixes: dict[str, None] = field(default_factory=dict)
    nodes: list[str] = field(default_factory=list)

    @property
    def who(self) -> str:
        if len(self.nodes) < 3:
            return ", ".join(self.nodes) or "cluster"
        return f"{count(len(self.nodes), 'node')}, {fold(self.nodes, 8)}"

    @property
    def fix(self) -> str:
        """Advice may name its node, and then the first node's stands for the rest."""
        first = next(iter(self.fixes))
        return first if len(self.fixes) == 1 or not first else f"For {self.nodes[0]}, and likewise the others: {first}"


def issues(document: dict[str, Any]) -> dict[tuple[str, str], list[Issue]]:
    """By severity and check: the gravest first, and among those what touches the most nodes."""
    found: dict[tuple[str, str, str, bool], Issue] = {}
    owners = [(node["name"], node["findings"]) for node in document["nodes"]] + [("", document["findings"])]
    for name, findings in owners:
        for finding in findings:
            key = (finding["check"], finding["severity"], finding["message"])
            issue = found.setdefault((*key, bool(name)), Issue(*key))
            issue.fixes[finding["fix"]] = None
            if name and issue.nodes[-1:] != [name]:
                issue.nodes.append(name)
    topics: dict[tuple[str, str], list[Issue]] = {}
    for issue in sorted(found.values(), key=lambda issue: (SEVERITIES.index(issue.severity), -len(issue.nodes))):
        topics.setdefault((issue.severity, issue.check), []).append(issue)
    return topics


def by_verdict(document: dict[str, Any]) -> dict[str, list[str]]:
    return {kind: [node["name"] for node in document["nodes"] if node["verdict"] == kind] for kind in VERDICTS}


def tally(document: dict[str, Any]) -> str:
    names = by_verdict(document)
    judged = len(names["pass"]) + len(names["fail"])
    parts = ", ".join(f"{len(some):,} {WORDS.get(kind, kind)}" for kind, some in names.items() if some)
    return f"{judged:,} of {count(len(document['nodes']), 'node')} judged{': ' if parts else ''}{parts}."


def basis(document: dict[str, Any]) -> list[str]:
    """What the verdict rests on, and what it does not."""
    suites: dict[str, list[dict[str, Any]]] = {}
    for result in document["benchmarks"]:
        suites.setdefault(result["suite"], []).append(result)
    lines = []
    if brought_up := sum("bringup" in node["checks"] for node in document["nodes"]):
        lines.append(f"Bring-up: {count(brought_up, 'node')} compared with the plan.")
    health = [checks for node in document["nodes"] if (checks := set(node["checks"]) - {"bringup", *suites})]
    checked = f"{count(len(set().union(*health)), 'check')} on {count(len(health), 'node')}"
    lines.append(f"Health: {checked}." if health else "No health check ran.")
    lines += [_suite_basis(suite, results) for suite, results in suites.items()]
    if not suites:
        lines.append("No benchmark ran, so speed was not judged.")
    findings = (finding for node in document["nodes"] for finding in node["findings"])
    if waived := [one["check"] for one in findings if one["severity"] == "info" and "(Waived" in one["message"]]:
        lines.append(f"Waived: {count(len(waived), 'finding')} of {', '.join(dict.fromkeys(waived))}.")
    if document["acceptance"]:
        lines.append("Acceptance run: anything skipped, unknown or unjudged fails it.")
    return lines


def _suite_basis(suite: str, results: list[dict[str, Any]]) -> str:
    nodes = {name for result in results for name in result["nodes"]}
    verdicts = Counter(result["verdict"] for result in results)
    bad = "".join(f", {verdicts[kind]:,} {WORDS.get(kind, kind)}" for kind in ("fail", "unjudged") if verdicts[kind])
    found = bases(results)
    named = "; ".join(found[:MOST_BASES]) + ("; and others" if found[MOST_BASES:] else "")
    name = "HPL" if suite == "hpl" else suite.capitalize()
    return f"{name}: {count(len(results), 'result')} on {count(len(nodes), 'node')}{bad}. Basis: {named or 'none'}."


def limit_notice(document: dict[str, Any]) -> str:
    if not (names := document["left_out"]):
        return ""
    return (
        f"This run left out {count(len(names), 'member')} of the cluster: {fold(names, 12)}. "
        "The verdict does not cover them, and a full run without --limit is due."
    )
