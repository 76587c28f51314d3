"""The ports over which a node's benchmarks run."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median_high
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node, natural


@dataclass(frozen=True)
class Rail:
    adapter: str
    port: int
    rate_gbps: float

    @property
    def name(self) -> str:
        return self.adapter if self.port == 1 else f"{self.adapter}:{self.port}"


def ports(node: Node) -> list[dict[str, Any]]:
    """Those that benchmark_adapters names, else the InfiniBand ones. An Ethernet port is often the site's own LAN."""
    found = (node.facts.get("ib") or {}).get("ports", [])
    if named := node.settings["benchmark_adapters"]:
        return [port for port in found if {port["adapter"], f"{port['adapter']}:{port['port']}"}.intersection(named)]
    return [port for port in found if port["infiniband"] and not port["management"]]


def of(node: Node) -> list[Rail]:
    """Alike nodes are cabled alike, so the rail at one place in this list meets the same place on the others."""
    active = [port for port in ports(node) if port["state"] == "Active"]
    rails = [Rail(port["adapter"], port["port"], port["rate_gbps"] or 0) for port in active]
    return sorted(rails, key=lambda rail: (natural(rail.adapter), rail.port))


def nominal_rates(nodes: list[Node]) -> list[float]:
    """For each place. One node's degraded link must not lower what is expected of it."""
    return [median_high(rail.rate_gbps for rail in place) for place in zip(*map(of, nodes), strict=True)]


def trouble(node: Node) -> str | None:
    """Why ports that should carry the benchmarks cannot."""
    found = ports(node)
    known = {name for port in found for name in (port["adapter"], f"{port['adapter']}:{port['port']}")}
    if absent := [name for name in node.settings["benchmark_adapters"] if name not in known]:
        return f"benchmark_adapters names {', '.join(absent)}, which `ibstat` does not list."
    if not found and any(one["infiniband"] and not one["management"] for one in node.platform["adapters"]):
        return "Its InfiniBand adapters show no port."
    named = bool(node.settings["benchmark_adapters"])
    idle = [port for port in found if port["state"] != "Active" and (named or port["physical_state"] == "LinkUp")]
    if idle:
        return f"{', '.join(map(_port_name, idle))} should be Active."
    return None


def _port_name(port: dict[str, Any]) -> str:
    return f"{port['adapter']} port {port['port']}"
