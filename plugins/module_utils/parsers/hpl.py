"""HPL: netlib's, hpcc's, rocHPL, HPL_GPU and NVIDIA's."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Match

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    check_count,
    lines,
    not_output_of,
    number,
    size_limited,
)

_COUNT = r"\s+([0-9]{1,12})"
_FIGURE = r"([-+.0-9eE]{1,24}|-?inf|-?nan)"
_ROW = re.compile(
    rf"W(?<![A-Za-z0-9]W)[RC][0-9A-Za-z]{{0,16}}{_COUNT * 4}\s+{_FIGURE}\s+{_FIGURE}(?:\s+\(\s*{_FIGURE}\))?"
)
_HEADER = re.compile(r"T/V\s+N\s+NB\s")
_VERDICT = re.compile(r"=\s*([^\s=]{1,400})\s+\.{2,12}\s*(PASSED|FAILED)")
_COMPLAINT = re.compile(
    r"HPL ERROR|>>> [A-Z]|problem size too large|out of memory|Residual Check: FAILED"
    r"|exited on signal|exited with non-zero status"
)


@dataclass
class Run:
    status: str = "incomplete"  # passed, wrong, unchecked or incomplete
    n: int | None = None
    nb: int | None = None
    p: int | None = None
    q: int | None = None
    seconds: float | None = None
    gflops: float | None = None
    gflops_per_gpu: float | None = None  # only NVIDIA's HPL prints it
    residual: float | None = None


@dataclass
class HplLog:
    error: str | None = None
    runs: list[Run] = field(default_factory=list)
    finished: bool = False  # HPL printed "End of Tests"


@size_limited(HplLog)
def parse(text: str) -> HplLog:
    log = HplLog()
    complaints: list[str] = []
    for line in lines(text):
        check_count(log.runs)
        row = _ROW.search(line)
        if row:
            _read_row(_open_run(log), row)
        elif "Begin of HPL section" in line and log.runs[-1:] == [Run()]:
            log.runs.pop()  # hpcc prints HPL's banner at its own start too
        elif "HPLinpack " in line:
            log.runs.append(Run())
            log.finished = False
        elif _HEADER.search(line):
            _open_run(log)
        elif "||Ax-b||" in line:
            _read_residual(log, line)
        elif "End of Tests" in line:
            log.finished = True
        elif len(complaints) < 2 and _COMPLAINT.search(line):
            # HPL gives the place on one line and the reason on the next.
            complaints.append(line[:MAX_VALUE])
    log.error = " ".join(complaints) or (None if log.runs else not_output_of("HPL", text))
    return log


def _open_run(log: HplLog) -> Run:
    """The run that still waits for its result row."""
    if not log.runs or log.runs[-1] != Run():
        log.runs.append(Run())
    return log.runs[-1]


def _read_row(run: Run, row: Match[str]) -> None:
    run.n, run.nb, run.p, run.q = map(int, row.group(1, 2, 3, 4))
    run.seconds, run.gflops, run.gflops_per_gpu = map(number, row.group(5, 6, 7))
    run.status = "unchecked"


def _read_residual(log: HplLog, line: str) -> None:
    verdict = _VERDICT.search(line)
    if not verdict and "FAILED" not in line:
        return
    run = log.runs[-1] if log.runs else _open_run(log)
    if run.status == "wrong":
        return
    run.residual = number(verdict.group(1)) if verdict else None
    if "FAILED" in line or run.residual is None:
        run.status = "wrong"
    elif run.status == "unchecked" and "||A||_1" not in line:
        # HPL 1.0 checks three residuals, and only the last is free of the 1-norm.
        run.status = "passed"
