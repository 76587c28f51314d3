import os
import threading

from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job, run, settle


def test_a_missing_tool_is_named(machine):
    assert run(["cnmon"]) == (None, "", "", "cnmon is not installed")


def test_a_tool_that_cannot_start_is_not_called_missing(machine):
    machine.tool("cnmon", "")
    (machine.bin / "cnmon").write_text("#!/no/such/interpreter\n")
    assert "could not start" in run(["cnmon"]).error


def test_a_failure_carries_the_complaint_and_bad_bytes_are_replaced(machine):
    machine.tool("tool", r"printf '\377' ; echo $LC_ALL broke >&2; exit 3")
    assert run(["tool"]) == (3, "\ufffd", "C broke\n", "tool exited 3: C broke")


def test_a_process_that_survives_the_kill_is_left_behind(machine, monkeypatch):
    survivors, killpg = [], os.killpg
    monkeypatch.setattr(os, "killpg", lambda pid, signal: survivors.append((pid, signal)))
    machine.tool("tool", "sleep 600")
    result = run(["tool"], timeout=0.1)
    killpg(*survivors[0])
    assert (result.rc, result.error) == (None, "tool did not answer within 0.1 s")


def test_a_probe_that_blocks_or_raises_becomes_an_error():
    never = threading.Event()
    assert settle(Job(never.wait), 0.01, {"ports": []}) == {
        "ports": [],
        "error": "TimeoutError: no answer within 0.01 s",
    }
    never.set()
    assert settle(Job(int, "x"), 30, {})["error"].startswith("ValueError")
