"""Turns a job into the scripts that its nodes get, and the limits that its supervisor keeps."""

from __future__ import annotations

from dataclasses import dataclass
from shlex import join, quote, split
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.launch.folder import SCRIPT, STARTED
from ansible_collections.accelops.cluster.plugins.module_utils.launch.launchers import SSH
from ansible_collections.accelops.cluster.plugins.module_utils.launch.processes import MARK
from ansible_collections.accelops.cluster.plugins.plugin_utils import network
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import options, slurm
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Job
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node, natural
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import WITH_ENV

START_LIMIT = 60  # seconds for all ranks to start, and a little more for each node
RANK_GRACE = 30  # seconds past the deadline, after which a rank ends itself


@dataclass(frozen=True)
class Launch:
    leader: str  # the node that starts the job and watches it
    folder: str
    command: str
    files: dict[str, dict[str, str]]  # by node
    order: dict[str, Any]  # for the supervisor


def account(settings: dict[str, Any]) -> str:
    return str(settings.get("cluster_ssh_user") or "accelops")


def plan(job: Job, group: Group, name: str) -> Launch:
    """`name` is unique to this job and this run."""
    nodes = [group.by_name[member] for member in job.nodes]
    settings, queued = group.settings, group.slurm
    if queued:  # Slurm runs the script, and writes the log, on its first node.
        nodes.sort(key=lambda node: natural(slurm.name_of(node)))
    if lacking := [
        node.name for node in nodes if len(nodes) > 1 and not node.state["users"].get(account(node.settings))
    ]:
        raise Refusal(f"The account {account(settings)} is missing on {', '.join(lacking[:5])}; cluster_ssh makes it.")
    leader, folder = nodes[0], f"{settings['benchmark_work_dir'].rstrip('/')}/accelops-{name}"
    direct = job.mpi and len(nodes) > 1 and not queued
    peers = {node.name: network.attachment(node).address for node in nodes[1:]} if direct else {}

    files = {node.name: {**job.files, "rank.sh": _rank_script(job, node, folder)} for node in nodes}
    command = join([*(_mpirun(job, nodes, folder, queued) if job.mpi else []), "bash", "rank.sh", *job.argv])
    script = [
        "#!/bin/bash -l" if queued else "#!/bin/bash",  # a login shell defines `module`
        *(slurm.header(job, nodes, folder) if queued else []),
        f"export {MARK}={folder}",
        *(f"export {variable}={quote(value)}" for variable, value in _mpi_settings(job, nodes, folder, direct).items()),
        command,
        "code=$?",
        *(f"cat {quote(output)}" for output in job.outputs),
        "exit $code",
    ]
    for own in files.values():
        own[SCRIPT] = "\n".join(script) + "\n"
    if job.mpi and not queued:
        hosts = ["localhost", *peers.values()]
        files[leader.name]["hosts"] = "".join(f"{host} slots={job.ranks_per_node}\n" for host in hosts)
    order = {
        "slurm": queued,
        "peers": peers,
        "ranks": len(nodes) * job.ranks_per_node,
        "deadline": job.deadline,
        "silence": job.silence,
        "start_limit": START_LIMIT + len(nodes) // 4,
        "queue_limit": settings["benchmark_slurm_queue_timeout"],
    }
    return Launch(leader.name, folder, command, files, order)


def _with_env(node: Node) -> list[str]:
    return [WITH_ENV] if node.file(WITH_ENV) else []


def _rank_script(job: Job, node: Node, folder: str) -> str:
    variables = {**job.environment, **job.node_environment.get(node.name, {}), **options.environment(node.settings)}
    words = [
        join(["exec", "timeout", "--kill-after=5", str(job.deadline + RANK_GRACE), *_with_env(node), "env"]),
        *(quote(f"{name}={value}") for name, value in variables.items()),
        '"$@"\n',
    ]
    return f"export {MARK}={folder}\necho {quote(STARTED + node.name)}\n" + " \\\n    ".join(words)


def _mpirun(job: Job, nodes: list[Node], folder: str, queued: bool) -> list[str]:
    return [
        *_with_env(nodes[0]),
        *("mpirun", "-np", str(len(nodes) * job.ranks_per_node), *([] if queued else ["--hostfile", "hosts"])),
        *("--map-by", f"ppr:{job.ranks_per_node}:node", "--bind-to", "none", "--wdir", folder),
        *job.mpi_options,
        *split(nodes[0].settings["benchmark_mpirun_arguments"]),
    ]


def _mpi_settings(job: Job, nodes: list[Node], folder: str, direct: bool) -> dict[str, str]:
    """As variables, since Open MPI 4 and 5 each pass over the other's, and would refuse its options."""
    if not job.mpi:
        return {"OMPI_MCA_ess_singleton_isolated": "1"}  # so that an MPI build starts no daemon, and needs no ssh
    found = {}
    if len(nodes) > 1:
        networks = ",".join(sorted({network.attachment(node).network for node in nodes}))
        names = ("OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_oob_tcp_if_include", "PRTE_MCA_oob_tcp_if_include")
        found = dict.fromkeys(names, networks)
    if direct:
        agent = " ".join(["env", f"{MARK}={folder}", *_with_env(nodes[0])])
        found["OMPI_MCA_orte_launch_agent"], found["PRTE_MCA_prte_launch_agent"] = f"{agent} orted", f"{agent} prted"
        found["OMPI_MCA_plm_rsh_args"] = found["PRTE_MCA_plm_ssh_args"] = " ".join(SSH[1:])
    return found
