"""Reads a supervisor's last word on a job: did it run, and if not, why."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.launch.folder import STARTED
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Ending, Job

AGAIN = "Run the benchmarks again."
FIREWALL = "Let the nodes reach each other on all TCP ports in the cluster's network, or set cluster_network."
LOGIN_FIXES = {
    r"Host key verification|IDENTIFICATION HAS CHANGED": "Run bringup.yml on all nodes, which hands out the host keys.",
    r"Permission denied|closed by|Access denied|not available|expired": (
        "The node refuses the benchmark account. Run bringup.yml on all nodes, and allow the account in sshd's "
        "AllowUsers or AllowGroups and in PAM (pam_access, pam_slurm_adopt); or name another in cluster_ssh_user."
    ),
    r"": "A firewall or a route stops SSH between the nodes. Open it in the cluster's network, or set cluster_network.",
}
NOT_RUNNABLE = (126, 127)  # the shell's and the loader's codes for a missing program or library
MARKER = re.compile(rf"{STARTED}(.*)\n")


def explain(job: Job, leader: str, status: dict[str, Any], text: str) -> tuple[Ending, str | None, str]:
    """The ending, the problem and the fix."""
    end, detail, code = status["end"], status.get("detail"), status.get("code")
    started = Counter(name.strip() for name in MARKER.findall(text))
    absent = [name for name in job.nodes if started[name] < job.ranks_per_node]
    if end == "login":
        peer, error = next(iter(status["logins"].items()))
        others = f" and {len(status['logins']) - 1} more" if len(status["logins"]) > 1 else ""
        fix = next(fix for pattern, fix in LOGIN_FIXES.items() if re.search(pattern, error))
        return "unstarted", f"{leader} cannot log in to {peer}{others} ({error}).", fix
    if end == "rejected":
        fix = "Set benchmark_slurm_partition, benchmark_slurm_account or benchmark_slurm_gres to what Slurm allows."
        return "unstarted", f"Slurm refused the job ({detail}).", fix
    if end == "queue":
        return "unstarted", f"Its job stayed in Slurm's queue ({detail}), and was cancelled.", AGAIN
    if end == "interrupted":
        return "unstarted", f"The job was cut short: {detail}.", AGAIN
    if end == "refused":
        return "unstarted", str(detail), "Mend that, then run the benchmarks again."
    if end == "no_start":
        return "unstarted", f"Its ranks did not start on {', '.join(absent[:5])}. {_last_words(text)}".strip(), FIREWALL
    if end == "deadline":
        return "hung", f"It was still running at its deadline of {job.deadline} s, and was ended.", ""
    if end == "silence":
        return "hung", f"It hung: it printed nothing for {detail} s, and was ended.", ""
    if not started or code in NOT_RUNNABLE:
        blocked = re.search(r"firewall|[Nn]o route to host|unable to complete a TCP connection", text)
        fix = FIREWALL if blocked else "Read the run's log in the report. bringup.yml installs MPI and the programs."
        return "unstarted", f"Its program did not start (exit code {code}). {_last_words(text)}".strip(), fix
    if code:
        return "exited", f"It ended with exit code {code}. {_last_words(text)}".strip(), ""
    if absent:
        return "exited", f"Fewer than {job.ranks_per_node} ranks started on {', '.join(absent[:5])}.", ""
    return "exited", None, ""


def _last_words(text: str) -> str:
    """The program's, if it had any, rather than those in which mpirun says that it stopped."""
    own = re.split(r"^-{60,}\n(?=Primary job|mpirun |prterun )", MARKER.sub("", text), flags=re.M)[0] or text
    lines = [line.strip() for line in own[-2000:].splitlines() if re.search(r"\w", line)]
    return f"It last said: {' '.join(lines[-2:])[-300:]}" if lines else ""
