"""The PCIe links of accelerators and adapters, and of the switches above them."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.plugin_utils.checks import parts
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.peers import Peers
from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.registry import Notes, check, listed
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node

RESEAT = "Power off and reseat the card and its riser. If it stays so, try another slot."


def _measured(node: Node) -> list[parts.Part]:
    """One function for each card whose width is known."""
    found = [card for card in parts.cards(node) + parts.adapters(node) if card["pcie_width"] and card["pcie_width_max"]]
    return list({parts.place(card["bus_id"]): card for card in reversed(found)}.values())[::-1]


def _widths(node: Node) -> dict[str, int]:
    return {card["bus_id"]: card["pcie_width"] for card in _measured(node)}


def _capable(node: Node, end: parts.Part, port: str | None, field: str, now: float) -> float:
    """What both ends of a link can do. A guest's ports are made up, and can claim less than the link runs at."""
    other = node.platform["bridges"].get(port, {}).get(field) or 0
    return float(min(end[field], other) if other >= now else end[field])


def _own_link(node: Node, peers: Peers, card: parts.Part) -> Notes:
    width, widest = card["pcie_width"], card["pcie_width_max"]
    port = next(reversed(card["bridges"]), None)
    if width < widest:
        message = f"PCIe link of {parts.card_name(node, card)} runs at x{width}, and the card can do x{widest}."
        tally = peers.tally(node, _widths, card["bus_id"])
        if parts.is_desktop_card(card) and (card["pcie_speed_gts"] or 0) < (card["pcie_speed_max_gts"] or 0):
            yield "info", f"{message} It is idle, and desktop cards drop lanes then.", "Look again under load."
        elif width < _capable(node, card, port, "pcie_width_max", width) and not (
            (node.platform["virtualization"] or not port) and tally.usual == width and tally.counts[width] > 1
        ):
            yield "warning" if parts.is_desktop_card(card) else "critical", message, RESEAT
        elif width < tally.usual:
            fix = "Compare its riser, and the slot's bifurcation in the firmware, with theirs."
            yield "warning", f"{message} Its slot has no more, but {tally.having(tally.usual)} x{tally.usual}.", fix
        else:
            yield "info", f"{message} Its slot has no more lanes.", ""
    # An accelerator lowers its link's speed when idle. An adapter does not.
    speed = card["pcie_speed_gts"]
    if "infiniband" in card and speed and card["pcie_speed_max_gts"] and port and not node.platform["virtualization"]:
        capable = _capable(node, card, port, "pcie_speed_max_gts", speed)
        if speed < capable:
            message = f"PCIe link of {parts.card_name(node, card)} runs at {speed:g} GT/s, and can do {capable:g}."
            yield "warning", message, f"Check the slot's speed in the firmware. {RESEAT}"


def _uplinks(node: Node, cards: list[parts.Part]) -> Notes:
    """Above a card's own port come pairs: a switch's upstream port, and the port that it is linked to."""
    below: dict[tuple[str, str], list[parts.Part]] = {}
    for card in cards:
        for link in zip(card["bridges"][-2::-2], card["bridges"][-3::-2], strict=False):
            below.setdefault(link, []).append(card)
    for (upstream, port), served in below.items():
        switch = node.platform["bridges"][upstream]
        width = switch["pcie_width"]
        if not width or not switch["pcie_width_max"] or all(map(parts.is_desktop_card, served)):
            continue
        capable = _capable(node, switch, port, "pcie_width_max", width)
        if width < capable:
            # AMD's cards hold a switch of their own, so this is the card's link, whatever its function reports.
            is_own = len(served) == 1 and switch["id"][:4] in (served[0]["vendor_id"], "1022")
            names = listed([parts.card_name(node, card) for card in served])
            message = f"PCIe link at {upstream}, above {names}, runs at x{width} and can do x{capable:g}."
            yield "critical" if is_own else "warning", message, RESEAT


@check("PCIe links have their full width", _measured)
def pcie_width(node: Node, peers: Peers) -> Notes:
    cards = _measured(node)
    for card in cards:
        yield from _own_link(node, peers, card)
    if not node.platform["virtualization"]:
        yield from _uplinks(node, cards)


CHECKS = (pcie_width,)
