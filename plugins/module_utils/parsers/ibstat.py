"""`ibstat`, for all adapters or for one port."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    check_count,
    integer,
    key_value,
    lines,
    not_output_of,
    number,
    size_limited,
    string,
)

_ADAPTER = re.compile(r"(?:CA|Switch|Router|iWARP RNIC|RNIC):? '([^']{1,64})'")
_PORT = re.compile(r"Port ([0-9]{1,3}):")
_COMPLAINTS = ("ibpanic:", "ibstat: iberror")


@dataclass
class Port:
    adapter: str
    port: int
    state: str | None = None
    physical_state: str | None = None
    rate_gbps: float | None = None
    link_layer: str | None = None  # InfiniBand or Ethernet
    guid: str | None = None
    lid: int | None = None
    sm_lid: int | None = None
    adapter_type: str | None = None
    firmware: str | None = None
    node_guid: str | None = None


@dataclass
class PortReport:
    error: str | None = None
    ports: list[Port] = field(default_factory=list)


@size_limited(PortReport)
def parse(text: str) -> PortReport:
    report = PortReport()
    name = ""
    adapter: dict[str, str] = {}
    port: Port | None = None
    for line in lines(text):
        adapter_heading, port_heading = _ADAPTER.match(line), _PORT.match(line)
        if adapter_heading:
            name, adapter, port = adapter_heading.group(1), {}, None
        elif port_heading and name:
            port = Port(name, int(port_heading.group(1)))
            port.adapter_type = string(adapter.get("ca type"))
            port.firmware = string(adapter.get("firmware version"))
            port.node_guid = string(adapter.get("node guid"))
            report.ports.append(port)
            check_count(report.ports)
        elif line.startswith(_COMPLAINTS):
            report.error = report.error or line[:MAX_VALUE]
        elif port:
            _read_field(port, *key_value(line))
        elif name:
            adapter.update([key_value(line)])
    if not report.ports and not report.error:
        report.error = f"ibstat lists no port of {name}" if name else not_output_of("ibstat", text)
    return report


def _read_field(port: Port, key: str, value: str) -> None:
    if key == "state":
        port.state = string(value)
    elif key == "physical state":
        port.physical_state = string(value)
    elif key == "rate":
        port.rate_gbps = number(value)
    elif key == "link layer":
        # libibumad says IB where the kernel names no link layer.
        port.link_layer = "InfiniBand" if value == "IB" else string(value)
    elif key == "port guid":
        port.guid = string(value)
    elif key == "base lid":
        port.lid = integer(value)
    elif key == "sm lid":
        port.sm_lid = integer(value)
