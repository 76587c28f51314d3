"""Which kernel messages are events, and how grave each is."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import bus_id

INFO, WARNING, CRITICAL = "info", "warning", "critical"

# NVIDIA's catalogue gives actions: those that need a reset are critical here. Any other code is a warning.
_XID_INFO = {38, 43, 44, 45, 63, 121, 137, 160}
_XID_CRITICAL = {48, 54, 62, 64, 79, 95, 109, 110, 119, 120, 136, 140, 143, 156, 158, 171, 172}
_XID_NVLINK = {74, *range(144, 151)}
_XID_RECOVERY_ACTION = 154

_XID = re.compile(r"(S?Xid) \((?:PCI:)?([0-9a-fA-F:.]{5,20})\): ([0-9]{1,6})\b")
_NONFATAL = re.compile(r"Non-?fatal", re.IGNORECASE)
# A clock reads like a short PCI address, so one without its domain counts only after a word that announces it.
_ADDRESS = re.compile(
    r"(?:device=|device \[|PCI:(?:00(?=..:..\.))?)(?:0x)?([0-9a-fA-F:.x]{7,16})"
    r"|\b([0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2}\.[0-7])"
)
_AER_SOURCE = re.compile(r"received(?::| from) ([0-9a-f]{4,8}:[0-9a-f:.]{7})")

# The first rule that matches a line decides.
_RULES = [
    (kind, severity, re.compile(pattern))
    for kind, severity, pattern in (
        ("fallen_off_bus", CRITICAL, r"fallen off the bus|amdgpu.{0,80}device lost from bus"),
        ("pcie_corrected", WARNING, r"severity=Correct|AER: (?:Multiple )?Correct(?:ed|able) error"),
        ("pcie_uncorrected", WARNING, r"Uncorrect(?:ed|able) \(Non-Fatal\)"),
        ("pcie_uncorrected", CRITICAL, r"Uncorrect(?:ed|able) \(Fatal\)|DPC: containment event"),
        ("iommu_fault", WARNING, r"IO_PAGE_FAULT|DMAR: ?\[(?:DMA|INTR-REMAP)|smmu.{0,60}(?:F_TRANSL|context fault)"),
        ("driver_mismatch", CRITICAL, r"NVRM: API mismatch"),
        ("driver_mismatch", WARNING, r"mtgpu.{0,30}Invalid cmd_type"),
        ("bar_unassigned", CRITICAL, r"NVRM: BAR[0-9] is 0M"),
        # The PCI core also says this of a card that only saves power. An adapter's link has no such state.
        ("pcie_limited", WARNING, r"mlx[45]_core.{0,60}available PCIe bandwidth, limited by"),
        ("pcie_limited", INFO, r"available PCIe bandwidth, limited by|insufficient power on the PCIe slot"),
        ("gpu_reset", CRITICAL, r"GPU reset\([0-9]{1,9}\) failed|ASIC reset failed|GPU Recovery Failed"),
        ("gpu_reset", WARNING, r"GPU reset begin|GPU reset\([0-9]{1,9}\) succeeded"),
        (
            "adapter_fault",
            CRITICAL,
            r"mlx[45]_core.{0,100}(?:Fatal error [0-9]|health compromised|PCI slot is unavailable"
            r"|firmware internal error|Internal error detected|health recovery failed)",
        ),
        ("adapter_fault", WARNING, r"mlx[45]_core.{0,100}(?:High [Tt]emperature|Cable error|leak of a command)"),
        (
            "module_rejected",
            WARNING,
            r"Loading of .{0,40} is rejected|unsigned module loading is restricted|Key was rejected by service"
            r"|disagrees about version of symbol|: Unknown symbol |: version magic ",
        ),
    )
]

# Every line that can hold an event has one of these, and few others do.
HINTS = (
    *("Xid (", "NVRM: ", "fallen off", "amdgpu", "mtgpu", "mlx4_core", "mlx5_core", "PCIe ", "AER: ", "DPC: "),
    *("IO_PAGE_FAULT", "DMAR", "smmu", "GPU reset", "rejected", "unsigned module", "symbol ", "version magic"),
)


@dataclass
class Event:
    kind: str
    severity: str  # info, warning or critical
    code: int | None  # of an Xid or SXid
    bus_id: str | None
    count: int  # of log lines
    message: str  # the first line of the highest severity


def events_in(line: str) -> list[Event]:
    xid = _XID.search(line) if "Xid (" in line else None
    if xid:
        kind, code, device = xid.group(1).lower(), int(xid.group(3)), bus_id(xid.group(2))
        detail = line[xid.end() :]
        severity = _xid_severity(code, detail) if kind == "xid" else _sxid_severity(detail)
        events = [Event(kind, severity, code, device, 1, line)]
        if "fallen off the bus" in detail:
            events.append(Event("fallen_off_bus", CRITICAL, None, device, 1, line))
        return events
    for kind, severity, pattern in _RULES:
        if pattern.search(line):
            return [Event(kind, severity, None, device_in(line), 1, line)]
    return []


def device_in(line: str) -> str | None:
    """The device that a line is about. A root port that reports an error names the device that sent it."""
    source = _AER_SOURCE.search(line) or _ADDRESS.search(line)
    return bus_id(source.group(source.lastindex or 0).replace("0x", "")) if source else None


def _xid_severity(code: int, detail: str) -> str:
    if code == _XID_RECOVERY_ACTION:
        action = detail.rpartition(" to ")[2]
        return INFO if "(None)" in action else WARNING if "Drain P2P" in action else CRITICAL
    if code in _XID_NVLINK:
        return WARNING if _NONFATAL.search(detail) else CRITICAL
    return CRITICAL if code in _XID_CRITICAL else INFO if code in _XID_INFO else WARNING


def _sxid_severity(detail: str) -> str:
    return CRITICAL if detail.startswith((", Fatal", ", Severity 1")) else WARNING
