"""How often the pair search names exactly the bad nodes, on simulated clusters: python -m tests.bench.search"""

import argparse
import math
import random
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "collections"))

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.search import ROUNDS, Search
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.verdicts import Floor, Reading, Sample

SLOW, NOISE = 0.9, 0.01
MARK = Floor(0.875, "published")  # the loosest published mark: a node that is 10% slow passes it
EXACT, RUNS_A_NODE, LARGE = 0.99, 0.75, 64


@dataclass
class Figures:
    exact: float  # share of clusters
    rounds: int  # the most in any cluster
    third_round: float  # share of clusters
    mean_runs: float  # pair runs a node, in large clusters
    most_runs: float

    @property
    def on_target(self):
        return self.exact >= EXACT and self.rounds <= ROUNDS and self.most_runs <= RUNS_A_NODE


def examine(speeds, floor, noise):
    """Runs the search to its end. A pair is as fast as its slower node."""
    search = Search()
    while pairs := search.pairs(list(speeds)):
        figures = [min(speeds[name] for name in pair) * noise() for pair in pairs]
        runs = zip(pairs, figures, strict=True)
        search.add([Sample(pair, [Reading(figure, floor=floor)], search.round) for pair, figure in runs])
    return search


def simulate(clusters, floor, spread, seed=6):
    chance = random.Random(seed)
    exact, rounds, runs = 0, [], []
    for _ in range(clusters):
        size = round(math.exp(chance.uniform(math.log(4), math.log(1024))))
        names = [f"n{number}" for number in range(size)]
        bad = set(chance.sample(names, max(1, size // 10)))
        speeds = {name: SLOW if name in bad else chance.gauss(1, spread) for name in names}
        search = examine(speeds, floor, lambda: chance.gauss(1, NOISE))
        states = {name: search.standing(name).state for name in names}
        exact += states == {name: "bad" if name in bad else "good" for name in names}
        rounds.append(search.round)
        if size >= LARGE:
            runs.append(len(search.samples) / size)
    return Figures(exact / clusters, max(rounds), rounds.count(3) / clusters, sum(runs) / len(runs), max(runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=6)
    options = parser.parse_args()
    print(f"Pair search on {options.clusters} simulated clusters of 4 to 1,024 nodes; a tenth are 10% slow; 1% noise")
    print("healthy nodes differ  published mark  exact  most rounds  third round  runs a node from 64 (mean, most)")
    missed = False
    for spread in (0, 0.01, 0.02):
        for floor in (MARK, None):
            found = simulate(options.clusters, floor, spread, options.seed)
            verdict = "" if spread else "  on target" if found.on_target else "  MISSED"
            missed |= not spread and not found.on_target
            print(
                f"{spread:20.0%}  {'yes' if floor else 'no':>14}  {found.exact:5.1%}  {found.rounds:11}  "
                f"{found.third_round:11.1%}  {found.mean_runs:.2f}, {found.most_runs:.2f}{verdict}"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
