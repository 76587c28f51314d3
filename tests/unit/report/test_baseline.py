import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.report import baseline
from tests.unit.report.runs import Run

SAMPLE = Path(__file__).with_name("format-1.json")


def changes(run):
    return {(one["kind"], *one["nodes"], one["subject"]): one["after"] for one in run.results["baseline"]["changes"]}


def test_a_format_1_file_opens_and_is_compared(tmp_path):
    run = Run(tmp_path, cluster_baseline=str(SAMPLE))
    run.node("a", findings=[Finding("driver", "critical", "No driver.")]).node("b").node("c")
    run.result("a", 120, suite="hpl", title=None, scope="node", unit="GFLOPS")
    run.result("ac", 150.0, "fail", adapter="mlx5_0").result("bc", 190.0, adapter="mlx5_0").publish()
    expected = {
        ("regressed", "a", "verdict"): "fail",
        ("regressed", "a", "driver"): "No driver.",
        ("regressed", "a", "RDMA write, mlx5_0, in a pair"): "150.0 Gb/s (-23%)",
        ("improved", "a", "hpl, one node"): "120.0 GFLOPS (+20%)",
        ("improved", "b", "verdict"): "pass",
        ("improved", "b", "ecc"): "no finding",
        ("changed", "b", "NVIDIA driver"): "570.124.06",
        ("changed", "b", "Serial of 0000:10:00.0"): "130000020",
        ("changed", "c", "membership"): "present",
        ("changed", "gone", "membership"): "absent",
    }
    assert expected.items() <= changes(run).items()
    assert [key for key in changes(run) if key[0] == "regressed"] == list(expected)[:3]
    assert "Against the baseline: 3 regressed" in run.summary
    assert "150.0 Gb/s (-23%)" in run.html


def test_latest_is_read_before_it_moves_and_a_limit_removes_no_node(tmp_path):
    Run(tmp_path / "one").node("a").node("b").result("ab").publish()
    results = tmp_path / "one/results"
    run = Run(tmp_path / "two", cluster_baseline=str(results / "latest"), cluster_results_dir=str(results))
    run.node("a").publish(members=["a", "b"])
    assert changes(run) == {}
    assert changes(run.node("c").publish(members=["a", "b", "c"])) == {("changed", "c", "membership"): "present"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_copy_saved_on_windows_reads_the_same(tmp_path, encoding):
    (copy := tmp_path / "基线 1.json").write_text(SAMPLE.read_text(), encoding=encoding, newline="\r\n")
    assert baseline.read(str(copy)) == {**baseline.read(str(SAMPLE)), "source": str(copy)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot be read: No such file"),
        ("", "is not a results.json"),
        ("<html>", "is not a results.json"),
        ("[1]", "is not a results.json"),
        ('{"format": 1, "files": []}', "is not a results.json"),
        ('{"format": 1, "nodes": [{"name": "a", "verdict": 3, "findings": []}], "benchmarks": []}', "is not a"),
        (SAMPLE.read_text()[:900], "cut short"),
        (json.dumps({"format": 2}), "from a newer release"),
        (" " * (2 << 20), "larger than 1 MiB"),
    ],
    ids=range(9),
)
def test_anything_else_is_refused(tmp_path, monkeypatch, text, words):
    monkeypatch.setattr(baseline, "MOST_BYTES", 1 << 20)
    if text is not None:
        (tmp_path / "results.json").write_text(text)
    with pytest.raises(Refusal, match=words):
        baseline.read(str(tmp_path))


def test_an_address_is_fetched_once_and_its_login_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    store = Run(tmp_path).store
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SAMPLE.parent)) as server:
        address = f"127.0.0.1:{server.server_port}/{SAMPLE.name}"
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert baseline.problem(store, f"http://me:hidden@{address}") is None
    assert baseline.load(store, f"http://me:hidden@{address}")["source"] == f"http://***@{address}"
