"""Whether each accelerator has a working driver, now and after the next boot."""

from __future__ import annotations

import re

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import NVIDIA, Vendor
from ansible_collections.accelops.cluster.plugins.plugin_utils import kernels
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks import parts
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import Peers
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.registry import Notes, check, counted, listed
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

MISMATCH = re.compile(r"mismatch|\b803\b", re.IGNORECASE)
FORBIDDEN = re.compile(r"permission|not permitted", re.IGNORECASE)
POWER_CYCLE = "Power-cycle the node. If that does not help, reseat or replace the card."


def _install(vendor: Vendor) -> str:
    return f"Run bringup.yml, whose {vendor.driver_role} role installs it."


def _only_display(cards: list[parts.Part]) -> bool:
    return all(map(parts.is_desktop_card, cards))


def _unbound(node: Node, vendor: Vendor) -> Notes:
    cards, name = parts.cards(node, vendor), vendor.modules[0]
    module = node.platform["modules"][name]
    severity: Severity = "warning" if _only_display(cards) and not _only_display(parts.cards(node)) else "critical"
    others = sorted({card["driver"] for card in cards if card["driver"]})
    state = f"{listed(others)} holds" if others else "No driver runs"
    message = f"{state} its {counted(len(cards), f'{vendor.name} accelerator')}"
    if not module["on_disk"]:
        yield severity, f"{message}: kernel {node.platform['kernel']} has no {name} module.", _install(vendor)
    elif module["loaded"]:
        yield severity, f"{message}, although {name} is loaded.", f"Read `dmesg` for its complaint. {POWER_CYCLE}"
    elif node.platform["secure_boot"]:
        fix = f"If `modprobe {name}` says that the key was rejected, enrol it or turn Secure Boot off. Else reboot."
        yield severity, f"{message}: {name} is installed but not loaded, and Secure Boot is on.", fix
    else:
        fix = f"Reboot, or run `modprobe {name}` and read `dmesg`."
        yield severity, f"{message}: {name} is installed but not loaded.", fix


@check("The driver runs and its tool answers", parts.vendors)
def driver(node: Node, peers: Peers) -> Notes:
    for vendor in parts.vendors(node):
        facts = parts.report(node, vendor)
        error = facts["error"]
        if not facts["devices"] and not any(vendor.drives(card["driver"]) for card in parts.cards(node, vendor)):
            yield from _unbound(node, vendor)
        elif not error or MISMATCH.search(error):
            continue
        elif error.endswith("is not installed"):
            yield "unknown", f"The {vendor.name} devices could not be examined: {error}.", _install(vendor)
        elif FORBIDDEN.search(error) and not node.platform["is_root"]:
            yield "unknown", f"The {vendor.name} devices could not be examined: {error}", "Run with become."
        else:
            fix = f"Read `dmesg` for the driver's complaint, then reboot. {POWER_CYCLE}"
            yield "critical", f"{facts.get('tool') or vendor.tool} fails: {error}", fix


def _has_libraries(node: Node) -> bool:
    reports = (parts.report(node, vendor) for vendor in parts.vendors(node))
    return any(facts["devices"] or MISMATCH.search(facts["error"] or "") for facts in reports)


@check("The driver and its libraries match", _has_libraries)
def driver_library(node: Node, peers: Peers) -> Notes:
    for vendor in parts.vendors(node):
        facts, module = parts.report(node, vendor), node.platform["modules"][vendor.modules[0]]
        if MISMATCH.search(facts["error"] or ""):
            versions = f"Module {module['version']} is loaded and {module['disk_version']} is installed. "
            fix = "Reboot to load the installed module. If that does not help, reinstall the driver with bringup.yml."
            known = module["version"] and module["disk_version"]
            yield "critical", f"{versions if known else ''}{vendor.tool} says: {facts['error']}", fix
        elif error := (facts.get("runtime") or {}).get("error"):
            fix = f"Install the toolkit release that goes with driver {facts['driver_version']}."
            yield "critical", f"The {vendor.name} toolkit cannot open the devices: {error}", fix


@check("The driver sees every device on the bus", parts.working_vendors)
def missing_devices(node: Node, peers: Peers) -> Notes:
    for vendor in parts.working_vendors(node):
        cards, devices = parts.cards(node, vendor), parts.report(node, vendor)["devices"]
        seen = {parts.place(device["bus_id"]) for device in devices}
        unseen = [card for card in cards if parts.place(card["bus_id"]) not in seen]
        # Older tools give no bus ids, and then only the numbers can be compared.
        by_address = "" not in seen and len(unseen) < len(cards)
        lacking = len(unseen) if by_address else len(cards) - len(devices)
        if lacking <= 0:
            continue
        message = f"The {vendor.name} driver sees {len(cards) - lacking} of the {len(cards)} accelerators on the bus."
        if by_address:
            message += f" Missing: {listed([parts.card_name(node, card) for card in unseen])}."
        if node.platform["container"]:
            yield "info", f"{message} This is a container, which may have been given only those.", ""
        elif by_address and _only_display(unseen) and not _only_display(cards):
            yield "warning", message, "If that card only drives a display, waive this check."
        else:
            yield "critical", message, f"Read `dmesg` for the driver's complaint. {POWER_CYCLE}"


def _is_switched(node: Node) -> bool:
    facts = parts.report(node, NVIDIA)
    return bool(facts["devices"] and facts.get("fabric_manager") and not node.platform["passes_devices"])


@check("Fabric Manager runs, in the driver's version", _is_switched)
def fabric_manager(node: Node, peers: Peers) -> Notes:
    facts = parts.report(node, NVIDIA)
    manager, version = facts["fabric_manager"], facts["driver_version"]
    states = {device["fabric_state"] for device in facts["devices"]}
    fix = "Read `journalctl -u nvidia-fabricmanager`, then run bringup.yml, which installs and starts it."
    if manager["version"] and manager["version"] != version:
        yield (
            "critical",
            f"Fabric Manager is {manager['version']} and the driver is {version}; they must be equal.",
            fix,
        )
    elif not manager["running"] and not node.platform["container"]:
        severity: Severity = "warning" if states == {"Completed"} else "critical"
        yield severity, "Fabric Manager is not running, and CUDA needs it on a node with NVSwitches.", fix
    else:
        for device in facts["devices"]:
            state, status = device["fabric_state"], device["fabric_status"]
            if state in ("In Progress", "Not Started") or (state == "Completed" and status not in (None, "Success")):
                message = f"{parts.device_name(device)} has not joined the NVLink fabric: {state}, {status}."
                yield "critical", message, "Read /var/log/fabricmanager.log, then reset the GPUs or reboot."


@check("No reboot is pending")
def reboot_due(node: Node, peers: Peers) -> Notes:
    if reasons := node.platform["reboot_due"]:
        fix = "Reboot it when it is idle, or run bringup.yml with cluster_reboot=when_idle."
        yield "warning", f"A reboot is due: {'; '.join(reasons)}.", fix
    elif (coming := node.platform["boot"]["next_kernel"]) not in (None, node.platform["kernel"]):
        message = f"It runs kernel {node.platform['kernel']}, and the next boot starts {coming}."
        yield "warning", message, "Reboot it when it is idle, or make the running kernel the default."


def _next_is_known(node: Node) -> bool:
    modules = node.platform["modules"]
    return any(modules[vendor.modules[0]]["in_next_kernel"] is not None for vendor in parts.working_vendors(node))


@check("The next boot's kernel has the driver", _next_is_known)
def next_kernel(node: Node, peers: Peers) -> Notes:
    for vendor in parts.working_vendors(node):
        if lack := kernels.next_lacks(node, vendor.modules[0], working=True):
            yield "warning", f"The next boot starts {lack}.", f"{kernels.build_advice(node)}."


CHECKS = (driver, driver_library, missing_devices, fabric_manager, reboot_due, next_kernel)
