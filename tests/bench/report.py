"""Health judging and the report at scale, on made-up nodes and figures: python tests/bench/report.py [--nodes 1024]"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

from pytest import MonkeyPatch

from ansible_collections.accelops.cluster.plugins.plugin_utils.health import examine
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import load_nodes
from ansible_collections.accelops.cluster.plugins.plugin_utils.settings import read_specs, resolve
from tests.unit.probe.machine import Machine
from tests.unit.report.runs import whole

MOST = {"s": 10, "MB of memory": 1000, "MB of page": 10}
MOST_GROWTH = 12


def prepare(folder, size):
    """Every suite on 8 rails, with the facts that the real probes give for an 8-GPU server."""
    run = whole(folder, size, rails=8)
    with MonkeyPatch.context() as monkeypatch:
        machine = Machine(folder, monkeypatch)
        machine.hgx()
        facts = machine.survey()
    settings = resolve(read_specs(), run.settings, lambda value: value)[0]
    for name in run.names:
        survey = run.store.get("survey", name)
        run.store.put("survey", name, {**survey, "settings": settings, "facts": survey["facts"] and facts})
    return run


def measure(run):
    """Processor time, so that other work on the machine counts less."""
    start = time.process_time()
    for name, health in examine(load_nodes(run.store)).items():
        run.store.put("health", name, asdict(health))
    run.publish()
    return {
        "s": time.process_time() - start,
        "MB of memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "MB of page": (run.place / "report.html").stat().st_size / 1e6,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1024)
    size = parser.parse_args().nodes
    figures = []
    for nodes in (size, 10 * size):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            figures.append(pool.submit(measure, prepare(Path(folder), nodes)).result())
        print(f"{nodes:>6} nodes:", ", ".join(f"{value:.1f} {unit}" for unit, value in figures[-1].items()), flush=True)
    growth = figures[1]["s"] / figures[0]["s"]
    print(f"Ten times the nodes take {growth:.1f} times the time (at most {MOST_GROWTH}).")
    missed = [f"over {most} {unit}" for unit, most in MOST.items() if figures[0][unit] > most]
    missed += ["the growth"] if growth > MOST_GROWTH else []
    sys.exit(f"Missed: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
