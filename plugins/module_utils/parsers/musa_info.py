"""`musaInfo`, which shows that the toolkit can open the devices."""

from __future__ import annotations

import re

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.devices import Device, DeviceReport
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.fields import Fields, mebibytes
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    check_count,
    lines,
    not_output_of,
    size_limited,
)

_HEADING = re.compile(r"device#\s*([0-9]{1,4})$")


@size_limited(DeviceReport)
def parse(text: str) -> DeviceReport:
    report = DeviceReport()
    devices: list[tuple[int, Fields]] = []
    for line in lines(text):
        heading = _HEADING.match(line)
        if heading:
            devices.append((int(heading.group(1)), Fields()))
            check_count(devices)
        elif line.startswith("error:"):
            report.error = report.error or line[:MAX_VALUE]
        elif devices:
            devices[-1][1].add_line(line)
    report.devices = [_device(index, fields) for index, fields in devices]
    if not devices and not report.error:
        report.error = not_output_of("musaInfo", text)
    return report


def _device(index: int, fields: Fields) -> Device:
    major, minor = fields.integer("major"), fields.integer("minor")
    return Device(
        index=index,
        name=fields.text("Name"),
        architecture=None if major is None or minor is None else f"mp_{major}{minor}",
        memory_total_mib=mebibytes(fields.text("totalGlobalMem")),
    )
