"""The InfiniBand fabric: one ibsim for each subnet, whose port states are published for the nodes' sysfs."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

from labnode.infiniband import CONTROL_PORT, node_guid
from labnode.models import CARDS, link_gbps
from labnode.state import SHARED, faulty_adapters

FIRST_PORT, PORTS_EACH = 7100, 20
STATES = {"Down": "1: DOWN", "Init": "2: INIT", "Armed": "3: ARMED", "Active": "4: ACTIVE"}
PORT = re.compile(r'^Ca \d+ "([^"]+)".*?lid (\d+) lmc \d+ smlid (\d+) [^\n]*?(\w+)/\w+', re.MULTILINE | re.DOTALL)
CLIENT = re.compile(r'Client (\d+): pid \d+ connected at "([^"]+)".*?(SM)?$', re.MULTILINE)


class Subnet:
    """`cables` maps each adapter to its far end, a (name, port) pair; or to None if it has no cable."""

    def __init__(self, number, cables, guids):
        self.cables, self.port = cables, FIRST_PORT + number * PORTS_EACH
        self.unplugged = set()
        text = ""
        if switched := [(name, end[1]) for name, end in cables.items() if end and end[0] == "switch"]:
            text += f'Switch {max(36, len(switched))} "switch"\n'
            text += "".join(f'[{port}] "{name}"[1]\n' for name, port in switched) + "\n"
        for name, end in cables.items():
            text += (
                f'hcaguids={guids[name]:#x}\nHca 1 "{name}"\n' + (f'[1] "{end[0]}"[{end[1]}]\n' if end else "") + "\n"
            )
        netlist = Path(f"/tmp/subnet{number}")
        netlist.write_text(text)
        command = ["ibsim", "-s", "-r", "-l", str(self.port), "-N", "300", "-S", "2", "-P", "600", netlist]
        self.simulator = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._answer()

    def _answer(self):
        text = b""
        while not text.endswith(b"sim> "):
            chunk = os.read(self.simulator.stdout.fileno(), 65536)
            if not chunk:
                raise SystemExit("ibsim ended")
            text += chunk
        return text.decode()

    def tell(self, command):
        self.simulator.stdin.write(f"{command}\n".encode())
        return self._answer()

    def release(self, name, managers_only):
        """ibsim keeps the place of a client that was killed."""
        for number, where, manager in CLIENT.findall(self.tell("Attached")):
            if where == name and (manager or not managers_only):
                self.tell(f"X {number}")

    def _ends(self, name):
        return {name, self.cables[name][0]} - {"switch"}

    def unplug(self, name):
        if self.cables[name] and name not in self.unplugged:
            self.tell(f'Clear "{name}"[1]')
            self.unplugged |= self._ends(name)

    def set_down(self, down):
        for name, end in self.cables.items():
            if name in down:
                self.unplug(name)
            elif name in self.unplugged and end[0] not in down:
                self.tell(f'Link "{end[0]}"[{end[1]}] "{name}"[1]')
                self.unplugged -= self._ends(name)


def _subnets(lab):
    nodes = {name: spec for name, spec in lab["nodes"].items() if spec["adapters"]}
    guids = {f"{name}.mlx5_{i}": node_guid(s["number"], i) for name, s in nodes.items() for i in range(s["adapters"])}
    if lab["cabling"] == "switched":
        groups = [{name: ("switch", port) for port, name in enumerate(guids, 1)}] if guids else []
    else:
        names, groups = list(nodes), []
        for start in range(0, len(names), 2):
            for index in range(8):
                ends = [end for name in names[start : start + 2] if (end := f"{name}.mlx5_{index}") in guids]
                if len(ends) == 2:
                    groups.append({ends[0]: (ends[1], 1), ends[1]: (ends[0], 1)})
                elif ends:
                    groups.append({ends[0]: None})
    return [Subnet(number, cables, guids) for number, cables in enumerate(groups)]


def _publish(lab, subnet, published):
    for name, lid, sm_lid, state in PORT.findall(subnet.tell("Dump")):
        gbps = link_gbps(lab["nodes"][name.partition(".")[0]]["accelerator"])
        up, managed = state != "Down", state in ("Armed", "Active")
        attributes = {
            "simulator": subnet.port,
            "lid": hex(int(lid) if managed else 0xFFFF),
            "sm_lid": hex(int(sm_lid) if managed else 0),
            "rate": f"{gbps} Gb/sec (4X {CARDS[gbps].speed})" if up else "10 Gb/sec (4X SDR)",
            "phys_state": "5: LinkUp" if up else "2: Polling",
            "state": STATES[state],
        }
        if published.get(name) != attributes:
            for attribute, value in attributes.items():
                (SHARED / "fabric/new").write_text(f"{value}\n")
                (SHARED / "fabric/new").rename(SHARED / "fabric" / f"{name}.{attribute}")
            published[name] = attributes


def _step(subnets, published, request):
    lab = json.loads((SHARED / "lab.json").read_text())
    down = {
        f"{name}.{adapter}"
        for name, spec in lab["nodes"].items()
        for adapter in faulty_adapters(spec["faults"].get("port_down"), [f"mlx5_{i}" for i in range(spec["adapters"])])
    }
    for subnet in subnets:
        for name in subnet.cables:
            if request == ["release", name]:
                subnet.release(name, managers_only=True)
            elif request == ["reset", name.partition(".")[0]]:
                subnet.release(name, managers_only=False)
                subnet.unplug(name)
        subnet.set_down(down)
        _publish(lab, subnet, published)


def serve():
    """Requests are `reset NODE` at its boot, `release NODE.ADAPTER` before a manager starts, and `sync`."""
    subnets, published = _subnets(json.loads((SHARED / "lab.json").read_text())), {}
    for number in range(10):
        (SHARED / "fabric" / f"place{number}").touch()
    with socket.create_server(("", CONTROL_PORT)) as listener:
        listener.settimeout(0.3)
        while True:
            try:
                connection = listener.accept()[0]
            except TimeoutError:
                _step(subnets, published, [])
                continue
            with connection:
                _step(subnets, published, connection.makefile().readline().split())
                connection.send(b"done\n")
