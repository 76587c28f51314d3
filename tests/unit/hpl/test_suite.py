import re
from itertools import count

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import hpl
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import dat, nvidia, programs
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.sizing import Plan
from tests.unit import factory

ARCHIVE, CUDA = nvidia.LAUNCHERS["archive"], "/usr/local/cuda/lib64/libcusolver.so.11"
RESIDUAL = "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= {}\n"
PASSED = RESIDUAL.format("0.002 ...... PASSED")


def group(*paths, size=2, model="H100", **variables):
    nodes = [factory.node(f"n{number}", model, roles=["benchmark"], **variables) for number in range(1, size + 1)]
    for node in nodes:
        cards = zip(count(), node.accelerators())
        device = {"name": model, "memory_total_mib": 81559, "mig_mode": False}
        if node.vendor:
            node.facts[node.vendor.key] = {"devices": [device | {"index": i, "bus_id": c["bus_id"]} for i, c in cards]}
        for path in paths:
            factory.put_file(node, path)
    return Group(nodes)


def row(plan):
    return f"WC0 {plan.n} {plan.nb} {plan.p} {plan.q} 50.0 {40_000 * plan.p * plan.q}\n"


def sound(job):
    if "HPL.dat" not in job.files:
        return "".join(f"GPU {i} at 0000:1{i}:00.0\n{row(Plan(98304, 2048, 1, 1))}{PASSED}" for i in range(8))
    return "".join(row(plan) + PASSED for plan in plans(job))


def plans(job):
    return dat.read(job.files["HPL.dat"]).plans


def play(nodes, log=sound):
    """Every job exits with 0. Returns the jobs."""
    steps, jobs, runs = hpl.run(nodes), [], None
    while True:
        try:
            latest = steps.send(runs)
        except StopIteration:
            return jobs
        jobs += latest
        runs = [Run(job, "exited", text=log(job)) for job in latest]


def said(nodes, name="n1"):
    return " ".join(f"{finding.severity}: {finding.message}" for finding in nodes.findings[name])


def own_dat(tmp_path, plan):
    (tmp_path / "HPL.dat").write_text(dat.write(plan, {"bcast": 3}).text)
    return {"benchmark_hpl_dat": str(tmp_path / "HPL.dat")}


def test_each_node_then_all_with_total_per_device_and_efficiency():
    nodes = group(ARCHIVE)
    jobs = play(nodes)
    assert [(job.nodes, job.ranks_per_node) for job in jobs] == [(("n1",), 8), (("n2",), 8), (("n1", "n2"), 8)]
    last = nodes.results[-1]
    assert (last["value"], last["per_device"], last["efficiency"], last["p"]) == (640_000, 40_000, 0.598, 4)
    assert jobs[-1].environment["HPL_USE_NVSHMEM"] == "0"
    assert not nodes.failed


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text.replace("0.002 ...... PASSED", "3e7 ...... FAILED"), "solution is wrong"),
        (lambda text: text.replace("0.002", "900"), "solution is wrong"),
        (lambda text: text.replace("0.002", "nan"), "solution is wrong"),
        (lambda text: text.replace(PASSED, ""), "without a residual check"),
        (lambda text: "", "without a result"),
        (lambda text: row(Plan(1000, 80, 2, 4)) + PASSED, "no result for N="),
        (lambda text: text.replace(" 2 4 ", " 1 1 "), "no result for N="),
    ],
)
def test_only_a_passed_residual_of_the_problem_asked_passes(spoil, words):
    nodes = group(ARCHIVE, size=3)
    jobs = play(nodes, lambda job: spoil(sound(job)) if job.nodes == ("n2",) else sound(job))
    assert nodes.failed == {"n2"}
    assert words in said(nodes, "n2")
    assert jobs[-1].nodes == ("n1", "n3")
    assert plans(jobs[-1])[0].q == 4


def test_without_an_archive_the_per_gpu_linpack_runs_on_each_node():
    nodes = group(CUDA)
    jobs = play(nodes)
    assert [(job.nodes, job.mpi) for job in jobs] == [(("n1",), False), (("n2",), False)]
    assert "--seconds" in jobs[0].argv
    assert "--corrupt" not in jobs[0].argv
    result = nodes.results[0]
    assert "not an official HPL" in result["title"]
    assert (result["value"], result["verdict"], len(result["devices"])) == (320_000, "pass", 8)


def test_cpu_nodes_get_a_rank_a_core_sized_from_host_memory():
    quick, full = (play(group(programs.HPCC, model=None, benchmark_hpl_profile=one))[-1] for one in ("quick", "full"))
    assert full.ranks_per_node == 32
    assert 0.8 < 8 * plans(full)[0].n ** 2 / (2 * 500_000 * 2**20) < 0.86
    assert plans(quick)[0].n < 25_000


def test_fermi_is_sized_from_host_memory():
    job = play(group(nvidia.LAUNCHERS["fermi"], size=1, benchmark_hpl_profile="full"))[0]
    assert 0.8 < 8 * plans(job)[0].n ** 2 / (500_000 * 2**20) < 0.86


def test_the_users_file_goes_to_the_run_whose_ranks_it_fits(tmp_path):
    one, both = Plan(50_000, 512, 4, 2), Plan(50_000, 512, 8, 2)
    assert [plans(job) for job in play(group(ARCHIVE, **own_dat(tmp_path, one)))] == [(one,), (one,)]
    jobs = play(group(ARCHIVE, **own_dat(tmp_path, both)))
    assert [plans(job)[0] for job in jobs] == [Plan(50_000, 1024, 2, 4)] * 2 + [both]


def test_an_n_for_all_nodes_does_not_overfill_one():
    assert [plans(job)[0].n for job in play(group(ARCHIVE, benchmark_hpl_n=380_000))] == [270_336, 270_336, 380_000]


@pytest.mark.parametrize(
    ("plan", "words"), [(Plan(500_000, 1024, 4, 4), "Lower N"), (Plan(1000, 64, 3, 3), "must be 8 .* or 16")]
)
def test_a_file_that_does_not_fit_is_refused_before_any_launch(plan, words, tmp_path):
    nodes = group(ARCHIVE, **own_dat(tmp_path, plan))
    assert play(nodes) == []
    assert re.match(f"unknown: .*{words}", said(nodes))


@pytest.mark.parametrize(
    ("paths", "variables", "words"),
    [
        ([CUDA], {"benchmark_hpl_n": 120_000}, "Lower N"),
        ([CUDA], {"cuda_hpl_flavour": "fermi"}, "is not installed"),
        ([ARCHIVE], {"cuda_hpl_flavour": "fermi"}, "is not installed"),
        ([ARCHIVE], {"benchmark_hpl_corrupt": True}, "cusolver alone"),
        ([], {}, "no CUDA toolkit"),
        ([], {"model": None}, "hpcc is not installed"),
        ([], {"benchmark_hpl_binary": "/opt/xhpl"}, "not on the node"),
    ],
)
def test_what_cannot_run_leaves_the_node_incomplete(paths, variables, words):
    nodes = group(*paths, **variables)
    assert play(nodes) == []
    assert said(nodes).startswith("unknown: ")
    assert words in said(nodes)


def test_a_vendor_without_a_linpack_is_reported_as_untested_unless_the_user_brings_one():
    nodes = group(model="S4000")
    assert play(nodes) == []
    assert "Compute was not tested" in said(nodes)
    own = group("/opt/xhpl", model="S4000", benchmark_hpl_binary="/opt/xhpl", benchmark_hpl_arguments="-x 'a b'")
    assert play(own)[-1].argv == ("/opt/xhpl", "-x", "a b")


def test_an_image_runs_on_each_node_as_root():
    nodes = group(nvidia.LAUNCHERS["image"])
    assert [(job.as_root, job.mpi, job.argv[1]) for job in play(nodes)] == [(True, False, "8")] * 2
    assert "did not run across nodes" in said(nodes)


def test_the_users_figure_is_a_floor_for_each_node():
    nodes = group(ARCHIVE, cluster_expected={"H100": {"hpl_gflops": 400_000}})
    play(nodes)
    assert nodes.failed == {"n1", "n2"}


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"benchmark_hpl_fill": 90}, "such as 0.9"),
        ({"benchmark_hpl_n": 0}, "benchmark_hpl_n must be"),
        ({"benchmark_hpl_values": {"threshold": 99}}, "the names are"),
        ({"benchmark_hpl_values": {"bcast": "ring"}}, "whole number"),
        ({"benchmark_hpl_binary": "xhpl"}, "full path"),
        ({"benchmark_hpl_dat": "/nonexistent/HPL.dat"}, "cannot be read"),
    ],
)
def test_bad_variables_are_named(variables, words):
    assert words in " ".join(hpl.check(factory.node(**variables).settings))
