"""OSU's bandwidth test between two AMD GPUs of a node. It shows that MPI moves GPU memory, as Linpack needs."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import osu_bw
from ansible_collections.accelops.cluster.plugins.plugin_utils.amd.builds import OSU_BW
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Job, Run, Steps
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.trials import Trial, on_each_node
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.verdicts import Reading
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.rocm import THROUGH_UCX
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import PREFIX

PROGRAM = f"{PREFIX}/osu/{OSU_BW}"
SMALLEST, LARGEST = 1 << 20, 64 << 20
FIX = "Read the run's log in the report; check the first two GPUs' links, and that MPI was built for ROCm."


def run(group: Group) -> Steps[None]:
    def job(nodes: list[Node]) -> Job:
        argv = (PROGRAM, "-d", "rocm", "-m", f"{SMALLEST}:{LARGEST}", "D", "D")
        deadline = group.settings["benchmark_timeout"]
        return Job((nodes[0].name,), argv, deadline, mpi=True, ranks_per_node=2, mpi_options=THROUGH_UCX)

    def read(run: Run) -> list[Reading]:
        found = osu_bw.parse(run.text)
        curve = [{"size_bytes": row.size_bytes, "value": row.gbs} for row in found.rows]
        if not found.rows or found.rows[-1].size_bytes != LARGEST:
            return [Reading(problem=run.problem or "It did not finish.", curve=curve or None)]
        problem = None if found.accelerator == "ROCM" else "It ran in host memory, so it was not built for ROCm."
        floor = group.own_floor("osu_gbs")
        return [Reading(found.rows[-1].gbs, problem, floor, curve=curve, figures={"size_bytes": LARGEST})]

    nodes = [node for node in group.nodes if node.settings["rocm_hpl_osu"]]
    missing = Finding(
        "collective", "unknown", f"{PROGRAM} is not installed.", "Run bringup.yml with the role rocm_hpl."
    )
    group.note([node for node in nodes if not node.file(PROGRAM)], missing)
    trial = Trial("collective", "OSU bandwidth between two GPUs", "GB/s", job, read, FIX)
    yield from on_each_node(group, trial, [node for node in nodes if node.file(PROGRAM)])
