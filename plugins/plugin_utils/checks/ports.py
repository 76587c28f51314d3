"""InfiniBand and RoCE ports. No file says which ones are cabled, so that is judged from evidence."""

from __future__ import annotations

from collections.abc import Hashable

from ansible_collections.accelops.cluster.plugins.plugin_utils.checks import parts
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import Peers, anywhere, same_hardware
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.registry import Notes, check, counted, listed
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

CABLE = "Reseat or replace that cable, and check its switch port."
LINKED = ("Initializing", "Armed", "Active")
ERROR_COUNTERS = (
    "symbol_error",
    "link_error_recovery",
    "port_rcv_errors",
    "local_link_integrity_errors",
    "excessive_buffer_overrun_errors",
)
# Where each counter stops, since it is that narrow.
SATURATED = {"symbol_error": 65535, "link_error_recovery": 255, "port_rcv_errors": 65535}
MOST_LINK_DOWNS = 5


def _rail(port: parts.Part) -> Hashable:
    return port["adapter"], port["port"], port["infiniband"]


def _linked(node: Node) -> dict[Hashable, bool]:
    return {_rail(port): port["state"] in LINKED for port in parts.ports(node)}


def _same_ports(node: Node) -> Hashable:
    return bool(node.accelerators()), frozenset(map(_rail, parts.ports(node)))


@check("Every adapter has its driver", parts.adapters)
def adapter_driver(node: Node, peers: Peers) -> Notes:
    ports, error = parts.ports(node), node.facts["ib"]["error"]
    places = {parts.place(port["bus_id"]) for port in ports}
    without = [
        parts.card_name(node, adapter)
        for adapter in parts.adapters(node)
        if adapter["infiniband"] and "" not in places and parts.place(adapter["bus_id"]) not in places
    ]
    if without and node.platform["container"]:
        yield "info", f"This container was not given {listed(without)}.", ""
    elif without:
        fix = "Run bringup.yml, whose ib_driver role installs the driver. If it is there, read `dmesg` for mlx5_core."
        yield "critical", f"No RDMA device belongs to {listed(without)}.", fix
    elif error and ports:
        yield "warning", f"ibstat fails, so its ports were read from sysfs: {error}", "Read `dmesg` for mlx5_core."


def _own_evidence(node: Node, port: parts.Part) -> str | None:
    """Why this node alone shows that a port without a link is in use."""
    if port["infiniband"]:
        return (
            "although it had one earlier in this boot"
            if port["counters"].get("link_downed") or port["sm_lid"]
            else None
        )
    addressed = (one for one in node.platform["interfaces"] if one["name"] == port["netdev"] and one["addresses"])
    return next((f"although {one['name']} has {one['addresses'][0]}" for one in addressed), None)


def _peer_evidence(node: Node, peers: Peers, port: parts.Part) -> tuple[Severity, str] | None:
    """From the nearest nodes that have this port: alike ones, those with the same ports, or any."""
    others = [one for one in parts.ports(node) if one is not port]
    is_spare = any(
        one["state"] in LINKED and port["bus_id"] and parts.place(one["bus_id"]) == parts.place(port["bus_id"])
        for one in others
    )
    groupings = [same_hardware, _same_ports, *([anywhere] if port["infiniband"] and not is_spare else [])]
    tallies = (peers.tally(node, _linked, _rail(port), grouping) for grouping in groupings)
    tally = next((tally for tally in tallies if tally.total > 1), None)
    if tally is None:
        if peers.partial and port["infiniband"]:
            return "unknown", "and this run has no alike node to show whether it is in use"
        return None
    up, down = tally.counts[True], tally.counts[False]
    evidence = f"although the same port has one on {counted(up, 'other node')}"
    if port["infiniband"]:  # a dead leaf switch takes the port from most nodes
        return ("critical" if 3 * up >= down else "warning", evidence) if up else None
    if up > down or (up == down and not any(one["infiniband"] for one in others)):
        return "critical", evidence
    return None


@check(
    "Every port that is in use has its link", lambda node: parts.ports(node) or node.settings["health_expected_ports"]
)
def port_state(node: Node, peers: Peers) -> Notes:
    ports, expected = parts.ports(node), node.settings["health_expected_ports"]
    down = [port for port in ports if port["state"] not in LINKED]
    names = listed([parts.port_name(port) for port in down])
    if expected is not None:
        if len(ports) - len(down) < expected:
            message = (
                f"It has {counted(len(ports) - len(down), 'linked port')}, and health_expected_ports is {expected}."
            )
            yield "critical", message + (f" Down: {names}." if down else ""), CABLE
        return
    infiniband = [port for port in ports if port["infiniband"]]
    if infiniband and not any(port["state"] in LINKED for port in infiniband) and not parts.rails(node):
        fix = "Check the switch's power, then the cables. If it has no InfiniBand, set health_expected_ports to 0."
        yield "critical", f"No InfiniBand port has a link: {listed([parts.port_name(p) for p in infiniband])}.", fix
        down = [port for port in down if not port["infiniband"]]
    unused = []
    for port in down:
        own = _own_evidence(node, port)
        found: tuple[Severity, str] | None = ("critical", own) if own else _peer_evidence(node, peers, port)
        if found:
            state = f"{parts.port_name(port)} has no link ({port['state']}, {port['physical_state']})"
            yield found[0], f"{state}, {found[1]}.", f"{CABLE} If it is unused, set health_expected_ports."
        else:
            unused.append(parts.port_name(port))
    if unused:
        yield "info", f"Without a link, and taken to be unused: {listed(unused)}.", ""


def _on_fabric(node: Node) -> list[parts.Part]:
    return [port for port in parts.ports(node) if port["infiniband"] and port["state"] in LINKED]


def _answering(node: Node) -> dict[int, bool]:
    return {port["sm_lid"]: True for port in _on_fabric(node) if port["sm_answers"]}


@check("A subnet manager answers", _on_fabric)
def subnet_manager(node: Node, peers: Peers) -> Notes:
    ports = _on_fabric(node)
    fix = "Start the fabric's subnet manager, or run bringup.yml, whose ib_opensm role sets one up."
    if waiting := [parts.port_name(port) for port in ports if port["state"] != "Active"]:
        yield "critical", f"No subnet manager has activated {listed(waiting)}.", fix
    active = [port for port in ports if port["state"] == "Active"]
    if silent := [parts.port_name(port) for port in active if port["sm_answers"] is False]:
        yield "critical", f"The subnet manager that activated {listed(silent)} no longer answers.", fix
    unasked = [
        port
        for port in active
        if port["sm_answers"] is None and not peers.tally(node, _answering, port["sm_lid"], anywhere).total
    ]
    if unasked:
        message = f"No subnet manager could be asked on {listed([parts.port_name(port) for port in unasked])}"
        is_guest = node.platform["virtualization"] or node.platform["container"]
        fix = "Run with become, and install infiniband-diags and load ib_umad, as bringup.yml does."
        yield "info" if is_guest else "unknown", f"{message}: {unasked[0]['sm_error']}", fix


def _rated(node: Node) -> list[parts.Part]:
    return [port for port in parts.ports(node) if port["state"] in LINKED and port["rate_gbps"]]


def _rates(node: Node) -> dict[Hashable, float]:
    return {(_rail(port), port["adapter_type"]): port["rate_gbps"] for port in _rated(node)}


@check("Ports run at the rate of alike ones", _rated)
def port_rate(node: Node, peers: Peers) -> Notes:
    ports = _rated(node)
    for port in ports:
        rate, tally = port["rate_gbps"], peers.tally(node, _rates, (_rail(port), port["adapter_type"]))
        message = f"{parts.port_name(port)} runs at {rate:g} Gb/s"
        twins = [
            one["rate_gbps"]
            for one in ports
            if one is not port and all(one[part] == port[part] for part in ("board_id", "adapter_type", "infiniband"))
        ]
        if rate < tally.usual:
            is_rail = port["infiniband"] or tally.usual >= parts.SLOWEST_ROCE_RAIL_GBPS
            severity: Severity = "critical" if is_rail else "warning"
            yield severity, f"{message}, and {tally.having(tally.usual)} it at {tally.usual:g}.", CABLE
        elif rate < tally.highest:
            yield "warning", f"{message}, and {tally.having(tally.highest)} it at {tally.highest:g}.", CABLE
        elif tally.total == 1 and twins and rate < min(twins) and port["infiniband"]:
            yield "warning", f"{message}, and its other ports of that kind at {min(twins):g} or more.", CABLE


def _counting(node: Node) -> list[parts.Part]:
    return [port for port in parts.ports(node) if port["state"] in LINKED and port["counters"]]


@check("Ports count few errors", _counting)
def port_errors(node: Node, peers: Peers) -> Notes:
    days = max(1.0, (node.platform["uptime_s"] or 0) / 86400)
    for port in _counting(node):
        limits = {
            name: min(node.settings["health_port_error_limit"] * days, SATURATED.get(name, 15) - 1)
            for name in ERROR_COUNTERS
        } | {"link_downed": MOST_LINK_DOWNS}
        if high := [f"{name} {count}" for name, count in port["counters"].items() if count > limits.get(name, count)]:
            fix = f"{CABLE} Then clear the counters: perfquery -R -C {port['adapter']} -P {port['port']}"
            yield "warning", f"{parts.port_name(port)} has counted {listed(high)}.", fix


CHECKS = (adapter_driver, port_state, subnet_manager, port_rate, port_errors)
