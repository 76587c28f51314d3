"""Faults in, names out. The Slurm tests come last, since Slurm stays."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab import slurm

GPUS = [f"gpu{number}" for number in range(1, 9)]
IN_SLURM = ["gpu1", "gpu2", "cpu1", "cpu2"]


def benchmark(lab, nodes, tags, *arguments, **variables):
    return lab.play("playbooks/benchmark.yml", "-l", ",".join(nodes), "--tags", tags, *arguments, **variables)


def others(run):
    return {name: verdict for name, verdict in run.verdicts.items() if verdict != "pass"}


def said(run, name):
    return " ".join(f"{finding['message']} {finding['fix']}" for finding in run.findings(name))


def leftovers(lab, nodes):
    command = "ps -u accelops -o comm= | grep -Ev 'systemd|sd-pam'; ls -d /var/tmp/accelops-* 2>/dev/null"
    return {name: found for name in nodes if (found := lab.exec(name, command, check=False).stdout)}


def test_two_slow_nodes_are_named_in_two_rounds(lab):
    with lab.faults("gpu3", network_speed=0.88), lab.faults("gpu8", network_speed=0.88):
        run = benchmark(lab, GPUS, "fabric,collective")
    assert others(run) == {"gpu3": "fail", "gpu8": "fail"}
    assert run.returncode != 0
    results = run.results["benchmarks"]
    for suite in ("fabric", "collective"):
        assert {result["round"] for result in results if result["suite"] == suite} - {None} == {1, 2}
    (whole,) = [result for result in results if result["scope"] == "all"]
    assert (set(GPUS) - set(whole["nodes"]), whole["verdict"]) == ({"gpu3", "gpu8"}, "pass")


def test_wrong_data_and_a_hang_fail_their_nodes_and_a_busy_one_is_untouched(lab):
    job = "systemctl show --property=MainPID,ActiveState training-job"
    with lab.faults("gpu2", wrong_results=True), lab.faults("gpu5", hang=True), lab.faults("gpu7", busy=True):
        before = lab.exec("gpu7", job).stdout
        run = benchmark(lab, GPUS, "fabric,collective", benchmark_silence=12)
        assert "=active" in before
        assert lab.exec("gpu7", job).stdout == before
    assert others(run) == {"gpu2": "fail", "gpu5": "fail", "gpu7": "skipped"}
    assert "wrong data" in said(run, "gpu2")
    assert "hung" in said(run, "gpu5")
    assert not leftovers(lab, GPUS)


def test_a_refused_login_is_explained(lab):
    rule = "/etc/ssh/sshd_config.d/00-policy.conf"
    lab.exec("gpu2", f"echo DenyUsers accelops >{rule} && systemctl reload ssh")
    try:
        run = benchmark(lab, GPUS[:2], "fabric")
    finally:
        lab.exec("gpu2", f"rm {rule} && systemctl reload ssh")
    assert others(run) == {"gpu1": "incomplete", "gpu2": "incomplete"}
    assert "gpu1 cannot log in to gpu2" in said(run, "gpu2")
    assert "AllowUsers" in said(run, "gpu2")


def test_all_pairs_run_at_once_with_one_fork_and_outlive_a_dropped_connection(lab):
    """Each rail waits at a gate, which opens only when both pairs stand at it and a connection has been cut."""
    gate = "/usr/local/bin/ib_write_bw"
    script = "#!/bin/sh\ntouch /tmp/waiting\nuntil [ -e /tmp/open ]; do sleep 0.2; done\nexec /usr/bin/ib_write_bw $*"
    nodes = GPUS[:4]
    variables = {"benchmark_launcher": "ssh", "benchmark_environment": {"PATH": "/usr/local/bin:/usr/bin"}}
    for name in nodes:
        lab.exec(name, f"echo '{script}' >{gate} && chmod 755 {gate}")
    try:
        with ThreadPoolExecutor() as pool:
            playing = pool.submit(benchmark, lab, nodes, "fabric", "--forks=1", **variables)
            for name in nodes:
                lab.exec(name, "timeout 90 sh -c 'until [ -e /tmp/waiting ]; do sleep 0.2; done'")
            lab.exec("gpu1", "sleep 3; kill $(pgrep -f '^sshd: root')")
            for name in nodes:
                lab.exec(name, "touch /tmp/open")
    finally:
        for name in nodes:
            lab.exec(name, f"rm -f {gate} /tmp/waiting /tmp/open")
    run = playing.result()
    assert (run.returncode, others(run)) == (0, {})
    assert {result["round"] for result in run.results["benchmarks"]} == {1}


@pytest.fixture(scope="module")
def jobs(lab):
    """Starts Slurm, and gives the states of the jobs that it has had since the last call."""
    slurm.start(lab, IN_SLURM)
    seen = set()

    def states():
        found = dict(map(str.split, lab.exec("gpu1", "squeue -h -t all -n accelops -o '%A %T'").stdout.splitlines()))
        new = [state for number, state in found.items() if number not in seen]
        seen.update(found)
        return new

    states()
    return states


def test_slurm_runs_the_collective_and_linpack(lab, jobs):
    variables = {
        "benchmark_slurm_preamble": "echo the preamble ran on $(hostname)",
        # The log is then written on another node than the one that submits the pair's job.
        "benchmark_slurm_options": ["--constraint=gpu1|gpu2", "--batch=gpu1"],
    }
    runs = [benchmark(lab, IN_SLURM[:2], "collective", **variables), benchmark(lab, IN_SLURM[2:], "hpl")]
    assert [(run.returncode, others(run)) for run in runs] == [(0, {})] * 2
    assert jobs() == ["COMPLETED"] * sum(len(run.results["benchmarks"]) for run in runs)
    assert [len(run.results["benchmarks"][-1]["nodes"]) for run in runs] == [2, 2]
    pair, folder = runs[0].results["benchmarks"][-1], runs[0].results_dir / "latest"
    assert "#SBATCH --gres=gpu:2" in (folder / pair["files"]["launch.sh"]).read_text()
    assert "the preamble ran on gpu1" in (folder / pair["log"]).read_text()


def test_slurm_cancels_its_job_at_the_deadline(lab, jobs):
    with lab.faults("gpu2", hang=True):
        run = benchmark(lab, ["gpu2"], "collective", benchmark_timeout=5)
    assert others(run) == {"gpu2": "fail"}
    assert "deadline of 5 s" in said(run, "gpu2")
    assert jobs() == ["CANCELLED"]
    assert not leftovers(lab, IN_SLURM)


def test_a_job_that_stays_queued_is_cancelled_and_its_node_skipped(lab, jobs):
    run = benchmark(lab, ["gpu1"], "collective", benchmark_slurm_options=["--hold"], benchmark_slurm_queue_timeout=2)
    assert others(run) == {"gpu1": "skipped"}
    assert jobs() == ["CANCELLED"]
