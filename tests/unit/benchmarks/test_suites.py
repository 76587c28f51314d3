import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import suites
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from tests.unit.benchmarks.rig import World, collective_log, group, in_slurm, node, port, severities, words

BOTH = ("fabric", "collective")


def test_a_healthy_group_passes_in_four_rounds_and_names_each_basis():
    world = World()
    done = world.play(group(4), *BOTH)
    assert not severities(done)
    assert [len(jobs) for jobs in world.rounds] == [2, 4, 2, 1]
    assert {result["verdict"] for result in done.results} == {"pass"}
    bases = {(result["suite"], result["scope"]): result["basis"] for result in done.results}
    assert bases["collective", "node"] == "consistent, no reference"
    assert bases["collective", "all"] == "70% of the 100 GB/s that the links carry"
    assert "published pass mark for a 200 Gb/s link" in bases["fabric", "pair"]
    assert {result["round"] for result in done.results if result["scope"] != "pair"} == {None}


@pytest.mark.parametrize("suite", BOTH)
def test_slow_nodes_fail_and_their_partners_do_not(suite):
    done = World(network={"gpu3": 0.9, "gpu8": 0.9}).play(group(8), suite)
    assert severities(done) == {"gpu3": "critical", "gpu8": "critical"}
    assert max(result["round"] or 0 for result in done.results) == 2
    assert all(len(result["nodes"]) == 6 for result in done.results if result["scope"] == "all")


def test_a_slow_rail_is_named_and_joined_with_its_cause():
    made = group(4)
    made.health["gpu3"] = [
        Finding("pcie_width", "critical", "mlx5_20 runs at PCIe x4 of x16.", "Other."),
        Finding("pcie_width", "critical", "mlx5_2 runs at PCIe x8 of x16.", "Reseat it."),
    ]
    done = World(network={("gpu3", 2): 0.5}).play(made, "fabric")
    assert severities(done) == {"gpu3": "critical"}
    assert "mlx5_2 reached 98.5 Gb/s" in words(done, "gpu3")
    assert words(done, "gpu3").endswith("Likely cause: mlx5_2 runs at PCIe x8 of x16. Reseat it.")
    assert {result["adapter"] for result in done.results if result["verdict"] == "fail"} == {"mlx5_2"}


def test_two_nodes_cannot_be_told_apart():
    done = World(network={"gpu2": 0.8}).play(group(2), "fabric")
    assert severities(done) == {"gpu1": "critical", "gpu2": "critical"}
    assert "cannot tell gpu1 and gpu2 apart" in words(done, "gpu1")


@pytest.mark.parametrize(("fault", "said"), [("wrong", "wrong data"), ("hang", "hung")])
@pytest.mark.parametrize("names", [BOTH, ("collective",)])
def test_a_broken_node_fails_alone(fault, said, names):
    done = World(**{fault: ("gpu2",)}).play(group(5), *names)
    assert severities(done) == {"gpu2": "critical"}
    assert said in words(done, "gpu2")
    assert done.results[-1]["nodes"] == ["gpu1", "gpu3", "gpu4", "gpu5"]


def test_a_floor_catches_a_uniformly_slow_cluster():
    assert len(severities(World(link=160).play(group(4), "fabric"))) == 4
    done = World(inside=400).play(group(2, model="H100", adapters=0), "collective")
    assert "below 440, which is the published pass mark for 8 x H100" in words(done, "gpu1")


@pytest.mark.parametrize("change", [{"count": 4}, {"benchmark_max_size": "1G"}])
def test_a_published_mark_holds_only_under_its_conditions(change):
    done = World(inside=300).play(group(1, model="H100", adapters=0, **change), "collective")
    assert [result["verdict"] for result in done.results] == ["unjudged"]
    assert not severities(done)


def test_the_users_figure_comes_before_the_published_one():
    made = group(1, model="H100", adapters=0, cluster_expected={"h100": {"all_reduce_gbs": "390"}})
    (result,) = World(inside=400).play(made, "collective").results
    assert (result["verdict"], result["expected"], result["basis"]) == ("pass", 390, "your own figure")


def test_one_device_is_run_without_mpi_and_checked():
    world = World()
    (result,) = world.play(group(1, count=1, adapters=0), "collective").results
    assert (world.rounds[0][0].mpi, result["verdict"], result["value"]) == (False, "unjudged", 77.5)


def test_a_node_near_the_cut_is_measured_twice():
    world = World(alone={"gpu2": 0.945})
    done = world.play(group(3), "collective")
    assert [job.nodes for job in world.rounds[1]] == [("gpu2",)]
    assert severities(done) == {"gpu2": "critical"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (collective_log(["gpu1"], 8, 95), "8 ranks on 1 hosts, not 16 on 2"),
        (collective_log(["gpu1"], 1, 95) * 16, "unrelated copies"),
        (collective_log(["gpu1", "gpu2"], 8, 95, extra="gpu1:7:7 [0] NCCL INFO Using network Socket"), "TCP"),
        ("USAGE: all_reduce_perf\n", "does not know one of its arguments"),
        (collective_log(["gpu1", "gpu2"], 8, 95).partition("# Out of")[0], "did not finish"),
        ("", "did not finish"),
    ],
)
def test_exit_code_0_is_no_evidence(text, said):
    done = World().play(group(2), "collective", answer=lambda job: job.mpi and Run(job, "exited", text=text))
    assert severities(done) == {"gpu1": "critical", "gpu2": "critical"}
    assert said in words(done, "gpu1")


def test_a_job_that_cannot_start_is_neither_pass_nor_fail():
    def refuse(job):
        return "gpu4" in job.nodes and Run(job, "unstarted", "It cannot log in.", "Allow it.")

    done = World().play(group(4), "fabric", answer=refuse)
    assert severities(done) == {"gpu4": "unknown"}
    assert "It cannot log in. Allow it." in words(done, "gpu4")


def test_a_missing_program_and_a_port_without_a_manager_are_no_pass():
    made = group(3)
    del made.members[0].state["paths"]["/opt/accelops/nccl-tests/all_reduce_perf"]
    made.members[1].facts["ib"]["ports"].append(port(4, state="Initializing"))
    assert severities(World().play(made, *BOTH)) == {"gpu1": "unknown", "gpu2": "unknown"}


def test_collectives_take_the_fastest_rails_by_exact_name():
    nodes = [node(f"gpu{number}") for number in (1, 2, 3)]
    for one in nodes:
        one.facts["ib"]["ports"] = [port(10), port(1), port(2, rate=100), port(3, infiniband=False)]
    nodes[0].facts["ib"]["ports"][1]["rate_gbps"] = 100  # a bad cable, which must still be measured
    world = World()
    world.play(Group(nodes), "collective")
    assert world.rounds[1][0].node_environment["gpu1"] == {
        "NCCL_SOCKET_IFNAME": "=eth0",
        "NCCL_IB_HCA": "=mlx5_1:1,mlx5_10:1",
        "NCCL_NET": "IB",
    }


def test_the_guides_sizes_and_other_collectives_can_be_asked_for():
    variables = {"benchmark_min_size": "512m", "benchmark_max_size": "16 GiB", "benchmark_collective_arguments": "-m 4"}
    world = World()
    done = world.play(group(2, benchmark_collectives=["alltoall", "all_reduce"], **variables), "collective")
    assert " ".join(world.rounds[1][0].argv).endswith("alltoall_perf -b 512M -e 16G -f 2 -g 1 -n 10 -w 2 -c 1 -m 4")
    assert {result["title"] for result in done.results} == {"NCCL alltoall", "NCCL all-reduce"}


def test_only_alike_nodes_are_grouped():
    nodes = [node("a1"), node("a2"), node("h3", "H100"), node("a4", count=4), node("a5", adapters=3), node("c6", None)]
    nodes += [in_slurm(node("a7")), in_slurm(node("a8"), state="IDLE+DRAIN")]
    groups = suites.split(nodes)
    assert [[one.name for one in own] for own in groups] == [["a1", "a2", "a8"], ["h3"], ["a4"], ["a5"], ["c6"], ["a7"]]
    assert list(suites.strays(groups)) == ["a5", "a7"]


def test_a_node_whose_driver_misses_a_device_is_left_out():
    made = node()
    assert suites.unfit(made) is None
    made.facts["nvidia"]["devices"].pop()
    assert "7 of its 8" in suites.unfit(made).message
    assert "slurmd does not run" in suites.unfit(node(benchmark_launcher="slurm")).message
