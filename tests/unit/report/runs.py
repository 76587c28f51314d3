"""Made-up runs: a store as the survey, the health role and the benchmarks leave it. No figure here is measured."""

import json
import random
from dataclasses import asdict
from pathlib import Path

from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.health import TITLES
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import record
from ansible_collections.accelops.cluster.plugins.plugin_utils.report.publish import Play, publish
from ansible_collections.accelops.cluster.plugins.plugin_utils.store import Store

CHECKS = list(TITLES)
BASIS = "95% of the best alike results ({:.4g}), and a share of the link rate"


def facts(number, devices=8, rails=4):
    cards = [f"0000:{0x10 + index:02x}:00.0" for index in range(devices)]
    adapters = [f"0000:{0x40 + index:02x}:00.0" for index in range(rails)]
    link = {"pcie_width": 16, "pcie_width_max": 16}
    device = {"name": "NVIDIA A800-SXM4-80GB", "firmware": "92.00.A4.00.02", "memory_total_mib": 81920}
    port = {"port": 1, "state": "Active", "rate_gbps": 200.0, "link_layer": "InfiniBand", "firmware": "20.39.1002"}
    return {
        "node": {
            "os": {"id": "ubuntu", "version": "22.04"},
            "kernel": "5.15.0-119-generic",
            "arch": "x86_64",
            "cmdline": "ro hidden-in-cmdline",
            "cpu": {"model": "Example CPU 8358", "cores": 64},
            "memory_mib": 1_031_000,
            "iommu": {"mode": "passthrough"},
            "system": {"vendor": "Example", "product": "G8", "serial": f"SN{number:05}", "bios": "2.4"},
            "accelerators": [{"bus_id": bus_id, "vendor": "nvidia", "model": "A800", **link} for bus_id in cards],
            "adapters": [{"bus_id": bus_id, "slot": str(index), **link} for index, bus_id in enumerate(adapters)],
        },
        "nvidia": {
            "driver_version": "570.124.06",
            "devices": [{**device, "bus_id": id_, "serial": f"13{number:06}{n}"} for n, id_ in enumerate(cards)],
            "processes": [{"name": "hidden-in-processes"}],
        },
        "ib": {
            "ports": [
                {**port, "adapter": f"mlx5_{n}", "bus_id": id_, "guid": f"0x{number:014x}{n:02x}"}
                for n, id_ in enumerate(adapters)
            ]
        },
        "state": {"texts": {"/etc/example": "hidden-in-state"}},
    }


class Run:
    def __init__(self, folder, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.store, self.names, self.count = folder, Store(folder / "store"), [], 0
        self.settings = {"cluster_results_dir": str(folder / "results"), "other": "hidden-in-settings", **settings}

    def node(self, name, status="ok", findings=(), checks=CHECKS, groups=("compute",), rails=4, change=None):
        self.names.append(name)
        found = {} if status == "unreachable" else facts(len(self.names), rails=rails)
        if change:
            change(found)
        survey = {"name": name, "groups": list(groups), "roles": ["health", "report"], "settings": self.settings}
        self.store.put("survey", name, {**survey, "facts": found})
        record(self.store, name, status, [])
        if checks:
            self.store.put("health", name, {"checks": checks, "findings": [asdict(one) for one in findings]})
        return self

    def blame(self, name, *finding):
        record(self.store, name, "ok", [Finding(*finding)])

    def result(self, nodes, value=190.0, verdict="pass", text=None, **fields):
        self.count += 1
        log = self.folder / f"{self.count}.log"
        log.write_bytes(text if isinstance(text, bytes) else (text or f"figure {value}\n").encode())
        result = {"suite": "fabric", "title": "RDMA write", "scope": "pair", "round": 1, "unit": "Gb/s"}
        result |= {"command": "ib_write_bw", "expected": 180.0, "basis": "your own figure", "log": str(log)}
        result |= {"nodes": list(nodes), "value": value, "verdict": verdict, **fields}
        self.store.put("benchmark", str(self.count), result)
        return self

    def publish(self, **play):
        self.outcome = publish(self.store, Play(**{"hosts": self.names, "members": self.names, **play}))
        self.summary = self.outcome["stats"]["accelops_summary"]
        if place := self.outcome["stats"]["accelops_results"]:
            self.place = Path(place)
        return self

    @property
    def results(self):
        return json.loads((self.place / "results.json").read_bytes())

    @property
    def html(self):
        return (self.place / "report.html").read_text(encoding="utf-8")


def whole(folder, size, rails=4, **settings):
    """Every suite on `size` nodes. One in 40 has a narrow link, one in 200 is unreachable, and some run hot."""
    run, noise = Run(folder, cluster_report_note="Made-up figures, for a test.", **settings), random.Random(size)
    names = [f"gpu{number:0{len(str(size))}}" for number in range(1, size + 1)]
    slow, lost = set(names[6::40]), set(names[150::200])

    def narrow(found):
        found["node"]["adapters"][2]["pcie_width"] = 8
        found["nvidia"]["driver_version"] = "550.90.07"

    for number, name in enumerate(names):
        findings = []
        if name in slow:
            findings = [Finding("pcie_width", "critical", "mlx5_2 runs at PCIe x8 of x16.", "Reseat it in slot 2.")]
        elif number % 30 == 2:
            message = f"GPU {number % 8} is at {noise.randint(80, 88)} C, close to its limit of 89."
            findings = [Finding("temperature", "warning", message, "Check the fans and the air flow.")]
        if name in lost:
            run.node(name, "unreachable", checks=None)
        else:
            run.node(name, findings=findings, rails=rails, change=narrow if name in slow else None)

    def measure(nodes, best, weak, curve=False, **fields):
        value = round(best * noise.gauss(1, 0.007) * (0.86 if weak else 1), 2)
        points = [{"size_bytes": 1 << power, "value": value / (1 + 2 ** (23 - power))} for power in range(10, 34)]
        table = "".join(f"{point['size_bytes']:>14} float sum {point['value']:>28.2f} {0:>40}\n" for point in points)
        command = f"mpirun -H {','.join(nodes)} {'-x NCCL_EXAMPLE_SETTING=1 ' * 8}/opt/accelops/{fields['suite']}"
        fields |= {"expected": 0.95 * best, "basis": BASIS.format(best), "group": "8 x A800, ubuntu 22.04"}
        fields |= {"command": command, "curve": points if curve else None}
        run.result(nodes, value, "fail" if value < 0.95 * best else "pass", table, **fields)

    live = [name for name in names if name not in lost]
    good = [name for name in live if name not in slow]
    pairs = [(1, pair) for pair in zip(live[::2], live[1::2], strict=False)]
    suspects = [name for _, pair in pairs if slow.intersection(pair) for name in pair]
    pairs += [(2, pair) for pair in zip(suspects, good, strict=False) if pair[0] != pair[1]]
    reduce = {"suite": "collective", "title": "All-reduce", "unit": "GB/s", "curve": True}
    for number, pair in pairs:
        weak = bool(slow.intersection(pair))
        for rail in range(rails):
            measure(pair, 196, weak and rail == 2, suite="fabric", adapter=f"mlx5_{rail}", round=number)
        measure(pair, 94, weak, round=number, **reduce)
    for name in live:
        alone = {"scope": "node", "round": None}
        measure([name], 158, False, **alone, **reduce)
        measure([name], 112_000, False, suite="hpl", title="HPL", unit="GFLOPS", efficiency=0.72, n=264_192, **alone)
    measure(good, 91, False, scope="all", round=None, **reduce)
    for name in slow:
        message = "RDMA write with a good node: mlx5_2 reached 168.6 Gb/s, below 186.2. Likely cause: PCIe x8 of x16."
        run.blame(name, "fabric", "critical", message, "Reseat it in slot 2.")
    return run
