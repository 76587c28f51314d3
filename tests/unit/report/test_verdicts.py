from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.report.document import SEVERITIES, Evidence, judge
from ansible_collections.accelops.cluster.plugins.plugin_utils.report.summary import failures
from tests.unit.report.runs import Run


def finding(severity, message="Something.", check="ecc"):
    return Finding(check, severity, message, "Mend it.")


def verdicts(run):
    return run.results["verdict"], {node["name"]: node["verdict"] for node in run.results["nodes"]}


@pytest.mark.parametrize(
    ("status", "severity", "node", "whole"),
    [
        ("ok", "info", "pass", "pass"),
        ("ok", "warning", "pass", "pass"),
        ("ok", "unknown", "incomplete", "incomplete"),
        ("ok", "critical", "fail", "fail"),
        ("held", "warning", "incomplete", "incomplete"),
        ("skipped", "info", "skipped", "incomplete"),
        ("skipped", "unknown", "skipped", "incomplete"),
        ("skipped", "critical", "fail", "fail"),
        ("failed", "warning", "fail", "fail"),
        ("failed", "unknown", "fail", "fail"),
        ("unreachable", "critical", "unreachable", "fail"),
    ],
)
def test_a_nodes_verdict_and_the_runs(tmp_path, status, severity, node, whole):
    run = Run(tmp_path).node("good").node("other", status, [finding(severity)]).publish()
    assert verdicts(run) == (whole, {"good": "pass", "other": node})
    assert list(run.outcome["failures"]) == ([] if node == "pass" else ["other"])
    assert run.outcome["stats"]["accelops_nodes"][node][-1] == "other"
    junit = ElementTree.parse(run.place / "junit.xml").getroot()
    assert (junit.get("tests"), int(junit.get("failures")) + int(junit.get("errors"))) == ("2", node != "pass")


STATES = st.tuples(
    st.sampled_from(["ok", "ok", "held", "skipped", "failed", "unreachable"]),
    st.lists(st.sampled_from(SEVERITIES), max_size=2),
    st.booleans(),
)


@given(st.lists(STATES, max_size=3), st.sampled_from(["pass", "fail", "unjudged"]), st.booleans())
def test_a_pass_needs_evidence_and_all_else_fails_some_host(states, result, acceptance):
    settings = {"cluster_acceptance": acceptance}
    nodes = [
        Node(f"n{n}", "", ["compute"], ["health"], settings, status=status, findings=list(map(finding, severities)))
        for n, (status, severities, _) in enumerate(states)
    ]
    health = {f"n{n}": {"checks": ["ecc"], "findings": []} for n, state in enumerate(states) if state[2]}
    document = judge(Evidence(nodes, [], health, [{"suite": "hpl", "nodes": ["n0"], "verdict": result}]))
    sound = all(status == "ok" and ran and set(found) <= {"info", "warning"} for status, found, ran in states)
    passes = bool(states) and sound and (result == "pass" or (result == "unjudged" and not acceptance))
    assert (document["verdict"] == "pass") == passes
    assert bool(failures(document, [node.name for node in nodes] or ["localhost"], False)) != passes


def test_the_partner_of_a_bad_node_passes(tmp_path):
    run = Run(tmp_path).node("a").node("b").result("ab", 100.0, "fail")
    run.blame("b", "fabric", "critical", "It is slow.", "Reseat it.")
    assert verdicts(run.publish()) == ("fail", {"a": "pass", "b": "fail"})
    assert run.outcome["failures"] == {"b": "b: It is slow.\n  Reseat it."}
    assert not run.results["findings"]


def test_a_failed_benchmark_that_no_node_explains_fails_the_run(tmp_path):
    run = Run(tmp_path).node("a").node("b").result("ab", 100.0, "fail").publish()
    assert verdicts(run) == ("fail", {"a": "pass", "b": "pass"})
    assert "cluster: RDMA write on a + b, round 1: 100.0 Gb/s, expected 180.0 (your own figure)." in run.summary
    assert "for no fault of this host" in run.outcome["failures"]["a"]
    assert ElementTree.parse(run.place / "junit.xml").getroot().get("failures") == "2"


def test_acceptance_fails_what_was_skipped_or_unjudged(tmp_path):
    run = Run(tmp_path, cluster_acceptance=True).node("a").node("b", "skipped").result("a", 9.0, "unjudged").publish()
    assert verdicts(run) == ("fail", {"a": "pass", "b": "skipped"})
    assert "every node judged, and b could not be" in run.summary
    assert "1 result had nothing to be compared with: RDMA write" in run.summary


def test_a_member_that_nothing_surveyed_is_incomplete(tmp_path):
    run = Run(tmp_path).node("a").publish(hosts=["a", "b", "localhost"], members=["a", "b"])
    assert verdicts(run) == ("incomplete", {"a": "pass", "b": "incomplete"})


def test_a_node_that_an_unrescued_task_failed_does_not_pass(tmp_path):
    run = Run(tmp_path).node("a").node("b").publish(hosts=["a"], lost=["b"])
    assert verdicts(run) == ("fail", {"a": "pass", "b": "fail"})
    assert not run.outcome["failures"]


def test_a_play_on_the_controller_fails_for_the_nodes_of_an_earlier_one(tmp_path):
    run = Run(tmp_path).node("a", findings=[finding("critical")]).publish(hosts=["localhost"])
    assert "a: Something." in run.outcome["failures"]["localhost"]


def test_a_service_host_counts_only_when_the_run_touched_it(tmp_path):
    run = Run(tmp_path).node("a").node("nfs", checks=None, groups=["nfs_server"])
    assert verdicts(run.publish(members=["a"])) == ("pass", {"a": "pass"})
    run.store.put("survey", "nfs", {**run.store.get("survey", "nfs"), "roles": ["nfs_share", "health"]})
    run.store.put("plan", "nfs", {"status": "ok", "findings": []})
    assert verdicts(run.publish(members=["a"])) == ("pass", {"a": "pass", "nfs": "pass"})
    assert "Bring-up: 1 node compared with the plan." in run.summary


def test_a_waiver_covers_a_finding_of_the_bring_up_and_is_shown(tmp_path):
    run = Run(tmp_path, health_waivers=[{"check": "iommu", "reason": "Agreed."}]).node("a")
    run.blame("a", "iommu", "critical", "It is off.")
    assert verdicts(run.publish()) == ("pass", {"a": "pass"})
    assert "Waived: 1 finding of iommu." in run.summary


def test_check_mode_writes_nothing_and_spares_a_node_that_awaits_its_bring_up(tmp_path):
    run = Run(tmp_path).node("bare", findings=[finding("critical", "No driver.")])
    run.blame("bare", "planned", "info", "nvidia_driver has work to do.")
    run.publish(check_mode=True)
    assert (run.outcome["stats"]["accelops_verdict"], run.outcome["failures"]) == ("incomplete", {})
    assert list(run.node("sick", findings=[finding("critical")]).publish(check_mode=True).outcome["failures"]) == [
        "sick"
    ]
    assert "No driver." not in run.summary
    assert not (tmp_path / "results").exists()


def test_the_summary_groups_one_message_and_stays_short(tmp_path):
    run = Run(tmp_path, cluster_report_note="Ticket 12")
    for number in range(1, 61):
        run.node(
            f"gpu{number}", findings=[finding("critical", "No driver.", "driver"), finding("critical", str(number))]
        )
    lines = run.publish(members=[*run.names, "gpu61"]).summary.splitlines()
    assert lines[:2] == ["Verdict: FAIL. 60 of 60 nodes judged: 60 failed.", "Note: Ticket 12"]
    assert lines[lines.index("60 nodes, gpu[1-60]: No driver.") + 1] == "  Mend it."
    assert {"The report has 56 more findings.", "Failed: gpu[1-60]"} < set(lines)
    assert any("gpu61" in line and "a full run without --limit is due" in line for line in lines)
    assert len(lines) < 20
