"""Brought-up nodes, and a model of what their benchmarks print."""

from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import fabric, suites
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.options import size_bytes
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import WITH_ENV
from tests.unit import factory


def port(number, rate=200, state="Active", **more):
    found = {"adapter": f"mlx5_{number}", "port": 1, "state": state, "rate_gbps": rate, "physical_state": "LinkUp"}
    return {
        **found,
        "infiniband": True,
        "management": False,
        "adapter_type": "MT4123",
        "sm_guid": "0x1",
        "bus_id": None,
        **more,
    }


def node(name="gpu1", model="A800", count=8, adapters=4, **variables):
    made = factory.node(name, model, count, adapters, roles=["benchmark"], **variables)
    made.platform["cpu"]["model"] = "Xeon"
    made.facts["ib"]["ports"] = [port(number) for number in range(adapters)]
    if made.vendor:
        made.facts[made.vendor.key] = {"error": None, "devices": [{"index": index} for index in range(count)]}
    made.state["users"]["accelops"] = {"uid": 900}
    programs = [f"/opt/accelops/nccl-tests/{name}_perf" for name in made.settings["benchmark_collectives"]]
    for path in (WITH_ENV, fabric.PROGRAMS[0], *programs):
        factory.put_file(made, path)
    return made


def group(size, **more):
    return Group([node(f"gpu{number}", **more) for number in range(1, size + 1)])


def in_slurm(made, name=None, state="IDLE", gres="gpu:a800:8(S:0-1)"):
    made.state["processes"]["slurmd"] = 1
    line = f"NodeName={name or made.name} Arch=x86_64 Gres={gres} State={state} Partitions=gpu,long\n"
    factory.answer(made, "slurm_node", line)
    return made


def collective_log(hosts, devices, busbw, largest=8 << 30, wrong=0, extra=""):
    places = [(host, index) for host in hosts for index in range(devices)]
    lines = [f"#  Rank {rank} Group 0 Pid 7 on {host} device {at} [0x07] GPU" for rank, (host, at) in enumerate(places)]
    lines += [extra, "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong"]
    for size, share in ((largest // 512, 0.3), (largest, 1)):
        half = f"100.0 {busbw * share / 2:.2f} {busbw * share * (len(places) > 1):.2f} {wrong}"
        lines.append(f" {size} {size // 4} float sum -1 {half} {half}")
    lines += [f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}", "# Avg bus bandwidth : 1.0"]
    return "\n".join(lines) + "\n"


@dataclass
class World:
    """Answers jobs. Faults are by node, or by (node, place of its rail)."""

    inside: float = 155
    link: float = 197
    network: dict = field(default_factory=dict)
    receiving: dict = field(default_factory=dict)
    alone: dict = field(default_factory=dict)
    wrong: tuple = ()
    hang: tuple = ()
    rounds: list = field(default_factory=list)

    def play(self, group, *names, answer=None):
        steps = suites.run(group, list(names))
        try:
            jobs = next(steps)
            while True:
                used = [name for job in jobs for name in job.nodes]
                assert len(used) == len(set(used))
                self.rounds.append(jobs)
                jobs = steps.send([(answer and answer(job)) or self.answer(group, job) for job in jobs])
        except StopIteration:
            return group

    def rail(self, job, place):
        return self.link * min(self.network.get((name, place), self.network.get(name, 1)) for name in job.nodes)

    def answer(self, group, job):
        rails = range(len(group.first.facts["ib"]["ports"]))
        if set(job.nodes) & set(self.hang):
            return Run(job, "hung", "It hung.", text="== rail 0: mlx5_0:1\n" * ("rails.sh" in job.files), log="log")
        if "rails.sh" in job.files:
            head = "#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]"
            table = head + "\n 1048576 5000 0.00 {:.2f} 0.02\n"
            there, back = (self.receiving.get(name, 1) for name in reversed(job.nodes))
            text = "".join(
                f"== rail {at}: x\n{table.format(self.rail(job, at) * there)}"
                f"--reversed\n{table.format(self.rail(job, at) * back)}"
                for at in rails
            )
            return Run(job, "exited", text=text, log="log")
        speed = self.inside * min(self.alone.get(name, 1) for name in job.nodes)
        if len(job.nodes) > 1:
            speed = min(speed, min(self.rail(job, at) for at in rails) * len(rails) / 8 * 0.96 if rails else 1.1)
        wrong = int(bool(set(job.nodes) & set(self.wrong)))
        largest = size_bytes(job.argv[job.argv.index("-e") + 1])
        text = collective_log(job.nodes, len(group.first.accelerators()), speed, largest, wrong)
        return Run(job, "exited", "It ended with exit code 1." if wrong else None, text=text, log="log")


def severities(group):
    """Each node's worst, where that is more than a remark."""
    order = ["critical", "unknown", "warning"]
    found = {name: [one.severity for one in own if one.severity in order] for name, own in group.findings.items()}
    return {name: min(own, key=order.index) for name, own in found.items() if own}


def words(group, name):
    return " ".join(f"{one.message} {one.fix}" for one in group.findings[name])
