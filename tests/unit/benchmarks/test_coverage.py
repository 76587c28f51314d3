"""No node passes because a test did not reach it, and none fails for how it was built."""

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import rails, suites
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from tests.unit.benchmarks import rig


def test_a_node_that_is_slow_only_in_receiving_is_named():
    for slow in ("gpu1", "gpu2"):
        assert rig.severities(rig.World(receiving={slow: 0.7}).play(rig.group(6), "fabric")) == {slow: "critical"}


def test_a_lone_drained_node_and_nodes_without_rails_are_not_passed():
    nodes = [rig.in_slurm(rig.node(f"gpu{n}"), state="IDLE+DRAIN" if n == 3 else "IDLE") for n in (1, 2, 3)]
    assert list(suites.strays(suites.split(nodes))) == ["gpu3"]
    nodes = [rig.node(f"gpu{n}", adapters=4 if n < 4 else 0) for n in range(1, 6)]
    assert list(suites.strays(suites.split(nodes))) == ["gpu4", "gpu5"]


def test_roce_ports_must_be_named_or_disowned():
    def outcome(**variables):
        group = rig.group(2, adapters=0, **variables)
        for node in group.members:
            node.facts["ib"]["ports"] = [rig.port(0, infiniband=False)]
        return rig.severities(rig.World().play(group, "fabric"))

    assert outcome() == {"gpu1": "unknown", "gpu2": "unknown"}
    assert outcome(benchmark_adapters=["none"]) == outcome(benchmark_adapters=["mlx5_0"]) == {}


def test_an_expected_figure_that_nothing_measured_is_not_met():
    group = rig.group(1, cluster_acceptance=True, cluster_expected={"A800": {"fabric_gbps": 185}})
    assert rig.severities(rig.World().play(group, "fabric")) == {"gpu1": "unknown"}


def test_a_hang_that_does_not_repeat_is_no_pass():
    world = rig.World()

    def once(job):
        return Run(job, "hung", "It hung.", log="log") if len(world.rounds) == 1 and "gpu1" in job.nodes else None

    assert rig.severities(world.play(rig.group(6), "fabric", answer=once)) == {"gpu1": "unknown", "gpu2": "unknown"}


def test_a_slower_slot_lowers_the_floor():
    group = rig.group(2, adapters=1)
    for node in group.members:
        card = node.platform["adapters"][0]
        card |= {"bridges": ["port"], "pcie_width_max": 16, "pcie_speed_max_gts": 16}
        node.platform["bridges"]["port"] = {"pcie_width_max": 16, "pcie_speed_max_gts": 8}
        node.facts["ib"]["ports"][0]["bus_id"] = card["bus_id"]
    assert rig.severities(rig.World(link=102).play(group, "fabric")) == {}


def test_other_adapters_make_another_group_and_storage_stays_out_of_collectives():
    nodes = [rig.node(f"gpu{n}", count=2, adapters=3) for n in range(1, 5)]
    for node in nodes[2:]:
        node.facts["ib"]["ports"] = [rig.port(n, 400, adapter_type="MT4129") for n in range(3)]
    assert [len(group) for group in suites.split(nodes)] == [2, 2]
    nodes[0].facts["ib"]["ports"][1]["sm_guid"] = "0x2"
    assert rails.for_collectives(nodes[:2], devices=2) == [0, 2]
    assert rails.for_collectives(nodes[:2], devices=3) == [0, 1, 2]
