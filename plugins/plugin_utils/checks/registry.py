"""How a health check is declared."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import Peers
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

Notes = Iterator[tuple[Severity, str, str]]  # with the evidence and the fix


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    applies: Callable[[Node], object]
    examine: Callable[[Node, Peers], Notes]


def check(title: str, applies: Callable[[Node], object] = bool) -> Callable[[Callable[[Node, Peers], Notes]], Check]:
    """The function's name is the check's, which users' waivers and stored results depend on."""
    return lambda examine: Check(examine.__name__, title, applies, examine)


def listed(names: Sequence[object], most: int = 8) -> str:
    shown = [str(name) for name in names[:most]] + ([f"{len(names) - most} more"] if len(names) > most else [])
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
