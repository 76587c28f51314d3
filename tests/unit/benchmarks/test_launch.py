"""The scripts that jobs get, run for real on this machine under the supervisor, with one process."""

import os
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.launch import account, folder, processes, supervisor
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import endings, launch
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Job
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import WITH_ENV
from tests.unit.benchmarks.rig import group, in_slurm, node

PAIR = Job(("gpu1", "gpu2"), ("prog", "a b"), deadline=90, mpi=True, ranks_per_node=8)


@pytest.fixture
def run(tmp_path):
    def run(script, starts=1, variables=None, **limits):
        made = node(benchmark_work_dir=str(tmp_path), benchmark_environment=variables or {})
        del made.state["paths"][WITH_ENV]
        job = replace(Job(("gpu1",), ("bash", "job.sh"), 60, files={"job.sh": script}), **limits)
        planned = launch.plan(job, Group([made]), "test")
        account.call_as(None, folder.stage, planned.folder, planned.files["gpu1"])
        for _ in range(starts):
            account.call_as(None, supervisor.start, planned.folder, planned.order)
        status = folder.wait(planned.folder, 60)
        assert not processes.marked(planned.folder, [os.getuid()])
        return status["text"], *endings.explain(job, "gpu1", status, status["text"])[:2]

    return run


def test_a_job_runs_once_and_its_outputs_join_the_log(run):
    text, ending, problem = run("echo ran >>out; printf '\\xff\\n'", starts=2, outputs=("out",))
    assert (text, ending, problem) == ("accelops: rank started on gpu1\n\ufffd\nran\n", "exited", None)


def test_a_variable_stays_text(run):
    value = "a 'b' $(echo c) {{ d }}"
    assert run('echo "$X,$ON"', variables={"X": value, "ON": True})[0].endswith(f"{value},1\n")


def test_the_deadline_ends_all_its_processes_and_no_other(run, tmp_path):
    with subprocess.Popen(["sleep", "60"], env={processes.MARK: f"{tmp_path}/accelops-test2"}) as other:
        text, ending, problem = run("setsid sleep 60 & echo $!; sleep 60", deadline=1)
        assert other.poll() is None
        other.kill()
    assert (ending, "deadline of 1 s" in problem) == ("hung", True)
    assert not (path := Path(f"/proc/{text.split()[-1]}/cmdline")).exists() or not path.read_bytes()


def test_another_users_process_is_never_ours():
    with subprocess.Popen(["sleep", "60"], env={processes.MARK: "/x"}) as other:
        time.sleep(0.2)
        found = processes.marked("/x", [os.getuid()]), processes.marked("/x", [os.getuid() + 1])
        other.kill()
    assert found == ([other.pid], [])


@pytest.mark.parametrize(
    ("script", "ending", "said"),
    [
        ("echo started; sleep 60", "hung", "printed nothing"),
        ("echo out of memory; exit 3", "exited", "exit code 3. It last said: out of memory"),
        ("/no/such/program", "unstarted", "did not start"),
    ],
)
def test_endings_are_explained(run, script, ending, said):
    _, found, problem = run(script, silence=2)
    assert (found, said in problem) == (ending, True)


def test_a_long_log_keeps_its_head_and_tail(tmp_path):
    (tmp_path / folder.LOG).write_text(f"head{'x' * (9 << 20)}tail")
    text = folder.read_log(str(tmp_path))
    assert (text[:4], text[-4:], len(text) // (1 << 20)) == ("head", "tail", 8)


@pytest.mark.parametrize(
    ("error", "fix"),
    [
        ("accelops@10.0.0.2: Permission denied (publickey).", "AllowUsers"),
        ("Access denied by pam_slurm_adopt: you have no active jobs on this node", "pam_slurm_adopt"),
        ("Host key verification failed.", "host keys"),
        ("connect to host 10.0.0.2 port 22: Connection timed out", "firewall"),
    ],
)
def test_a_refused_login_is_explained(error, fix):
    ending, problem, found = endings.explain(PAIR, "gpu1", {"end": "login", "logins": {"gpu2": error}}, "")
    assert (ending, "gpu1 cannot log in to gpu2" in problem, fix in found) == ("unstarted", True, True)


def test_too_few_ranks_fail_a_run_that_exited_0():
    text = f"{folder.STARTED}gpu1\n" * 16
    assert endings.explain(PAIR, "gpu1", {"end": "exited", "code": 0}, text)[1].endswith("ranks started on gpu2.")


def test_a_job_across_nodes_needs_the_account():
    made = group(2)
    assert launch.plan(PAIR, made, "x").files["gpu1"]["hosts"] == "localhost slots=8\n10.0.0.2 slots=8\n"
    made.members[1].state["users"]["accelops"] = None
    with pytest.raises(Refusal, match="missing on gpu2"):
        launch.plan(PAIR, made, "x")


def test_the_batch_script_comes_from_slurms_facts_and_the_variables():
    variables = {"benchmark_slurm_account": "ops", "benchmark_slurm_preamble": "module load cuda\r\nulimit -n 4096"}
    made = group(2, **variables)
    in_slurm(made.members[0], "n10")
    in_slurm(made.members[1], "n9")
    made.slurm = True
    planned = launch.plan(PAIR, made, "x")
    lines = planned.files["gpu2"]["launch.sh"].split("\n")
    options = {line.removeprefix("#SBATCH --") for line in lines}
    assert {"nodelist=n9,n10", "gres=gpu:8", "partition=gpu,long", "account=ops", "exclusive", "time=3"} <= options
    assert lines.index("module load cuda") < lines.index(planned.command)
    assert (planned.leader, planned.order["peers"]) == ("gpu2", {})
