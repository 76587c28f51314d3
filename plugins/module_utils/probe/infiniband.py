"""RDMA ports: their state, their counters, and whether a subnet manager answers on them."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import ibstat, sminfo
from ansible_collections.accelops.cluster.plugins.module_utils.probe.pci import bus_ids_of
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job, run, which
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree

BLANK: dict[str, Any] = {"error": None, "ports": []}
ADAPTERS = "/sys/class/infiniband"
COUNTERS = (
    "symbol_error",
    "link_downed",
    "link_error_recovery",
    "port_rcv_errors",
    "local_link_integrity_errors",
    "excessive_buffer_overrun_errors",
    "port_xmit_discards",
)
# ibstat's words for the kernel's numbers.
STATES = {"1": "Down", "2": "Initializing", "3": "Armed", "4": "Active"}


def _from_sysfs(adapters: Tree) -> list[dict[str, Any]]:
    ports = []
    for name in adapters.names():
        for number in filter(str.isdecimal, adapters.names(f"{name}/ports")):
            port = adapters.under(f"{name}/ports/{number}")
            rate = re.match(r"[0-9]+(\.[0-9]+)?", port.text("rate") or "")
            guid = (port.text("gids/0") or "").replace(":", "")[16:]
            ports.append(
                ibstat.Port(
                    name,
                    int(number),
                    state=STATES.get((port.text("state") or "")[:1]),
                    physical_state=(port.text("phys_state") or "").partition(": ")[2] or None,
                    rate_gbps=float(rate.group()) if rate else None,
                    link_layer=port.text("link_layer"),
                    guid=f"0x{guid}" if guid else None,
                    lid=port.integer("lid", 16),
                    sm_lid=port.integer("sm_lid", 16),
                    adapter_type=adapters.text(f"{name}/hca_type"),
                )
            )
    return [asdict(port) for port in ports]


def _manager(port: dict[str, Any], timeout: float) -> dict[str, Any]:
    """A port stays Active, with its sm_lid, long after its manager has gone."""
    where = ["-C", port["adapter"], "-P", str(port["port"])]
    result = run(["sminfo", *where], timeout)
    found = sminfo.parse(result.stdout)
    if not found.error:
        return {"sm_answers": found.state != "notact", "sm_guid": found.guid, "sm_priority": found.priority}
    if "failed: query" not in result.stdout + result.stderr:
        return {"sm_error": result.error or found.error}
    # Virtual functions, and fabrics with management keys, drop sminfo's packet but not the administrator's.
    return {"sm_answers": run(["saquery", *where, "-c"], timeout).error is None}


def _describe(adapters: Tree, port: dict[str, Any], management: set[str], timeout: float) -> dict[str, Any]:
    adapter = adapters.under(port["adapter"])
    bus_id = next(reversed(bus_ids_of(adapter.path("device"))), None)
    virtual = adapter.exists("device/physfn")
    netdevs = adapter.names("device/net")
    own = [name for name in netdevs if adapter.integer(f"device/net/{name}/dev_port") == port["port"] - 1]
    counters = {} if virtual else {name: adapter.integer(f"ports/{port['port']}/counters/{name}") for name in COUNTERS}
    port = {
        **port,
        "infiniband": port["link_layer"] == "InfiniBand",
        "bus_id": bus_id,
        "netdev": next(iter(own or netdevs), None),
        "firmware": adapter.text("fw_ver") or port["firmware"],
        "board_id": adapter.text("board_id"),
        "virtual": virtual,
        "management": bus_id in management,
        "counters": {name: count for name, count in counters.items() if count is not None},
        **dict.fromkeys(("sm_answers", "sm_guid", "sm_priority", "sm_error")),
    }
    if port["infiniband"] and not virtual and not port["management"]:
        if port["state"] == "Active":
            port.update(_manager(port, timeout))
        elif port["state"] == "Initializing":
            port["sm_answers"] = False
    return port


def probe(root: str, bus: dict[str, Any], timeout: float) -> dict[str, Any]:
    """`bus` is the PCI probe's result."""
    adapters = Tree(root).under(ADAPTERS)
    result = run(["ibstat"], timeout)
    parsed = asdict(ibstat.parse(f"{result.stdout}\n{result.stderr}"))
    ports = parsed["ports"]
    error = result.error if result.rc is None else parsed["error"] or result.error
    if error:
        seen = {(port["adapter"], port["port"]) for port in ports}
        ports += [port for port in _from_sysfs(adapters) if (port["adapter"], port["port"]) not in seen]
        if ports and not which("ibstat"):
            error = None
    management = {adapter["bus_id"] for adapter in bus["adapters"] if adapter["management"]}
    jobs = [Job(_describe, adapters, port, management, timeout) for port in ports]
    return {"error": error, "ports": [job.result() for job in jobs]}
