"""perftest's `ib_write_bw`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    lines,
    not_output_of,
    size_limited,
)

# perftest's MB is 2^20 bytes; newer releases call it MiB.
_GBPS_PER_UNIT = {"Gb": 1.0, "MB": 8 * 2**20 / 1e9, "MiB": 8 * 2**20 / 1e9}
_HEADER = re.compile(r"BW average\[(Gb|MB|MiB)/sec\]")
_DECIMAL = r"[0-9]{1,12}\.[0-9]{2,9}"
_ROW = re.compile(rf"(?<!\S)([0-9]{{1,12}})\s+[0-9]{{1,12}}\s+{_DECIMAL}\s+({_DECIMAL})(\s+[0-9])?")
_COMPLAINT = re.compile(
    r"Couldn't |Unable to |Failed to |Failed status|Completion with error|IB device \S{1,64} not found"
    r"|Did not detect devices|Port number [0-9]{1,3} state is"
)


@dataclass
class Row:
    size_bytes: int
    average_gbps: float


@dataclass
class Bandwidth:
    error: str | None = None
    bandwidth_gbps: float | None = None
    rows: list[Row] = field(default_factory=list)


@size_limited(Bandwidth)
def parse(text: str) -> Bandwidth:
    result = Bandwidth()
    scale = None
    has_rate_column = started = False
    for line in lines(text):
        header, row = _HEADER.search(line), _ROW.search(line) if scale else None
        if header:
            scale, has_rate_column = _GBPS_PER_UNIT[header.group(1)], "MsgRate" in line
        elif row and scale and (row.group(3) or not has_rate_column):
            result.rows.append(Row(int(row.group(1)), round(float(row.group(2)) * scale, 6)))
        elif not result.error and _COMPLAINT.search(line):
            result.error = line[:MAX_VALUE]
        started = started or bool(header) or "BW Test" in line or "Waiting for client" in line
    result.bandwidth_gbps = max((row.average_gbps for row in result.rows), default=None)
    if not result.rows and not result.error:
        result.error = "ib_write_bw ended without a result" if started else not_output_of("ib_write_bw", text)
    return result
