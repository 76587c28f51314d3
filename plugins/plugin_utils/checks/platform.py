"""The kernel's and the firmware's settings that accelerators and RDMA depend on."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import AMD, MUSA, NVIDIA
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks import parts
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import Peers
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.registry import Notes, check, counted, listed
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Severity
from ansible_collections.accelops.cluster.plugins.plugin_utils.iommu_need import Need, iommu_need
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node, natural

TUNE = "Run bringup.yml, whose node_tuning role sets it."
REBOOT = "Run bringup.yml with cluster_reboot=when_idle; its iommu_grub role"
FIRST_DMABUF_KERNEL = natural("5.12")
SMALL_BAR_MIB = 256
MCCX_SETTINGS = {
    "lenovo": "MCCX 1.0 (Lenovo D800): MM Config Base 3GB, Operation Mode Maximum Performance, Workload Configuration "
    "I/O sensitive, Patrol Scrub disabled, SNC enabled.",
    "h3c": "MCCX 2.0 (H3C): Workload Profile Configuration Low Latency, Virtual Numa enabled, Workload Configuration "
    "I/O sensitive.",
}


def _has_peer_traffic(node: Node) -> bool:
    cards = parts.cards(node)
    return len(cards) > 1 or bool(cards and parts.rails(node))


def _is_own_metal(node: Node) -> bool:
    return not (node.platform["virtualization"] or node.platform["passes_devices"])


def _iommu_severity(node: Node) -> Severity:
    # Moore Threads' cards lose memory or refuse to open. The others lose only traffic between devices.
    return "critical" if parts.cards(node, MUSA) else "warning" if _has_peer_traffic(node) else "info"


def _firmware_hides_iommu(node: Node, need: Need) -> bool:
    return bool(need.mode and "off" not in need.accepted and node.platform["iommu"]["firmware_table"] is False)


@check("The IOMMU is in the mode that the accelerators need", lambda node: iommu_need(node) != Need())
def iommu(node: Node, peers: Peers) -> Notes:
    need, mode = iommu_need(node), node.platform["iommu"]["mode"]
    if need.clash:
        yield "critical", need.clash, "Set iommu_grub_mode, or move the cards apart."
    elif mode is None:
        fix = "Run bringup.yml, whose iommu_grub role names the mode on the kernel's command line."
        yield "unknown", "The IOMMU is on, but this kernel does not say in which mode.", fix
    elif mode not in need.accepted and not _firmware_hides_iommu(node, need):
        message = f"The IOMMU's mode is {mode}, and {need.reason} needs {' or '.join(need.accepted)}."
        yield _iommu_severity(node), message, f"{REBOOT} sets the mode."


def _on_path(node: Node) -> list[str]:
    """The bridges where redirection matters. Between root ports all traffic takes the root complex anyway."""
    if not (_is_own_metal(node) and _has_peer_traffic(node) and any(vendor.iommu for vendor in parts.vendors(node))):
        return []
    used = {port["bus_id"] for port in parts.rails(node)}
    cards = parts.cards(node) + [adapter for adapter in parts.adapters(node) if adapter["bus_id"] in used]
    under: dict[str, int] = {}
    for root in (card["bridges"][0] for card in cards if card["bridges"]):
        under[root] = under.get(root, 0) + 1
    sharing = [card["bridges"] for card in cards if card["bridges"] and under[card["bridges"][0]] > 1]
    return sorted({bridge for bridges in sharing for bridge in bridges[1:]})


@check("ACS does not redirect traffic between devices", _on_path)
def acs(node: Node, peers: Peers) -> Notes:
    states = {bus_id: node.platform["bridges"][bus_id]["acs_redirect"] for bus_id in _on_path(node)}
    if redirecting := [bus_id for bus_id, state in states.items() if state]:
        message = f"ACS on {listed(redirecting, 4)} sends traffic between its devices round by the processor."
        yield "warning", message, f"{REBOOT} turns that off on these bridges."
    elif None in states.values():
        severity: Severity = "info" if node.platform["is_root"] else "unknown"
        yield severity, "The bridges' ACS settings could not be read.", "Run with become."


def _could_use_rdma(node: Node) -> bool:
    return bool(parts.rails(node) and parts.working_vendors(node)) and any(card["model"] for card in parts.cards(node))


def _needs_smartio(node: Node) -> bool:
    """Later drivers' releases come without it."""
    version = parts.report(node, MUSA)["driver_version"] or ""
    return version.startswith(("1.", "2.")) and node.settings.get("mccl_smartio", True)


@check("Adapters can reach device memory (GPUDirect RDMA)", _could_use_rdma)
def gpudirect_rdma(node: Node, peers: Peers) -> Notes:
    modules = node.platform["modules"]
    for vendor in parts.working_vendors(node):
        name = next(iter(vendor.modules[1:]), None)  # amdgpu needs no helper
        if name is None or modules[name]["loaded"]:
            continue
        message = f"{name} is not loaded, so traffic between nodes is copied through host memory."
        if vendor is MUSA and modules[name]["on_disk"]:
            yield "warning", message, f"Run `modprobe {name}`, and read `dmesg` if it fails."
        elif vendor is MUSA and _needs_smartio(node):
            yield "warning", message, "Run bringup.yml, whose mccl role installs SmartIO."
        elif vendor is not NVIDIA:  # the vendor does not say that this driver needs the module
            yield "info", f"{name} is not loaded.", "If collectives across nodes are slow, load or install it."
        elif not modules["nv_peer_mem"]["loaded"]:
            is_open = parts.report(node, vendor).get("open_modules")
            fix = "Use NVIDIA's open modules on kernel 5.12 or newer, or install DOCA-OFED and then the driver again."
            if is_open is False or natural(node.platform["kernel"]) < FIRST_DMABUF_KERNEL:
                yield "warning", f"dma-buf is not available and {message}", fix
            elif is_open is None:
                yield "info", f"{name} is not loaded, and whether the driver has dma-buf could not be read.", fix


@check("Users may lock enough memory for RDMA", lambda node: parts.rails(node) and not node.platform["container"])
def memlock(node: Node, peers: Peers) -> Notes:
    if (limit := node.platform["memlock"]) != "unlimited":
        state = "left at the default" if limit is None else f"{limit} KiB"
        yield "warning", f"The limit on locked memory is {state}, and RDMA needs it unlimited.", TUNE


def _has_governor(node: Node) -> bool:
    wanted = node.settings.get("node_tuning_governor") != "keep"
    return wanted and "performance" in node.platform["cpu"]["governors_available"]


@check("The CPU governor is performance", _has_governor)
def governor(node: Node, peers: Peers) -> Notes:
    if others := [name for name in node.platform["cpu"]["governors"] if name != "performance"]:
        yield "warning", f"The CPU governor is {listed(others)}, not performance.", TUNE


@check("The firmware's settings suit the accelerators", lambda node: parts.cards(node) and _is_own_metal(node))
def firmware_settings(node: Node, peers: Peers) -> Notes:
    cards, need = parts.cards(node), iommu_need(node)
    if homeless := [parts.card_name(node, card) for card in cards if card["bar_unassigned"]]:
        fix = "In the firmware's set-up, turn on above-4G decoding and resizable BAR."
        yield "critical", f"The firmware left no address space for {listed(homeless)}.", fix
    small = [card for card in cards if 0 < (card["bar_mib"] or 0) <= SMALL_BAR_MIB]
    needy = [card for card in small if card["vendor"] == MUSA.key or (card["vendor"] == AMD.key and card["model"])]
    if able := needy or [card for card in small if (card["bar_max_mib"] or 0) > SMALL_BAR_MIB]:
        message = f"The processor sees only {able[0]['bar_mib']} MiB of {counted(len(able), 'accelerator')} at a time."
        fix = "In the firmware's set-up, turn on resizable BAR and above-4G decoding."
        yield "warning" if needy else "info", message, fix
    if _firmware_hides_iommu(node, need) and node.platform["iommu"]["mode"] not in need.accepted:
        switch = "Intel VT for Directed I/O (VT-d)" if node.platform["cpu"]["vendor"] == "intel" else "IOMMU"
        message = f"The firmware offers no IOMMU, and {need.reason} needs it in {need.mode} mode."
        yield _iommu_severity(node), message, f"In the firmware's set-up, turn on {switch}. Then run bringup.yml."
    if len(parts.cards(node, MUSA)) > 1:
        maker = (node.platform["system"]["vendor"] or "").lower()
        advice = [text for name, text in MCCX_SETTINGS.items() if name in maker] or MCCX_SETTINGS.values()
        yield "info", "Moore Threads advises firmware settings for MCCL, which cannot be read here.", " ".join(advice)


CHECKS = (iommu, acs, gpudirect_rdma, memlock, governor, firmware_settings)
