import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.cncl import parse
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.cncl import PROGRAM
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from tests.unit import factory
from tests.unit.benchmarks import rig

PASSED = "# All Result Check: PASSED\n"
UNLABELLED = "1 a b c d e f g h i 40.5\n" + PASSED
LABELLED = "# count time(us) algbw (GB/s) BusBW (GB/s)\n1 2.0 3.0 4.0\n2 2.0 20.0 {}\n" + PASSED


@pytest.mark.parametrize(
    ("text", "status", "figure"),
    [
        (LABELLED.format(40.5), "passed", 40.5),
        (UNLABELLED, "passed", None),
        (LABELLED.format("40.5 7"), "passed", None),
        (LABELLED.format("nan"), "passed", None),
        (LABELLED.format(40.5).replace("algbw", "busbw"), "passed", None),
        (LABELLED.format(40.5).replace("PASSED", "FAILED"), "wrong", None),
        (LABELLED.format(40.5).removesuffix(PASSED), "incomplete", None),
    ],
)
def test_a_figure_needs_a_table_that_describes_itself(text, status, figure):
    assert (parse(text).status, parse(text).busbw_gbs) == (status, figure)


@given(st.lists(st.sampled_from([*LABELLED.format(1).splitlines(), "#", "", "9"]) | st.text(max_size=20)))
def test_no_figure_without_a_verdict(lines):
    log = parse("\n".join(lines))
    assert (log.status == "passed") == (PASSED.strip() in lines)
    assert log.busbw_gbs is None or log.status == "passed"


def benchmark(*texts, contained=False, problem=None, **variables):
    group = rig.group(len(texts), model="MLU370", adapters=0, **variables)
    for node in group.members:
        factory.answer(node, "cncl", PROGRAM) if contained else factory.put_file(node, PROGRAM)
    world, logs = rig.World(), {node.name: text for node, text in zip(group.members, texts, strict=True)}
    world.play(group, "collective", answer=lambda job: Run(job, "exited", problem, text=logs[job.nodes[0]], log="log"))
    return group, world.rounds[0][0]


def test_an_unread_run_is_unjudged_with_its_log_and_wrong_data_still_fails():
    group, job = benchmark(UNLABELLED, UNLABELLED.replace("PASSED", "FAILED"), "")
    assert [(one["value"], one["verdict"], one["log"]) for one in group.results] == [
        (None, verdict, "log") for verdict in ("unjudged", "fail", "fail")
    ]
    assert rig.severities(group) == {"gpu2": "critical", "gpu3": "critical"}
    assert not job.as_root


def test_a_crash_after_the_verdict_fails():
    assert rig.severities(benchmark(UNLABELLED, problem="It ended with exit code 139.")[0]) == {"gpu1": "critical"}


def test_the_users_own_floor_cannot_be_met_without_a_figure():
    group, _ = benchmark(UNLABELLED, LABELLED.format(9), cluster_expected={"MLU370": {"all_reduce_gbs": 30}})
    assert rig.severities(group) == {"gpu1": "unknown", "gpu2": "critical"}


def test_it_runs_in_paddles_container_on_every_mlu():
    _, job = benchmark(UNLABELLED, contained=True)
    assert job.as_root
    assert f"paddle-mlu-dev timeout 900 env {PROGRAM} --warmup_loop 2 --thread 8" in " ".join(job.argv)
