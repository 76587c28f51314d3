import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import hpl, ib_write_bw, nccl_tests
from tests.unit.parsers.samples import HPL, IB_WRITE_BW, NCCL

FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 3\n"
TAGS = ["", "[1,0]<stdout>:", "[prterun-gpu1-9@1,0]<stdout>: ", " 0: ", "gpu1: ", "2030-01-02T03:04:05.678Z "]


def tagged(text, tag):
    return "".join(tag + line for line in text.splitlines(keepends=True))


def statuses(parser, text):
    return [run.status for run in parser.parse(text).runs]


@pytest.mark.parametrize("tag", TAGS)
def test_a_collective_under_any_launcher(tag):
    (run,) = nccl_tests.parse(tagged(NCCL, tag)).runs
    assert (run.status, run.collective, run.ranks) == ("passed", "all_reduce", 2)
    assert (run.hosts, run.networks) == (["gpu1", "7gpu"], ["IB"])
    assert (run.peak_busbw_gbs, run.avg_busbw_gbs) == (20, 13.5)
    assert [row.size_bytes for row in run.rows] == [1000000, 2000000]
    assert run.rows[0].in_place == nccl_tests.Half(125, 8, 8, wrong=0)


@pytest.mark.parametrize(
    "row",
    [
        "8 2 float sum -1 9.0 1.00 2.00 0 8.0 3.00 4.00 0",
        "8 2 float sum 9.0 1.00 2.00 2e-07 8.0 3.00 4.00 1e+00",
        "8 2 half 9 1.00 2.00 0e+00 8 3.00 4.00 0e+00",
        "8 2 int8 0 9.0 1.00 2.00 0e+00 8.0 3.00 4.00 0e+00",
        "8 2 bfloat16 none 3 1e+06 1.00 2.00 0 8.0 3.00 4.00 N/A",
        "8 2 f8e4m3 sum -1 9.0 1.00 2.00 0 8.0 3.00 4.00 0 2030-01-02 03:04:05",
        "8 2 float sum -1 9.0 1.00 2.00 0 8.0 3.00 4.00 0 RING SIMPLE 32",
        "8 2 float sum -1 9.0 1.00 2.00 0 7.0 9.5 9.4 1.10 8.0 3.00 4.00 0 7.0 9.5 9.4 1.10",
        "8 2 float sum -1 8.0 3.00 4.00 0",
    ],
)
def test_each_row_layout_without_its_header(row):
    (run,) = nccl_tests.parse(f"{row}\n{FOOTER}").runs
    assert (run.status, len(run.rows), run.peak_busbw_gbs) == ("passed", 1, 4)


@pytest.mark.parametrize("tag", TAGS)
@pytest.mark.parametrize("message", ["7gpu:11:13 [0] NCCL INFO Channel 00 8 2 float\n", "gpu1:1:1 [0] MCCL INFO x\n"])
def test_debug_lines_that_split_a_row(tag, message):
    split = NCCL.replace("-1   100.0", f"-1{message}   100.0").replace("0   125.0", f"0{message}   125.0")
    assert nccl_tests.parse(tagged(split, tag)) == nccl_tests.parse(NCCL)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NCCL.replace("0 OK", "4 FAILED"), ["wrong"]),
        (NCCL.replace("13.5", "13.5 FAILED"), ["wrong"]),
        (NCCL.replace("8.00      0", "8.00  1e+06"), ["wrong"]),
        (re.sub(r"(?<=\.00)      0", " N/A", NCCL), ["unchecked"]),
        (FOOTER, ["incomplete"]),
        (NCCL.partition("# Out")[0] + NCCL, ["incomplete", "passed"]),
        (NCCL + NCCL.partition("#  Rank")[0], ["passed", "incomplete"]),
    ],
    ids=range(7),
)
def test_a_collectives_status(text, expected):
    assert statuses(nccl_tests, text) == expected


def test_an_aborted_collective_gives_the_complaint():
    log = nccl_tests.parse(NCCL.partition("# Out")[0] + "gpu1: Test CUDA failure common.cu:1 'out of memory'\n")
    assert "out of memory" in log.error
    assert log.runs[0].status == "incomplete"


@pytest.mark.parametrize(
    ("parser", "log", "verdict"), [(nccl_tests, NCCL, "bandwidth    : 1"), (hpl, HPL, "PASSED")], ids=["nccl", "hpl"]
)
def test_no_cut_before_the_verdict_passes(parser, log, verdict):
    end = log.index(verdict) + len(verdict)
    assert statuses(parser, log[:end]) == ["passed"]
    for cut in range(end):
        assert "passed" not in statuses(parser, log[:cut])


@given(
    st.sampled_from([(nccl_tests, NCCL, " OK"), (hpl, HPL, "PASSED")]),
    st.sampled_from(TAGS),
    st.integers(0, 2),
    st.data(),
)
def test_a_cut_run_does_not_borrow_an_earlier_verdict(case, tag, earlier, data):
    parser, log, verdict = case
    log = tagged(log, tag)
    cut = data.draw(st.integers(0, log.index(verdict) + len(verdict) - 1))
    assert statuses(parser, log * earlier + log[:cut]).count("passed") == earlier


def test_a_cut_never_invents_a_bandwidth():
    for cut in range(len(IB_WRITE_BW)):
        assert ib_write_bw.parse(IB_WRITE_BW[:cut]).bandwidth_gbps in (None, 8.388608)
    for cut in range(len(NCCL)):
        assert all(run.peak_busbw_gbs in (None, 10, 20) for run in nccl_tests.parse(NCCL[:cut]).runs)


@pytest.mark.parametrize("tag", TAGS)
def test_hpl_under_any_launcher(tag):
    run = hpl.Run("passed", 90000, 1024, 2, 1, seconds=12.15, gflops=40000, gflops_per_gpu=20000, residual=0.0025)
    assert hpl.parse(tagged(HPL, tag)) == hpl.HplLog(None, [run], finished=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HPL.replace("PASSED", "FAILED"), ["wrong"]),
        (HPL.replace("2.50000000e-03", "-nan"), ["wrong"]),
        (HPL.replace(" ...... PASSED", ""), ["unchecked"]),
        (HPL.replace("WC0", "#"), ["incomplete"]),
        (HPL.partition("T/V")[0] + HPL, ["incomplete", "passed"]),
        (HPL.replace("||A||_oo*", "||A||_1*"), ["unchecked"]),
        (HPL + "||Ax-b||_oo / ( eps * N ) = 99.0 ...... FAILED\n", ["wrong"]),
    ],
    ids=range(7),
)
def test_an_hpl_runs_status(text, expected):
    assert statuses(hpl, text) == expected


def test_hpls_complaint_has_its_reason():
    log = hpl.parse("HPL ERROR from process # 0, on line 1 of function HPL_pdinfo:\n>>> Need at least 8 processes <<<")
    assert "Need at least 8" in log.error
    assert log.runs == []


@pytest.mark.parametrize(("unit", "expected"), [("MB", 8.388608), ("MiB", 8.388608), ("Gb", 1000)])
def test_perftests_units(unit, expected):
    assert ib_write_bw.parse(IB_WRITE_BW.replace("MB/", f"{unit}/")).bandwidth_gbps == expected


def test_perftests_complaint_comes_with_the_rows_before_it():
    result = ib_write_bw.parse(IB_WRITE_BW + " Completion with error at client\n")
    assert (result.error, len(result.rows)) == ("Completion with error at client", 2)
