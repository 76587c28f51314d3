"""The benchmarks that come with Cambricon's CNCL.

Of their layout only the last line, the verdict, is known. So a figure is read only from a table that describes itself.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import lines, size_limited

_VERDICT = re.compile(r"All Result Check: {0,8}([A-Z]{1,16})")
_BUS_BANDWIDTH = re.compile(r"bus_?(bw|bandwidth)\(GB/s\)", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{1,12})?")


@dataclass
class CnclLog:
    error: str | None = None
    status: str = "incomplete"  # or passed, or wrong
    busbw_gbs: float | None = None  # of the last row, which is the largest size


@size_limited(CnclLog)
def parse(text: str) -> CnclLog:
    verdicts = _VERDICT.findall(text)
    if not verdicts:
        return CnclLog(error="It printed no `All Result Check`")
    if set(verdicts) != {"PASSED"}:
        return CnclLog(status="wrong")
    return CnclLog(status="passed", busbw_gbs=_figure(text) if len(verdicts) == 1 else None)


def _figure(text: str) -> float | None:
    table = [line.lstrip("#").replace(" (", "(").split() for line in lines(text[: text.index("All Result Check")])]
    headings = [words for words in table if any(map(_BUS_BANDWIDTH.fullmatch, words))]
    if len(headings) != 1:
        return None
    columns = [place for place, word in enumerate(headings[0]) if _BUS_BANDWIDTH.fullmatch(word)]
    rows = [words for words in table[table.index(headings[0]) + 1 :] if words and _NUMBER.fullmatch(words[0])]
    if len(columns) != 1 or not rows or any(len(row) != len(headings[0]) for row in rows):
        return None
    cell = rows[-1][columns[0]]
    return float(cell) or None if _NUMBER.fullmatch(cell) else None
