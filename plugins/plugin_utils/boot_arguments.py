"""The kernel arguments that a node should have from us. None, where it runs as needed and will after a boot."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline
from ansible_collections.accelops.cluster.plugins.module_utils.boot.record import Record
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import AMD
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.iommu_need import Need, iommu_need
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

NO_REALLOCATION = "pci=realloc=off"
X86_OFF = {"intel": ["intel_iommu=off"], "amd": ["amd_iommu=off"], "hygon": ["amd_iommu=off"]}


@dataclass
class Wish:
    need: Need
    mode: str | None = None  # the one that the arguments set
    bridges: list[str] = field(default_factory=list)  # by address: those that must not redirect
    arguments: list[str] = field(default_factory=list)


def mode_arguments(node: Node, mode: str) -> list[str]:
    if node.platform["arch"] != "x86_64":
        return {"passthrough": ["iommu.passthrough=1"], "translated": ["iommu.passthrough=0"]}.get(mode, [])
    cpu = node.platform["cpu"]["vendor"]
    if mode == "off":
        return X86_OFF.get(cpu, ["intel_iommu=off", "amd_iommu=off"])
    # AMD's IOMMU has no switch: it starts whenever the firmware offers it. RCCL looks for the very words iommu=pt.
    switch = [] if cpu in ("amd", "hygon") else ["intel_iommu=on"]
    return [*switch, "iommu=pt" if mode == "passthrough" else "iommu.passthrough=0"]


def all_bridges(node: Node) -> dict[str, dict[str, Any]]:
    return {**node.platform.get("other_bridges", {}), **node.platform["bridges"]}


def wish(node: Node) -> Wish:
    need = iommu_need(node)
    if need.clash:
        raise Refusal(need.clash)
    if need.mode and not mode_arguments(node, need.mode):
        raise Refusal("No kernel argument turns off this processor's IOMMU. Set iommu_grub_mode to passthrough.")
    boot = node.platform["boot"] or {}
    record = Record(**boot.get("record", {}))
    running = cmdline.split(node.platform["cmdline"])
    configured = boot.get("arguments", running)

    mode = _mode(node, need, record, running, configured)
    arguments = mode_arguments(node, mode) if mode else cmdline.iommu_options(record.kept)
    if NO_REALLOCATION in record.kept or (need.mode and _is_mi300x(node)):
        arguments = [*arguments, NO_REALLOCATION]
    bridges = _bridges(node)
    devices = _devices(node, bridges, record, configured, (mode or node.platform["iommu"]["mode"]) != "off")
    return Wish(need, mode, bridges, [*arguments, *([cmdline.ACS + ";".join(devices)] if devices else [])])


def _is_mi300x(node: Node) -> bool:
    return any("MI300X" in model.name for model in node.models(AMD))


def _mode(node: Node, need: Need, record: Record, running: list[str], configured: list[str]) -> str | None:
    for mode in need.accepted:
        if mode_arguments(node, mode) == cmdline.iommu_options(record.tried or record.kept):
            return mode
    iommu = node.platform["iommu"]
    if need.mode is None or iommu["mode"] not in need.accepted:
        return need.mode
    if cmdline.iommu_options(record.kept) or cmdline.iommu_options(running) != cmdline.iommu_options(configured):
        return need.mode
    if iommu["mode"] == "passthrough":
        return need.mode if node.accelerators(AMD) and "iommu=pt" not in cmdline.options(running) else None
    if iommu["mode"] == "translated" or iommu["firmware_table"] is False:
        return None
    if cmdline.satisfies(running, mode_arguments(node, "off")) or "iommu=off" in cmdline.options(running):
        return None
    # It is off only by this kernel's default, which newer kernels reverse. A node that is at work can stay so.
    at_work = node.vendor and node.platform["modules"].get(node.vendor.modules[0], {}).get("loaded")
    return None if at_work and need.mode != "off" else need.mode


def named_bridges(settings: dict[str, Any]) -> list[str]:
    """In the kernel's spelling."""
    names = (name.lower().removeprefix("pci:") for name in settings["iommu_grub_acs_bridges"])
    return list(dict.fromkeys(_address(name) if "." in name else f"pci:{name}" for name in names))


def _address(name: str) -> str:
    return f"0000:{name}" if name.count(":") == 1 else name


def _matching(node: Node, devices: list[str]) -> set[str]:
    names = {_address(device) if "." in device else device for device in devices}
    return {address for address, one in all_bridges(node).items() if names & {address, f"pci:{one['id']}", "pci:0:0"}}


def _bridges(node: Node) -> list[str]:
    platform = node.platform
    if node.settings["iommu_grub_acs"] == "keep":
        return []
    if named := named_bridges(node.settings):
        if unknown := [name for name in named if not _matching(node, [name])]:
            raise Refusal(
                f"iommu_grub_acs_bridges names {', '.join(unknown)}, and no bridge of this node matches. "
                "`lspci -Dnn -d ::0604` lists them."
            )
        return sorted(_matching(node, named))
    # ARM servers depend on the ACS settings that their makers prescribe.
    if platform["virtualization"] or platform["passes_devices"] or platform["arch"] != "x86_64":
        return []
    cards = node.accelerators()
    above = {bridge for card in cards for bridge in card["bridges"]}
    adapters = [
        adapter
        for adapter in platform["adapters"]
        if (adapter["infiniband"] or above & set(adapter["bridges"])) and not adapter.get("management")
    ]
    if not cards or len(cards + adapters) < 2:
        return []
    above.update(bridge for adapter in adapters for bridge in adapter["bridges"])
    return sorted(bridge for bridge in above if platform["bridges"][bridge]["acs_capable"])


def _devices(node: Node, bridges: list[str], record: Record, configured: list[str], iommu_on: bool) -> list[str]:
    """Our part of the list that disable_acs_redir takes."""
    if bridges and (named := named_bridges(node.settings)):
        return named
    ours, known = cmdline.acs_devices(record.kept), all_bridges(node)
    theirs = [device for device in cmdline.acs_devices(configured) if cmdline.ACS + device not in record.added]
    covered = _matching(node, theirs)
    # A card that fell off the bus is no reason to change the list.
    if set(bridges) <= covered | _matching(node, ours):
        return ours
    # With an IOMMU the kernel turns redirection on at every boot. Without one, only the firmware does.
    if not (
        iommu_on or ours or cmdline.acs_devices(record.tried) or any(known[one]["acs_redirect"] for one in bridges)
    ):
        return []
    # An id outlasts a change of slots, but serves only where it means no bridge above other devices.
    elsewhere = {one["id"] for address, one in known.items() if address not in bridges and one["acs_capable"]}
    names = (
        one if known[one]["id"] in elsewhere else f"pci:{known[one]['id']}" for one in bridges if one not in covered
    )
    return list(dict.fromkeys(names))
