"""The kernel log's events, as far as they concern the accelerators and adapters."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import AMD
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks import parts
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import Peers
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.registry import Notes, check, counted, listed
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

RESET = "Drain the node and reboot. If it comes back, have the card replaced."
RESEAT = "Power-cycle the node. If it comes back, reseat the card, its riser and its power cables."
KINDS = {
    "xid": ("Xid", RESET),
    "sxid": ("SXid", "Drain the node and reboot. If it comes back, have the NVSwitch board checked."),
    "fallen_off_bus": ("A fall off the bus", RESEAT),
    "driver_mismatch": ("A driver and library mismatch", "Reboot. If a container caused it, mend its libraries."),
    "bar_unassigned": ("An unassigned BAR", "Turn on above-4G decoding and resizable BAR in the firmware."),
    "iommu_fault": ("An IOMMU fault", "Check the IOMMU mode, then the program that ran at that time."),
    "pcie_corrected": ("A corrected PCIe error", "If the count grows, reseat the card and its riser."),
    "pcie_uncorrected": ("An uncorrected PCIe error", RESEAT),
    "pcie_limited": ("A limited PCIe link", "Compare the slot with what the card needs."),
    "gpu_reset": (
        "A GPU reset",
        "Look at the job that ran at that time. If it comes back with others, replace the card.",
    ),
    "module_rejected": ("A rejected module", "Rebuild it for this kernel, and sign it under Secure Boot."),
    "adapter_fault": ("An adapter fault", "Check its cable, cooling and firmware, then power-cycle the node."),
}
XID_FIXES = {
    **dict.fromkeys((8, 13, 31, 32, 68, 69, 94), "Restart the program. If other programs cause it too, test the GPU."),
    **dict.fromkeys((74, *range(144, 151)), "Drain the node and reboot. If it comes back, have the NVLinks checked."),
    54: "Check the card's power cables.",
    79: RESEAT,
    92: "Watch the ECC counters, and ask the vendor if they grow.",
}
ALWAYS_OURS = ("xid", "sxid", "fallen_off_bus", "driver_mismatch")
# A reboot cures the other kinds, or they would be in this boot's log again.
LASTING = ("xid", "sxid", "fallen_off_bus", "pcie_uncorrected", "gpu_reset", "adapter_fault")
FEW_CORRECTED = 10  # lines; each error takes two


def _places(node: Node) -> set[str]:
    platform = node.platform
    cards = [card["bus_id"] for card in parts.cards(node) + platform["adapters"]]
    return set(map(parts.place, cards + platform["nvswitches"]))


def _is_ours(node: Node, event: parts.Part, places: set[str]) -> bool:
    kind, bus_id = event["kind"], event["bus_id"]
    if bus_id in node.platform["displays"]:
        return False
    if kind == "gpu_reset":
        return bool(parts.cards(node, AMD))
    if kind == "adapter_fault":
        return bool(node.platform["adapters"])
    return kind in ALWAYS_OURS or not bus_id or bus_id in node.platform["bridges"] or parts.place(bus_id) in places


def _severity(node: Node, event: parts.Part) -> Severity:
    kind = event["kind"]
    severity: Severity = event["severity"]
    reports = [(parts.report(node, vendor), parts.cards(node, vendor)) for vendor in parts.vendors(node)]
    drivers_work = all(not facts["error"] and len(facts["devices"]) >= len(cards) for facts, cards in reports)
    # The link's present state is read from sysfs, and the other two were mended since or are another's.
    if kind == "pcie_limited" or (kind in ("bar_unassigned", "module_rejected") and drivers_work):
        return "warning" if severity == "critical" else "info"
    if kind == "pcie_corrected" and event["count"] <= FEW_CORRECTED:
        return "info"
    if severity == "critical" and (
        drivers_work if kind == "driver_mismatch" else kind == "pcie_uncorrected" and not event["bus_id"]
    ):
        return "warning"
    return severity


def _describe(event: parts.Part) -> tuple[str, str]:
    title, fix = KINDS.get(event["kind"], (event["kind"], ""))
    code = "" if event["code"] is None else f" {event['code']}"
    where = f" on {event['bus_id']}" if event["bus_id"] else ""
    times = f" ({event['count']} lines)" if event["count"] > 1 else ""
    fix = XID_FIXES.get(event["code"], fix) if event["kind"] == "xid" else fix
    return f"{title}{code}{where}{times}: {event['message']}", fix


def _has_stake(node: Node) -> bool:
    return bool(node.accelerators() or node.platform["adapters"] or not node.facts["dmesg"]["error"])


@check("The kernel logged no device fault", _has_stake)
def kernel_log(node: Node, peers: Peers) -> Notes:
    log, places = node.facts["dmesg"], _places(node)
    if log["error"]:
        fix = "Run with become." if not node.platform["is_root"] else "Make `dmesg` work for root on the node."
        yield "unknown", f"The kernel log could not be read: {log['error']}", fix
    elif not log["complete"]:
        yield "info", "The kernel log does not reach back to the boot, so earlier events may be missing.", ""
    # A GPU that falls off the bus is logged as both.
    xids = {event["bus_id"] for event in log["events"] if (event["kind"], event["code"]) == ("xid", 79)}
    minor, unrelated = [], []
    for event in log["events"]:
        if event["kind"] == "fallen_off_bus" and event["bus_id"] in xids:
            continue
        label = " ".join(str(event[part]) for part in ("kind", "code", "bus_id") if event[part] is not None)
        if not _is_ours(node, event, places):
            unrelated += [label] if event["severity"] != "info" else []
        elif (severity := _severity(node, event)) == "info":
            minor.append(label)
        else:
            yield severity, *_describe(event)
    if minor:
        yield "info", f"Logged, and of no concern now: {listed(minor)}.", ""
    if unrelated:
        yield "info", f"{counted(len(unrelated), 'error')} of other devices: {listed(unrelated)}.", ""


def _rebooted_lately(node: Node) -> bool:
    recent = (node.platform["uptime_s"] or 0) < node.settings["health_previous_boot_days"] * 86400
    return recent and node.facts["dmesg"]["previous_events"] is not None


@check("The last reboot hid no critical fault", _rebooted_lately)
def previous_boot(node: Node, peers: Peers) -> Notes:
    places = _places(node)
    for event in node.facts["dmesg"]["previous_events"]:
        if event["kind"] in LASTING and _is_ours(node, event, places):
            fix = "The reboot cleared it, but the cause may remain. Run benchmark.yml before giving the node work."
            yield "warning", f"Before the last reboot: {_describe(event)[0]}", fix


CHECKS = (kernel_log, previous_boot)
