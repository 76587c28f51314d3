"""Runs every probe at once and joins their answers."""

from __future__ import annotations

from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.probe import (
    accelerators,
    boot,
    busy,
    host,
    infiniband,
    kernel,
    kernel_log,
    network,
    pci,
)
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job, patience, run, settle
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import VENDORS, Vendor

NO_BOOT: dict[str, Any] = {"loader": None, "next_kernel": None, "pending_arguments": []}


def _kernel(root: str, timeout: float) -> dict[str, Any]:
    booting = Job(boot.probe, root)
    words = run(["uname", "-n", "-r", "-m"], patience(timeout)).stdout.split()
    hostname, release, arch = words if len(words) == 3 else (None, None, None)
    loader = settle(booting, patience(timeout), NO_BOOT)
    modules = kernel.modules(root, release, loader["next_kernel"], timeout)
    return {
        "hostname": hostname,
        "kernel": release,
        "arch": arch,
        "boot": loader,
        "modules": modules,
        "reboot_due": kernel.reboot_due(root, modules, loader["pending_arguments"]),
    }


def _hidden_cards(root: str, vendor: Vendor, bus: dict[str, Any], facts: dict[str, Any]) -> list[dict[str, Any]]:
    """For a sandbox whose sysfs hides the devices that the vendor's tool sees."""
    cards = []
    for device in facts["devices"]:
        bus_id = device["bus_id"] or f"{vendor.key}{device['index']}"
        if bus_id in bus["displays"]:
            continue
        model = vendor.named(device["name"] or "")
        cards.append(
            {
                **pci.describe(Tree(root).under("nowhere"), bus_id, {}),
                "vendor": vendor.key,
                "vendor_id": vendor.pci_id,
                "device_id": model.device_ids[0] if model else "unknown",
                "model": model.name if model else device["name"],
                "driver": vendor.modules[0],
                "pcie_width": device["pcie_width"],
                "pcie_width_max": device["pcie_width_max"],
                "bridges": [],
            }
        )
    return cards


def survey(timeout: float, root: str = "/") -> dict[str, Any]:
    """The parts of the facts, by their names less the prefix."""
    log = Job(kernel_log.probe, root, timeout)
    system = Job(_kernel, root, timeout)
    interfaces = Job(network.interfaces, root, patience(timeout))
    bus = pci.probe(root)
    ports = Job(infiniband.probe, root, bus, timeout)
    tools = {
        key: Job(accelerators.probe, root, vendor, bus, timeout)
        for key, vendor in VENDORS.items()
        if accelerators.may_be_present(vendor, bus)
    }
    running = busy.processes(root)
    other_work = Job(busy.other_work, root, running, timeout)
    node = {**host.probe(root), **bus, **system.result(), "mounts": network.mounts(root), "busy": []}

    parts: dict[str, Any] = dict.fromkeys(VENDORS)
    for key, job in tools.items():
        vendor, facts = VENDORS[key], settle(job, patience(timeout), accelerators.BLANK)
        cards = pci.cards_of(bus, vendor)
        if not cards:
            cards = _hidden_cards(root, vendor, bus, facts)
            node["accelerators"] = node["accelerators"] + cards
        if cards:
            parts[key] = facts
        if cards and (facts["devices"] or any(vendor.drives(card["driver"]) for card in cards)):
            node["busy"] += busy.accelerator_work(root, vendor, facts, running)
    work = settle(other_work, patience(timeout), {})
    node["busy"] += work if isinstance(work, list) else [f"cannot tell what runs here ({work['error']})"]
    node["iommu"] = kernel.iommu(root, node["arch"], node["cmdline"], node["accelerators"])
    node["interfaces"] = interfaces.result()
    return {
        "node": node,
        **parts,
        "ib": settle(ports, patience(timeout), infiniband.BLANK),
        "dmesg": settle(log, patience(timeout), kernel_log.BLANK),
    }
