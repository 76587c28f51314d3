"""Ends our own processes, which are known by a variable in their environment and by their owner."""

from __future__ import annotations

import os
import re
import signal
import time
from contextlib import suppress
from typing import Collection

from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree

MARK = "ACCELOPS_JOB"  # holds the job's folder
GRACE = 4  # seconds; mpirun uses them to end the ranks on other nodes


def marked(folder: str, owners: Collection[int]) -> list[int]:
    proc, wanted, found = Tree("/").under("/proc"), f"{MARK}={folder}".encode(), []
    for pid in filter(str.isdecimal, proc.names()):
        owner = re.search(r"^Uid:\s*([0-9]+)", proc.text(f"{pid}/status") or "", re.M)
        if owner and int(owner.group(1)) in owners and wanted in proc.data(f"{pid}/environ").split(b"\0"):
            found.append(int(pid))
    return found


def end(folder: str, owners: Collection[int]) -> list[int]:
    """Returns those that outlive SIGKILL, as a process does that is stuck in a driver."""
    left = marked(folder, owners)
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        for pid in left:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        deadline = time.monotonic() + GRACE
        while left and time.monotonic() < deadline:
            time.sleep(0.1)
            left = marked(folder, owners)
    return left
