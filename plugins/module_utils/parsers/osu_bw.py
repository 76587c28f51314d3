"""The OSU benchmarks' `osu_bw`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    check_count,
    lines,
    not_output_of,
    size_limited,
)

_TITLE = re.compile(r"# OSU MPI(?:-([A-Z]{1,12}))? Bandwidth Test")
_ROW = re.compile(r"\s*([0-9]{1,12})\s+([0-9]{1,12}\.[0-9]{2})(\s|$)")


@dataclass
class Row:
    size_bytes: int
    gbs: float


@dataclass
class Bandwidth:
    error: str | None = None
    accelerator: str | None = None  # ROCM or CUDA; None where the buffers were in host memory
    rows: list[Row] = field(default_factory=list)


@size_limited(Bandwidth)
def parse(text: str) -> Bandwidth:
    result, started = Bandwidth(), False
    for line in lines(text):
        title, row = _TITLE.search(line), _ROW.match(line)
        if title:
            result.accelerator, started = title.group(1), True
        elif row and started:
            result.rows.append(Row(int(row.group(1)), round(float(row.group(2)) / 1000, 5)))  # its MB is 10^6 bytes
            check_count(result.rows)
    if not result.rows:
        result.error = "osu_bw ended without a result" if started else not_output_of("osu_bw", text)
    return result
