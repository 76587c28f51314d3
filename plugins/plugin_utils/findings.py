"""One thing learnt about a node, as results.json stores it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

# critical fails the node; unknown means that a required check could not run, and leaves the node incomplete.
Severity = Literal["info", "warning", "unknown", "critical"]


@dataclass(frozen=True)
class Finding:
    check: str  # a stable name, such as pcie_width
    severity: Severity
    message: str  # the evidence, without the node's name
    fix: str = ""
