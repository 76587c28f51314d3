"""What alike nodes have, tallied once for the whole cluster."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node, natural

Reading = Callable[[Node], Mapping[Any, Any]]  # a node's values, by subject; None is not tallied
Grouping = Callable[[Node], Hashable]


def same_hardware(node: Node) -> Hashable:
    platform = node.platform
    return frozenset(card["device_id"] for card in platform["accelerators"]), platform["system"]["product"]


def same_system(node: Node) -> Hashable:
    return same_hardware(node), node.kind


def anywhere(node: Node) -> Hashable:
    return None


@dataclass
class Tally:
    counts: Counter[Any] = field(default_factory=Counter)

    @cached_property
    def total(self) -> int:
        return self.counts.total()

    @cached_property
    def usual(self) -> Any:
        """The commonest value. In a tie it is the highest, since faults and neglect both leave a node with less."""
        return max(self.counts, key=lambda value: (self.counts[value], natural(str(value))), default=None)

    @cached_property
    def highest(self) -> Any:
        return max(self.counts, default=None)

    def having(self, value: Any) -> str:
        return "1 alike node has" if self.counts[value] == 1 else f"{self.counts[value]} alike nodes have"

    def is_rare(self, value: Any) -> bool:
        return 3 * self.counts[value] <= self.counts[self.usual]


class Peers:
    def __init__(self, nodes: list[Node], partial: bool) -> None:
        self.nodes = nodes
        self.partial = partial  # --limit left members out
        self._groups: dict[Grouping, dict[str, Hashable]] = {}
        self._tallies: dict[tuple[Reading, Grouping], dict[Hashable, Tally]] = {}

    def tally(self, node: Node, reading: Reading, subject: Hashable, grouping: Grouping = same_hardware) -> Tally:
        """The values of one subject in the node's group, its own included."""
        if grouping not in self._groups:
            self._groups[grouping] = {peer.name: grouping(peer) for peer in self.nodes}
        groups = self._groups[grouping]
        if (reading, grouping) not in self._tallies:
            tallies = self._tallies[reading, grouping] = defaultdict(Tally)
            for peer in self.nodes:
                for key, value in reading(peer).items():
                    if value is not None:
                        tallies[groups[peer.name], key].counts[value] += 1
        return self._tallies[reading, grouping][groups[node.name], subject]
