"""Takes a node's kernel arguments one step on: from wanted to on trial, and from running to kept."""

from __future__ import annotations

import re
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline, trial
from ansible_collections.accelops.cluster.plugins.module_utils.boot.record import Record
from ansible_collections.accelops.cluster.plugins.module_utils.boot.script import BootError, Entry
from ansible_collections.accelops.cluster.plugins.plugin_utils.boot_arguments import Wish, all_bridges, wish
from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Wanted

BRIDGE = re.compile(r"(pci:)?[0-9a-f]{4}:[0-9a-f]{4}|([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", re.IGNORECASE)
FIRMWARE = "Turn on VT-d or the IOMMU in the BIOS"


def check(settings: dict[str, Any]) -> list[str]:
    return [
        f"iommu_grub_acs_bridges holds {name!r}. Give an id (1000:c030) or an address (0000:17:00.0), in quotes."
        for name in settings["iommu_grub_acs_bridges"]
        if not BRIDGE.fullmatch(name)
    ]


class Standing:
    """Where the wanted arguments stand on a node."""

    def __init__(self, node: Node) -> None:
        self.node, self.wish = node, wish(node)
        self.arguments = self.wish.arguments
        self.boot: dict[str, Any] = node.platform["boot"] or {}
        self.record = Record(**self.boot.get("record", {}))
        self.absent = cmdline.lacking(cmdline.split(node.platform["cmdline"]), self.arguments)
        self.armed = self.boot.get("next_entry") == trial.ID
        self.leftovers = bool(self.armed or self.boot.get("trial_entry"))
        booted = self.record.tried == self.arguments and self.record.tried_from != node.platform["boot_id"]
        self.relapsed = bool(self.absent and booted)

    def step(self, state: str, words: str, **more: Any) -> Wanted:
        return Wanted(steps={state: words}, data={"state": state, "arguments": self.arguments}, previews=True, **more)


def install(node: Node, cluster: Cluster) -> Wanted | None:
    standing, ahead = Standing(node), "install" not in cluster.done
    if standing.absent and (not standing.relapsed or (ahead and node.settings["iommu_grub_retry"])):
        return _try(standing, ahead)
    # Not left to verify, since a driver's reboot may come first.
    return _settle(standing) if ahead else None


def verify(node: Node, cluster: Cluster) -> Wanted:
    standing = Standing(node)
    wanted = _settle(standing) or Wanted()
    wanted.relapsed = standing.relapsed
    wanted.findings = [_relapse(standing)] if standing.relapsed else _proof(node, standing.wish)
    return wanted


def _try(standing: Standing, ahead: bool) -> Wanted:
    boot, record, absent = standing.boot, standing.record, " ".join(standing.absent)
    if problems := _dangers(standing.node, standing.wish) + _obstacles(boot, absent):
        return Wanted(problems=problems)
    storage = boot["unwritable_on"]
    try:
        default = Entry(**boot["default_entry"])
        entry = trial.menu_entry(default, standing.arguments, record.added, boot["variables"], not storage)
    except BootError as error:
        raise Refusal(str(error)) from error
    caveat = f" ({trial.no_way_back(storage)})" if storage else ""
    replaced = cmdline.change(boot["arguments"], standing.arguments, record.added).replaced
    instead = f", in place of {' '.join(replaced)}" if replaced else ""
    words = f"try {' '.join(standing.arguments)} at the next boot{instead}{caveat}"
    reason = f"{absent} is not running yet{caveat}"
    wanted = standing.step("trial", words, disruptive=True, reboot=[reason])
    if standing.armed and not standing.relapsed and (boot["trial_entry"], record.tried) == (entry, standing.arguments):
        wanted.steps, wanted.again = {}, {"trial": "bring the armed trial up to date"} if ahead else {}
    return wanted


def _dangers(node: Node, wanted: Wish) -> list[str]:
    iommu, asked = node.platform["iommu"], node.settings["iommu_grub_mode"]
    if wanted.mode == "off" and iommu["active"]:
        if node.platform["passes_devices"]:
            return ["It passes devices to guests, which needs the IOMMU. Set iommu_grub_mode to keep for this node."]
        if asked != "off" and not node.settings["iommu_grub_allow_off"]:
            return [
                f"{wanted.need.reason} needs the IOMMU off, and it is running. Without it, devices can reach all "
                "memory, and an AMD host may lose its threads past 255. Set iommu_grub_allow_off to agree."
            ]
    if asked in ("passthrough", "translated") and iommu["firmware_table"] is False:
        return [f"iommu_grub_mode is {asked}, but the firmware offers no IOMMU. {FIRMWARE}."]
    return []


def _obstacles(boot: dict[str, Any], absent: str) -> list[str]:
    by_hand = "where the node gets its kernel arguments, or put iommu_grub in cluster_skip_roles"
    if boot.get("error"):
        return [f"It needs {absent}, but its boot loader cannot be read: {boot['error']}"]
    if not boot.get("loader"):
        return [f"It needs {absent}, but has no GRUB menu under /boot. Add that {by_hand}."]
    if not boot["can_try"]:
        return [
            f"{boot['folder']}/grub.cfg ignores custom.cfg or next_entry, so nothing can be tried. "
            f"Add {absent} {by_hand}."
        ]
    if boot["next_entry"] not in (None, trial.ID):
        return [
            f"Someone chose {boot['next_entry']} for its next boot. "
            f"Reboot it, or unset next_entry in {boot['folder']}/grubenv."
        ]
    return []


def _settle(standing: Standing) -> Wanted | None:
    boot, record, arguments = standing.boot, standing.record, standing.arguments
    if "arguments" not in boot:
        return None
    if standing.relapsed:
        return standing.step("withdrawn", "withdraw the trial that failed") if standing.leftovers else None
    if standing.absent:
        return None
    drifted = record.kept and (record.kept != arguments or not boot["intact"])
    if arguments and (drifted or not cmdline.satisfies(boot["arguments"], arguments)):
        return standing.step("kept", f"keep {' '.join(arguments)} for every boot")
    if standing.leftovers or record.tried:
        state = "kept" if record.tried and record.tried == arguments else "withdrawn"
        return standing.step(state, "end the trial of kernel arguments")
    return None


def _relapse(standing: Standing) -> Finding:
    return Finding(
        "kernel_arguments",
        "critical",
        f"It runs without {' '.join(standing.absent)}, which it was to try at a boot since. Either that boot failed, "
        "or the node was restarted again before the arguments could be kept.",
        "Read its console's log and `journalctl -b -1`. Then choose another iommu_grub_mode, or run once with "
        "`-e iommu_grub_retry=true`.",
    )


def _proof(node: Node, wanted: Wish) -> list[Finding]:
    findings, iommu, need = [], node.platform["iommu"], wanted.need
    weighed_by_health = iommu["firmware_table"] is False and "health" in node.roles
    if need.mode and iommu["mode"] not in need.accepted and not weighed_by_health:
        message = f"{need.reason} asks for the IOMMU mode {need.mode}, and sysfs shows {iommu['mode'] or 'no mode'}."
        fix = FIRMWARE if iommu["firmware_table"] is False else "Read `dmesg | grep -iE 'DMAR|AMD-Vi|iommu'`"
        findings.append(Finding("iommu", "critical" if iommu["mode"] else "unknown", message, f"{fix}."))
    bridges = all_bridges(node)
    if redirecting := [address for address in wanted.bridges if bridges[address]["acs_redirect"]]:
        message = f"ACS redirection is still on at {', '.join(redirecting)}."
        fix = "Read `dmesg | grep -i acs`, and look for a script that runs setpci."
        findings.append(Finding("acs", "critical", message, fix))
    return findings
