"""N, NB, P and Q for some ranks with some memory each."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.flavours import Flavour

MIB = 1 << 20
QUICK_SECONDS = 180
MOST_RANKS, MOST_MIB, MOST_N = 10_000_000, 1 << 30, 2**31 - 1


@dataclass(frozen=True)
class Plan:
    n: int
    nb: int
    p: int
    q: int

    @property
    def operations(self) -> float:
        return 2 / 3 * self.n**3 + 3 / 2 * self.n**2

    def rank_mib(self, panels: int = 1) -> float:
        """The fullest rank's blocks, and its buffers for that many panels. Blocks are dealt whole, so ranks differ."""
        rows, columns = (min(self.n, math.ceil(self.n / (self.nb * ranks)) * self.nb) for ranks in (self.p, self.q))
        return 8 * (rows * (columns + 1) + panels * self.nb * (rows + columns)) / MIB


@dataclass(frozen=True)
class Wishes:
    """The user's own values."""

    n: int | None = None
    nb: int | None = None
    p: int | None = None
    q: int | None = None
    fill: float | None = None

    def problems(self, prefix: str = "") -> list[str]:
        problems = [
            f"{prefix}{name} must be from 1 to {MOST_N}, not {value}."
            for name, value in (("n", self.n), ("nb", self.nb), ("p", self.p), ("q", self.q))
            if value is not None and not 1 <= value <= MOST_N
        ]
        if self.fill is not None and not 0 < self.fill < 1:
            problems.append(f"{prefix}fill must be a share of the memory, such as 0.9, not {self.fill:g}.")
        return problems


def grid(ranks: int, p: int | None = None, q: int | None = None) -> tuple[int, int]:
    """As square as the count allows, with P no more than Q."""
    rows = p or (ranks // q if q else next(one for one in range(math.isqrt(ranks), 0, -1) if ranks % one == 0))
    columns = q or ranks // rows
    if rows * columns != ranks:
        given = " and ".join(f"{name}={value}" for name, value in (("P", p), ("Q", q)) if value)
        raise Refusal(f"No grid with {given} has {ranks} ranks. P times Q must be the number of ranks.")
    return rows, columns


def refuse_misfit(plan: Plan, flavour: Flavour, memory_mib: float) -> None:
    if plan.rank_mib() > memory_mib:
        raise Refusal(
            f"N={plan.n} with NB={plan.nb} on a {plan.p}x{plan.q} grid needs {plan.rank_mib():.0f} MiB a rank, and a "
            f"rank has {memory_mib:.0f} MiB of {'host' if flavour.in_host_memory else 'device'} memory. Lower N."
        )
    if plan.nb % flavour.nb_step:
        raise Refusal(f"{flavour.name} needs an NB that is a multiple of {flavour.nb_step}, not {plan.nb}.")


def plan(
    flavour: Flavour,
    memory_mib: float,
    ranks: int,
    wishes: Wishes,
    model: str | None = None,
    quick_gflops: float | None = None,
) -> Plan:
    """`memory_mib` is one rank's. With `quick_gflops`, a rank's speed, the run is kept to a few minutes."""
    p, q = grid(ranks, wishes.p, wishes.q)
    usual = wishes.nb or flavour.nb_by_model.get(model or "", flavour.nb)
    if wishes.n:
        chosen = Plan(wishes.n, usual, p, q)
    else:
        share = (wishes.fill or flavour.fill) * memory_mib
        aim = math.sqrt(share * ranks * MIB / 8)
        if quick_gflops and not wishes.fill:
            short = (1.5 * QUICK_SECONDS * quick_gflops * 1e9 * ranks) ** (1 / 3)
            aim = min(aim, short, math.sqrt((flavour.quick_mib or share) * ranks * MIB / 8))
        room = memory_mib - min(flavour.reserve_mib, memory_mib / 8)
        # Narrower blocks are slower, but waste less of a small memory or of a long, thin grid.
        widths = [usual] if wishes.nb else [usual >> halvings for halvings in range(usual.bit_length())]
        plans = [_largest(aim, room, nb, p, q) for nb in widths if wishes.nb or nb % flavour.nb_step == 0]
        best = max(one.n for one in plans)
        chosen = next(one for one in plans if one.n >= 0.975 * best)
        if not chosen.n:
            raise Refusal(f"{memory_mib:g} MiB a rank is too little for a matrix with NB={plans[-1].nb}.")
    refuse_misfit(chosen, flavour, memory_mib)
    return chosen


def _largest(aim: float, room_mib: float, nb: int, p: int, q: int) -> Plan:
    """Look-ahead keeps two panels."""
    orders = range(nb, int(min(aim, MOST_N)) + 1, nb)
    return Plan(nb * bisect_right(orders, room_mib, key=lambda n: Plan(n, nb, p, q).rank_mib(panels=2)), nb, p, q)
