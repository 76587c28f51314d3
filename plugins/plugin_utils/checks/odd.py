"""The odd one out among alike nodes."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import NVIDIA, VENDORS
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks import parts
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import (
    Grouping,
    Peers,
    Reading,
    same_hardware,
    same_system,
)
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.registry import Notes, check, counted, listed
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

FIND = "Look for it in the BMC's inventory and log, then power-cycle the node and reseat it."
GPUS_ON_A_SWITCHED_BOARD = 8
MEMORY_SHORTFALL = 0.03


def _counts(node: Node) -> dict[str, int]:
    places = {parts.place(adapter["bus_id"]) for adapter in node.platform["adapters"] if not adapter["management"]}
    return {
        "accelerator": len(node.accelerators()),
        "adapter": len(places),
        "NVSwitch chip": len(node.platform["nvswitches"]),
    }


def _shortfall(node: Node, peers: Peers, noun: str, count: int) -> Notes:
    """One model of server is sold with 4 cards and with 8, but hardly with 7."""
    tally = peers.tally(node, _counts, noun)
    is_round = count & (count - 1) == 0
    usual = tally.highest if count % 2 and not is_round and tally.highest == count + 1 else tally.usual
    if count >= usual:
        return
    is_minority = tally.counts[count] < tally.counts[usual]
    severity: Severity
    if noun == "adapter" and not node.accelerators():  # such nodes have little else in common
        severity = "warning" if tally.is_rare(count) else "info"
    elif tally.is_rare(count) or (not is_round and noun != "adapter"):
        severity = "critical"
    else:
        severity = "warning" if is_minority or not is_round else "info"
    yield severity, f"It has {counted(count, noun)} on the bus, and {tally.having(usual)} {usual}.", FIND


@check("No accelerator or adapter is missing from the bus")
def device_count(node: Node, peers: Peers) -> Notes:
    counts, expected = _counts(node), node.settings["health_expected_accelerators"]
    cards, modules = counts.pop("accelerator"), node.platform["modules"]
    message = f"It has {counted(cards, 'accelerator')} on the bus"
    if expected is not None:
        if cards < expected:
            yield "critical", f"{message}, and health_expected_accelerators is {expected}.", FIND
    elif (
        node.platform["nvswitches"]
        and not node.platform["virtualization"]
        and (len(node.accelerators(NVIDIA)) < GPUS_ON_A_SWITCHED_BOARD)
    ):
        yield "critical", f"{message}, and a board with NVSwitches has {GPUS_ON_A_SWITCHED_BOARD}.", FIND
    elif cards:
        yield from _shortfall(node, peers, "accelerator", cards)
    elif installed := [vendor.name for vendor in VENDORS.values() if modules[vendor.modules[0]]["out_of_tree"]]:
        fix = f"{FIND} If it should have none, set health_expected_accelerators to 0."
        yield "warning", f"{message}, although the driver of {listed(installed)} is installed.", fix
    if node.settings["health_expected_ports"] is not None:
        del counts["adapter"]
    for noun, count in counts.items():
        yield from _shortfall(node, peers, noun, count)


def _odd(node: Node, peers: Peers, reading: Reading, fix: str, grouping: Grouping = same_hardware) -> Notes:
    for subject, value in reading(node).items():
        tally = peers.tally(node, reading, subject, grouping)
        if value is not None and value != tally.usual:
            yield "warning", f"Its {subject} is {value}, and {tally.having(tally.usual)} {tally.usual}.", fix


def _joined(values: list[tuple[str, object]]) -> dict[str, str]:
    """A subject's distinct values, as one."""
    found: dict[str, set[str]] = {}
    for subject, value in values:
        if value is not None:
            found.setdefault(subject, set()).add(str(value))
    return {subject: " and ".join(sorted(distinct)) for subject, distinct in found.items()}


def _drivers(node: Node) -> dict[str, str | None]:
    return {f"{vendor.name} driver": parts.report(node, vendor)["driver_version"] for vendor in parts.vendors(node)}


@check("Alike nodes have the same driver", parts.working_vendors)
def odd_driver(node: Node, peers: Peers) -> Notes:
    yield from _odd(node, peers, _drivers, "Pin one version in the inventory, and run bringup.yml.", same_system)


def _firmware(node: Node) -> dict[str, str]:
    cards = [(f"{device['name']} firmware", device["firmware"]) for device in parts.devices(node)]
    ports = [(f"{port['board_id'] or port['adapter_type']} firmware", port["firmware"]) for port in parts.ports(node)]
    bios = None if node.platform["virtualization"] else node.platform["system"]["bios"]
    return _joined([*cards, *ports, ("BIOS", bios)])


@check("Alike nodes have the same firmware", _firmware)
def odd_firmware(node: Node, peers: Peers) -> Notes:
    yield from _odd(node, peers, _firmware, "Bring it to the same firmware, with the maker's tool.")


def _kernel(node: Node) -> dict[str, str | None]:
    return {"kernel": node.platform["kernel"]}


@check("Alike nodes run the same kernel")
def odd_kernel(node: Node, peers: Peers) -> Notes:
    yield from _odd(node, peers, _kernel, "Boot the same kernel on all of them.", same_system)


def _power_limits(node: Node) -> dict[str, str]:
    devices = [device for device in parts.devices(node) if device["power_limit_w"]]
    return _joined([(f"{device['name']} power limit", f"{device['power_limit_w']:g} W") for device in devices])


@check("Alike nodes have the same power limit", _power_limits)
def odd_power_limit(node: Node, peers: Peers) -> Notes:
    yield from _odd(node, peers, _power_limits, "Set the same limit, with the vendor's tool or in the BMC.")


def _memory(node: Node) -> dict[str, int]:
    return {"GiB": round((node.platform["memory_mib"] or 0) / 1024)}


@check("No host memory is missing", Node.accelerators)
def odd_memory(node: Node, peers: Peers) -> Notes:
    size, tally = _memory(node)["GiB"], peers.tally(node, _memory, "GiB")
    if size < min(tally.usual * (1 - MEMORY_SHORTFALL), tally.usual - 1) and 4 * tally.counts[size] <= tally.total:
        message = f"It has {size} GiB of memory, and {tally.having(tally.usual)} {tally.usual}."
        yield "warning", message, "Look for a failed memory module in the BMC's log."


CHECKS = (device_count, odd_driver, odd_firmware, odd_kernel, odd_power_limit, odd_memory)
