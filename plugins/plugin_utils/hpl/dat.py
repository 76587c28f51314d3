"""HPL.dat, which HPL reads by line position: written for a plan, or read from the user's file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.sizing import MOST_N, Plan

LINES, MOST_VALUES, LARGEST_FILE = 31, 20, 1 << 16
THRESHOLD = 16.0
# Every flavour accepts these. rocHPL accepts no other depth, swap, u or equilibration.
VALUES = {
    "pmap": 0,
    "pfact": 2,
    "nbmin": 4,
    "ndiv": 2,
    "rfact": 1,
    "bcast": 1,
    "depth": 1,
    "swap": 1,
    "swap_threshold": 64,
    "l1": 0,
    "u": 0,
    "equilibration": 0,
    "alignment": 8,
}
# Results go to standard output, where no earlier run's can be, and the residual is always checked.
FIXED = {4: "6            device out (6=stdout)", 13: f"{THRESHOLD:<12} threshold"}
COUNTED = ("n", "nb", "p", "pfact", "nbmin", "ndiv", "rfact", "bcast", "depth")  # a line before each gives the count
ORDER = ("n", "nb", "pmap", "p", "q", "threshold", *list(VALUES)[1:])


@dataclass(frozen=True)
class Dat:
    text: str
    plans: tuple[Plan, ...]
    variants: int = 1  # how often each plan is run, with other algorithms

    @property
    def ranks(self) -> int:
        return max(plan.p * plan.q for plan in self.plans)


def write(plan: Plan, values: Mapping[str, int]) -> Dat:
    chosen = {**VALUES, **values, "n": plan.n, "nb": plan.nb, "p": plan.p, "q": plan.q, "threshold": THRESHOLD}
    lines = ["HPLinpack benchmark input file", "Written by accelops.cluster", "HPL.out      output file name", FIXED[4]]
    for name in ORDER:
        if name in COUNTED:
            lines.append(f"1            count of {'grids' if name == 'p' else name.upper()}")
        lines.append(f"{chosen[name]:<12} {name.upper()}")
    return Dat("\n".join(lines) + "\n", (plan,))


def load(path: str) -> Dat:
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig", errors="replace") as stream:
            return read(stream.read(LARGEST_FILE + 1))
    except OSError as error:
        raise Refusal(f"benchmark_hpl_dat ({path}) cannot be read on the controller: {error.strerror}.") from error
    except Refusal as refusal:
        raise Refusal(f"benchmark_hpl_dat ({path}) is no HPL.dat: {refusal}.") from refusal


def read(text: str) -> Dat:
    if len(text) > LARGEST_FILE:
        raise Refusal(f"it has over {LARGEST_FILE} characters")
    lines = [" ".join(line.split()) for line in text.rstrip().split("\n")]
    # A pasted file often gains an empty first line, but the two title lines may be empty too.
    while len(lines) > LINES and not lines[0] and not re.match(r"[0-9]", lines[3]):
        del lines[0]
    if len(lines) < LINES:
        raise Refusal(f"it has {len(lines)} lines, and HPL reads {LINES}")

    def numbers(line: int, count: int = 1, least: int = 1, most: int = MOST_N) -> list[int]:
        words = lines[line - 1].split()[:count]
        found = [int(word) for word in words if re.fullmatch(r"[0-9]{1,10}", word) and least <= int(word) <= most]
        if len(found) < count:
            wanted = "a number" if count == 1 else f"{count} numbers"
            raise Refusal(f"line {line} must begin with {wanted} from {least} to {most}, not {lines[line - 1][:60]!r}")
        return found

    def listed(line: int, count_line: int, least: int = 1) -> list[int]:
        return numbers(line, numbers(count_line, most=MOST_VALUES)[0], least)

    grids = list(zip(listed(11, 10), listed(12, 10), strict=True))
    plans = tuple(Plan(n, nb, p, q) for (p, q), n, nb in product(grids, listed(6, 5), listed(8, 7)))
    variants = 1
    for line in range(15, 26, 2):
        variants *= len(listed(line, line - 1, least=0))
    for line in (9, *range(26, LINES + 1)):
        numbers(line, least=0)
    # HPL reads at most 254 characters of a line, and would take the rest for the next one.
    kept = [FIXED.get(number, line[:250]) for number, line in enumerate(lines[:LINES], start=1)]
    return Dat("\n".join(kept).encode("ascii", "replace").decode() + "\n", plans, variants)
