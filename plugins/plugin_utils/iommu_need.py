"""The IOMMU mode that a node's accelerators need."""

from __future__ import annotations

from dataclasses import dataclass

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import AMD, NVIDIA, VENDORS, Model, Vendor
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

# The kernel's total leaves out what the firmware and the crash kernel reserve.
USABLE_SHARE = 0.93


@dataclass(frozen=True)
class Need:
    mode: str | None = None  # passthrough, translated or off; None leaves the node as it is
    accepted: tuple[str, ...] = ()  # the running modes that serve, `mode` first
    reason: str = ""  # whose need it is, such as "Moore Threads S5000"
    clash: str | None = None  # a whole message, where no mode serves all the node's accelerators


def _has_memory(node: Node, mib: int) -> bool:
    installed = node.platform.get("memory_installed_mib") or 0
    return bool(max(installed, (node.platform["memory_mib"] or 0) / USABLE_SHARE) >= mib)


def _accepted(node: Node, vendor: Vendor, model: Model) -> tuple[str, ...]:
    if model.iommu:
        return (model.iommu,)
    if vendor.iommu is None or not _has_memory(node, vendor.iommu_from_mib):
        return ()
    if vendor is NVIDIA:
        return (vendor.iommu, "off")
    if vendor is AMD and model not in AMD.models:  # passthrough is for Instinct; Radeon cards run in any mode
        return ()
    return (vendor.iommu,)


def iommu_need(node: Node) -> Need:
    """Follows iommu_grub_mode. Under `auto`, guests, hosts that pass devices on, and ARM servers have no need."""
    setting = node.settings.get("iommu_grub_mode", "auto")
    if setting not in ("auto", "keep"):
        return Need(setting, (setting,), "iommu_grub_mode")
    platform = node.platform
    if setting == "keep" or platform["virtualization"] or platform["passes_devices"] or platform["arch"] != "x86_64":
        return Need()
    needs = {
        f"{vendor.name} {model.name}": accepted
        for vendor in VENDORS.values()
        for model in node.models(vendor)
        if (accepted := _accepted(node, vendor, model))
    }
    if not needs:
        return Need()
    shared = tuple(mode for mode in next(iter(needs.values())) if all(mode in modes for modes in needs.values()))
    if shared:
        return Need(shared[0], shared, " and ".join(needs))
    each = "; ".join(f"{name} needs {' or '.join(modes)}" for name, modes in needs.items())
    return Need(clash=f"No IOMMU mode serves all its accelerators: {each}. Set iommu_grub_mode to choose one.")
