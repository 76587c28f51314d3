"""The kernel's events of this boot, and the critical ones of the boot before."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import dmesg
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job, run
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree

BLANK: dict[str, Any] = {
    **asdict(dmesg.KernelLog()),
    "source": None,
    "complete": False,
    "previous_events": None,
}
JOURNAL = ["journalctl", "--dmesg", "--quiet", "--no-pager", "--output=short-monotonic", "--no-hostname"]
PREVIOUS_LINES = 50_000


def _starts_at_boot(text: str) -> bool:
    return "Linux version " in text[:20_000]


def _previous(timeout: float) -> list[dict[str, Any]] | None:
    result = run([*JOURNAL, "--boot=-1", f"--lines={PREVIOUS_LINES}"], timeout)
    if result.error or not result.stdout.strip():
        return None
    return [event for event in asdict(dmesg.parse(result.stdout))["events"] if event["severity"] == "critical"]


def probe(root: str, timeout: float) -> dict[str, Any]:
    tree = Tree(root)
    previous = Job(_previous, timeout) if tree.names("/var/log/journal") else None
    result = run(["dmesg"], timeout)
    text, source, error = result.stdout, "dmesg", result.error
    # The ring buffer has wrapped, was cleared, or is closed to us. The journal may hold what it lost.
    if not _starts_at_boot(text) and tree.exists("/run/systemd/journal"):
        journal = run([*JOURNAL, "--boot"], timeout)
        if not journal.error and journal.stdout.count("\n") > text.count("\n"):
            text, source, error = journal.stdout, "journal", None
    parsed = asdict(dmesg.parse(text))
    return {
        **parsed,
        "error": error or parsed["error"],
        "source": source,
        "complete": _starts_at_boot(text),
        "previous_events": previous.result() if previous else None,
    }
