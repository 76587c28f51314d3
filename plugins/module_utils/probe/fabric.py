"""Which InfiniBand fabric each linked port is on, and who manages it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import ibstat, sminfo
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run

OUR_UNITS = "accelops-opensm-*.service"
# One line of `ibnetdiscover --ports` starts: type, lid, port number, GUID.
ENDPOINT = re.compile(r"^(CA|SW|RT) +\d+ +\d+ (0x[0-9a-f]{16})", re.MULTILINE)


def probe(manager: bool) -> list[dict[str, Any]]:
    """Walking a fabric is costly, so only a node that manages one, or may have to, looks."""
    manager = manager or any(Path("/etc/systemd/system").glob(OUR_UNITS))
    known: dict[str, dict[str, Any]] = {}
    ports = []
    for port in ibstat.parse(run(["ibstat"]).stdout).ports:
        if port.physical_state != "LinkUp" or port.link_layer not in ("InfiniBand", "IB") or not port.guid:
            continue
        if not manager and port.state == "Active":
            continue
        guid = f"0x{int(port.guid, 16):016x}"
        if guid not in known:
            known.update(_discover(["-C", str(port.adapter), "-P", str(port.port)]))
        ports.append({"guid": guid, **known.get(guid, {"fabric": None, "master": None})})
    return ports


def _discover(where: list[str]) -> dict[str, dict[str, Any]]:
    """The same description for every adapter port on the fabric, which is named by its lowest GUID."""
    endpoints = ENDPOINT.findall(run(["ibnetdiscover", "--ports", *where], timeout=120).stdout)
    switches = [guid for kind, guid in endpoints if kind == "SW"]
    adapters = [guid for kind, guid in endpoints if kind == "CA"]
    found = sminfo.parse(run(["sminfo", *where], timeout=10).stdout)
    master = {"guid": found.guid, "priority": found.priority} if found.state == "master" else None
    fabric = {"fabric": min(switches or adapters, default=None), "master": master}
    return dict.fromkeys(adapters, fabric)
