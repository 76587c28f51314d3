"""Whole runs through the store, with this test in the place of the nodes."""

from dataclasses import asdict

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.launch.folder import STARTED
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.session import Session, busy_finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import load_nodes, record
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import benchmark
from ansible_collections.accelops.cluster.plugins.plugin_utils.store import Store
from tests.unit.benchmarks.rig import collective_log, node


def play(store, nodes, turns_busy=None):
    """Returns each node's status and worst findings, and the results."""
    for one in nodes:
        store.put("survey", one.name, asdict(one))
    names = {one.name for one in nodes}
    Session(store).select("collective")
    while True:
        (session := Session(store)).reach("prepare", names)
        if not session.state["more"]:
            break
        busy = (turns_busy or {}).get(session.state["round"])
        if busy:
            session.lose(busy, "skipped", busy_finding(["python (pid 7)"]))
        session.reach("start", names)
        for duty in filter(None, map(session.duty, names)):
            if duty.order and busy not in duty.nodes:
                ranks = duty.order["ranks"] // len(duty.nodes)
                text = "".join(f"{STARTED}{name}\n" * ranks for name in duty.nodes) + collective_log(duty.nodes, 8, 95)
                session.end(duty.job, {"end": "exited", "code": 0, "text": text})
    found = {one.name: (one.status, *(finding.severity for finding in one.findings)) for one in load_nodes(store)}
    return found, list(store.all("benchmark").values())


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def test_failed_busy_and_service_nodes_are_left_out(store):
    nodes = [node(f"gpu{number}") for number in range(1, 6)]
    nodes[2].platform["busy"] = ["Slurm job 4"]
    nodes[3].groups = ["nfs_server"]
    record(store, "gpu5", "unreachable", [])
    found, results = play(store, nodes)
    assert [found[f"gpu{number}"] for number in (1, 3, 4)] == [("ok",), ("skipped", "warning"), ("ok",)]
    assert [result["nodes"] for result in results] == [["gpu1"], ["gpu2"], ["gpu1", "gpu2"]]
    assert results[-1]["log"].startswith(str(store.root))
    assert set(results[-1]["files"]) == {"launch.sh", "rank.sh", "hosts"}


@pytest.mark.parametrize("when", [1, 2, 3])
def test_a_node_that_turns_busy_does_not_stop_the_rest(store, when):
    found, results = play(store, [node(f"gpu{number}") for number in range(1, 5)], {when: "gpu2"})
    assert found == {"gpu1": ("ok",), "gpu2": ("skipped", "warning"), "gpu3": ("ok",), "gpu4": ("ok",)}
    assert (results[-1]["nodes"], results[-1]["verdict"]) == (["gpu1", "gpu3", "gpu4"], "pass")


@pytest.mark.parametrize("wanted", [{"devices": 9}, {"adapters": 5}, {"rate_gbps": 400}])
def test_a_node_below_the_users_counts_fails(store, wanted):
    met = {"devices": 8, "adapters": 4, "rate_gbps": 200}
    found, _ = play(
        store, [node("gpu1", cluster_expected={"A800": met}), node("gpu2", cluster_expected={"A800": wanted})]
    )
    assert found == {"gpu1": ("ok",), "gpu2": ("ok", "critical")}


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"benchmark_max_size": "lots"}, "such as 16M"),
        ({"benchmark_max_size": "1M"}, "below benchmark_min_size"),
        ({"benchmark_timeout": 0}, "1 or more"),
        ({"benchmark_environment": {"A B": 1}}, "no variable's name"),
        ({"benchmark_environment": {"A": [1]}}, "text or a number"),
        ({"benchmark_slurm_partition": "a\nrm x"}, "one word"),
        ({"benchmark_slurm_options": ["qos=high"]}, "--qos=high"),
        ({"benchmark_fabric_arguments": "-x '3"}, "cannot be split"),
        ({"benchmark_work_dir": "tmp"}, "absolute"),
        ({"cluster_expected": {"A8000": {}}}, "one of none"),
        ({"cluster_expected": {"A800": 8}}, "must be a mapping"),
        ({"cluster_expected": {"A800": {"gpus": 8}}}, "the fields are"),
        ({"cluster_expected": {"MLU370-X8": {"fabric_gbps": "180 Gb/s"}}}, "no unit"),
    ],
)
def test_bad_variables_are_named(variables, said):
    (problem,) = benchmark.check(node(**variables).settings)
    assert said in problem
