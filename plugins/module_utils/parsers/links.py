"""`nvidia-smi nvlink` and `mthreads-gmi mtlink`, with `-s` for states or `-e` for error counters."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.devices import Link
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    check_count,
    lines,
    not_output_of,
    number,
    size_limited,
    string,
)

_GPU = re.compile(r"GPU ?([0-9]{1,4})\s*:([^(]*)(?:\(UUID ?: ?([^\s)]+))?")
_LINK = re.compile(r"(?:MT)?Link ?([0-9]{1,4})\b[\s:]*(.*)", re.IGNORECASE)
_SPEED = re.compile(r"([0-9.]{1,12}) ?GB/s")
_DOWN = re.compile(r"\b(?:inactive|down|disabled)\b", re.IGNORECASE)
_UP = re.compile(r"\b(?:active|up)\b", re.IGNORECASE)
_COUNTER = re.compile(r"([0-9]{1,20}) ([a-z ]{1,60})$|([A-Za-z][\w ]{1,60}): ?([0-9]{1,20})$")
_COMPLAINT = re.compile(r"Error\b|Unable to |Failed to |NVIDIA-SMI has failed|No devices were found")


@dataclass
class DeviceLinks:
    index: int
    name: str | None = None
    uuid: str | None = None
    links: list[Link] = field(default_factory=list)  # empty for a card that has none
    all_inactive: bool = False  # said of a PCIe card without bridges too, so no fault by itself


@dataclass
class LinkReport:
    error: str | None = None
    devices: list[DeviceLinks] = field(default_factory=list)


@size_limited(LinkReport)
def parse(text: str) -> LinkReport:
    report = LinkReport()
    devices: dict[int, DeviceLinks] = {}
    links: dict[tuple[int, int], Link] = {}
    device = None
    for line in lines(text):
        gpu, link = _GPU.match(line), _LINK.match(line)
        if gpu:
            index = int(gpu.group(1))
            device = devices.setdefault(index, DeviceLinks(index, string(gpu.group(2)), string(gpu.group(3))))
        elif device and link:
            key = (device.index, int(link.group(1)))
            if key not in links:
                links[key] = Link(key[1])
                device.links.append(links[key])
                check_count(links)
            _read_link(link.group(2), links[key])
        elif device and "all links are inactive" in line.lower():
            device.all_inactive = True
        elif _COMPLAINT.match(line) or line.startswith("NVML: "):
            report.error = report.error or line[:MAX_VALUE]
    report.devices = list(devices.values())
    for device in report.devices:
        device.all_inactive |= bool(device.links) and all(link.active is False for link in device.links)
    if not devices and not report.error:
        report.error = not_output_of("nvidia-smi nvlink or mthreads-gmi mtlink", text)
    return report


def _read_link(text: str, link: Link) -> None:
    counter, speed = _COUNTER.match(text), _SPEED.search(text)
    if counter:
        name, count = counter.group(2) or counter.group(3), counter.group(1) or counter.group(4)
        link.errors["_".join(name.lower().split())] = int(count)
        return
    if speed:
        link.speed_gbs = number(speed.group(1))
    if _DOWN.search(text):
        link.active = False
    elif speed or _UP.search(text):
        link.active = link.speed_gbs != 0
