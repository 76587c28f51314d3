"""The two tests that a figure must pass: its floor, and its peers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal

Verdict = Literal["pass", "fail", "unjudged"]
PEER_SHARE = 0.95
NEAR = 0.015  # a figure this close to its mark is measured again


@dataclass(frozen=True)
class Floor:
    value: float
    basis: str  # such as "your own figure"


@dataclass(frozen=True)
class Reading:
    """One figure from a run. A problem, such as wrong data, fails it at any speed."""

    value: float | None = None
    problem: str | None = None  # a sentence
    floor: Floor | None = None
    adapter: str | None = None  # readings are compared with those of the same adapter
    curve: list[dict[str, float]] | None = None
    figures: dict[str, Any] = field(default_factory=dict)  # further fields of its result, such as efficiency
    wrong: bool = False  # the problem is wrong data
    unread: bool = False  # the run passed its own check, in a layout from which no figure can be taken


@dataclass(frozen=True)
class Sample:
    nodes: tuple[str, ...]
    readings: list[Reading]
    round: int = 1


def peer_figure(values: list[float]) -> float:
    """What the best alike results reach. The plain median sinks with the bad nodes, and the maximum is noise."""
    top = sorted(values)[math.ceil(0.9 * len(values)) - 1]
    return median(value for value in values if abs(value - top) <= 0.05 * top)


class Judge:
    def __init__(self, samples: Iterable[Sample], peers: bool = True) -> None:
        values, sources = defaultdict(list), defaultdict(set)
        for sample in samples:
            for reading in sample.readings:
                if peers and reading.value and not reading.problem:
                    values[reading.adapter].append(reading.value)
                    sources[reading.adapter].add(frozenset(sample.nodes))
        self._peers = {key: peer_figure(found) for key, found in values.items() if len(sources[key]) > 1}

    def mark(self, reading: Reading) -> Floor | None:
        """The higher of the two tests, with words for both."""
        floor, peers = reading.floor, self._peers.get(reading.adapter)
        if peers is None:
            return floor
        cut, words = PEER_SHARE * peers, f"{PEER_SHARE:.0%} of the best alike results ({peers:.4g})"
        if floor is None:
            return Floor(cut, words if self._below(reading, cut) else "consistent, no reference")
        if floor.value >= cut:
            return Floor(floor.value, f"{floor.basis}, and peers")
        return Floor(cut, f"{words}, and {floor.basis} ({floor.value:.4g})")

    @staticmethod
    def _below(reading: Reading, mark: float) -> bool:
        return bool(reading.problem) or (reading.value or 0) < mark

    def verdict(self, reading: Reading) -> Verdict:
        mark = self.mark(reading)
        if reading.unread and not reading.problem:
            return "unjudged"
        if reading.problem or not reading.value or (mark and self._below(reading, mark.value)):
            return "fail"
        return "pass" if mark else "unjudged"

    def score(self, sample: Sample) -> float:
        """The worst reading over its mark: 1 just passes, and a sound run with no mark is infinite."""
        return min(map(self._ratio, sample.readings))

    def _ratio(self, reading: Reading) -> float:
        if reading.problem or not reading.value:
            return math.inf if reading.unread and not reading.problem else 0
        mark = self.mark(reading)
        return reading.value / mark.value if mark else math.inf


def is_near(score: float) -> bool:
    return abs(score - 1) < NEAR
