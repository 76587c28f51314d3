"""One run of the benchmarks, kept in the store between Ansible's tasks.

No process lives from one round to the next. So each round is planned by replaying every group's suites from their
start, with the stored runs, until they ask for jobs that have not run yet.
"""

from __future__ import annotations

import secrets
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import (
    endings,
    expected,
    launch,
    rails,
    suites,
)
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Job, Run
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node, Status, load_nodes, record
from ansible_collections.accelops.cluster.plugins.plugin_utils.store import Store


@dataclass
class Duty:
    """One node's part in one round."""

    job: str
    folder: str
    files: dict[str, str]
    nodes: list[str]  # all of the job's, for its leader
    order: dict[str, Any] | None  # for its leader
    account: str
    as_root: bool
    slurm: bool
    vendors: list[str]
    timeout: int
    doing: str


class Session:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.state: dict[str, Any] = store.get("run", "benchmark", {"step": "idle", "more": False})

    def select(self, suite: str) -> None:
        with self.store.lock("benchmark"):
            self.state = self.store.get("run", "benchmark", {"step": "idle"})
            if self.state["step"] != "select":
                self.state = {"step": "select", "suites": [], "id": secrets.token_hex(6), "begun": time.time_ns()}
            self.state["suites"] = sorted({*self.state["suites"], suite})
            self.store.put("run", "benchmark", self.state)

    def reach(self, step: str, batch: set[str]) -> list[str]:
        """The first node to reach `prepare` plans the round, and is told in words what it holds."""
        with self.store.lock("benchmark"):
            self.state = self.store.get("run", "benchmark", self.state)
            if self.state["step"] in (step, "idle"):
                return []
            if self.state["step"] == "select":
                self._admit(batch)
            news = self._plan_round() if step == "prepare" else []
            self.state["step"] = step if self.state["more"] else "idle"
            self.store.put("run", "benchmark", self.state)
            return news

    def get(self, kind: str, name: str) -> Any:
        return self.store.get(f"benchmark-{self.state.get('id')}-{kind}", name)

    def put(self, kind: str, name: str, value: Any) -> None:
        self.store.put(f"benchmark-{self.state['id']}-{kind}", name, value)

    def duty(self, name: str) -> Duty | None:
        found = self.get("duty", f"{self.state['round']}-{name}") if self.state["more"] else None
        return Duty(**found) if found else None

    def lose(self, name: str, status: Status, finding: Finding) -> None:
        """Takes a node out from this round on."""
        if self.get("lost", name) is None:
            self.put("lost", name, self.state["round"])
            record(self.store, name, status, [finding])

    def end(self, job: str, status: dict[str, Any]) -> None:
        if (text := status.pop("text", None)) is not None:
            self.keep_log(job, text)
        self.put("end", job, status)

    def give_up(self, duty: Duty, status: dict[str, Any]) -> None:
        """After one wait in the queue, the job's nodes are not queued for again."""
        message = f"Its job was still queued in Slurm ({status['detail']}) at the limit, so it was not benchmarked."
        fix = "Reserve the nodes, or raise benchmark_slurm_queue_timeout."
        for name in duty.nodes:
            self.lose(name, "skipped", Finding("busy", "warning", message, fix))

    def keep_log(self, job: str, text: str) -> None:
        self._path(job, "log").write_text(text, encoding="utf-8")

    def lacks_log(self, job: str) -> bool:
        return "slurm_job" in (self.get("end", job) or {}) and not self._path(job, "log").exists()

    def _path(self, job: str, name: str) -> Path:
        folder = self.store.root / "benchmark-logs"
        folder.mkdir(exist_ok=True)
        return folder / f"{job}.{name}"

    def _admit(self, batch: set[str]) -> None:
        fit = []
        for node in load_nodes(self.store):
            if node.name not in batch or "compute" not in node.groups or not node.facts.get("state"):
                continue
            findings = expected.shortfalls(node, rails.active_rates(node))
            status: Status = "ok"
            if node.status == "ok" and node.busy:
                status = "skipped"
                findings.append(busy_finding(node.busy))
            elif node.status == "ok" and (reason := suites.unfit(node)):
                findings.append(reason)
            elif node.status == "ok":
                fit.append(node)
            if findings:
                record(self.store, node.name, status, findings)
        groups = suites.split(fit)
        if {"fabric", "collective"} & set(self.state["suites"]):
            for name, finding in suites.strays(groups).items():
                record(self.store, name, "ok", [finding])
        self.state |= {"round": 0, "groups": [[node.name for node in group] for group in groups]}

    def _plan_round(self) -> list[str]:
        nodes = {node.name: node for node in load_nodes(self.store)}
        groups = [self._group([nodes[name] for name in names]) for names in self.state["groups"]]
        due = [self._replay(place, group) for place, group in enumerate(groups)]
        self.state["round"] += 1
        self.state["more"] = any(due)
        self.state["slurm"] = any(group.slurm and jobs for group, jobs in zip(groups, due, strict=True))
        if not any(due):
            self._publish(groups)
        for place, (group, jobs) in enumerate(zip(groups, due, strict=True)):
            for index, job in enumerate(jobs):
                self._assign(group, job, self._name(self.state["round"], place, index))
        return [
            f"{group.doing}: {len(jobs)} job{'s' * (len(jobs) > 1)} ({group.first.kind})"
            for group, jobs in zip(groups, due, strict=True)
            if jobs
        ]

    def _group(self, nodes: list[Node]) -> Group:
        found = {node.name: self.store.get("health", node.name, {}).get("findings", []) for node in nodes}
        health = {name: [Finding(**one) for one in findings] for name, findings in found.items()}
        return Group(nodes, health, suites.uses_slurm(nodes[0]))

    def _name(self, number: int, place: int, index: int) -> str:
        return f"{self.state['id']}-{number:02}-{place}-{index}"

    def _replay(self, place: int, group: Group) -> list[Job]:
        steps = suites.run(group, self.state["suites"])
        lost = {node.name: self.get("lost", node.name) for node in group.members}
        try:
            jobs = next(steps)
            for number in range(1, self.state["round"] + 1):
                runs = [self._run(job, self._name(number, place, index)) for index, job in enumerate(jobs)]
                group.gone |= {name for name, when in lost.items() if when is not None and when <= number}
                jobs = steps.send(runs)
        except StopIteration:
            return []
        return jobs

    def _assign(self, group: Group, job: Job, name: str) -> None:
        try:
            planned = launch.plan(job, group, name)
        except Refusal as refusal:
            self.end(name, {"end": "refused", "detail": str(refusal)})
            return
        kept = {file: self._path(name, file) for file in planned.files[planned.leader]}
        for file, path in kept.items():
            path.write_text(planned.files[planned.leader][file], encoding="utf-8")
        files = {file: str(path) for file, path in kept.items()}
        self.put("launch", name, {"leader": planned.leader, "command": planned.command, "files": files})
        for node in (group.by_name[member] for member in job.nodes):
            leads = node.name == planned.leader
            duty = Duty(
                job=name,
                folder=planned.folder,
                files=planned.files[node.name],
                nodes=list(job.nodes) if leads else [],
                order=planned.order if leads else None,
                account=launch.account(node.settings),
                as_root=job.as_root,
                slurm=group.slurm,
                vendors=sorted({card["vendor"] for card in node.accelerators()}),
                timeout=node.settings["cluster_tool_timeout"],
                doing=group.doing,
            )
            self.put("duty", f"{self.state['round']}-{node.name}", asdict(duty))

    def _run(self, job: Job, name: str) -> Run:
        launched = self.get("launch", name) or {"leader": job.nodes[0], "command": "", "files": {}}
        status = self.get("end", name) or {"end": "interrupted", "detail": f"{launched['leader']} dropped out"}
        log = self._path(name, "log")
        text = log.read_text(encoding="utf-8") if log.exists() else ""
        ending, problem, fix = endings.explain(job, launched["leader"], status, text)
        kept = str(log) if log.exists() else None
        return Run(
            job, ending, problem, fix, endings.MARKER.sub("", text), launched["command"], kept, launched["files"]
        )

    def _publish(self, groups: list[Group]) -> None:
        for place, group in enumerate(groups):
            for index, result in enumerate(group.results):
                self.store.put("benchmark", f"{self.state['begun']}-{place:04}-{index:07}", result)
            for name, findings in group.findings.items():
                record(self.store, name, "ok", findings)


def busy_finding(reasons: list[str]) -> Finding:
    message = f"It is busy ({'; '.join(reasons)}), so it was not benchmarked."
    return Finding("busy", "warning", message, "Drain the node, then run the benchmarks again.")
