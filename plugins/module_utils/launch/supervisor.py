"""Watches over one job, detached from Ansible's connection, and ends it when a limit runs out."""

from __future__ import annotations

import fcntl
import os
import time
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.launch import processes
from ansible_collections.accelops.cluster.plugins.module_utils.launch.folder import LOCK, LOG, STARTED, write_status
from ansible_collections.accelops.cluster.plugins.module_utils.launch.launchers import Direct, Ended, Slurm


def start(folder: str, order: dict[str, Any]) -> None:
    """Returns at once. Asked again, as after a dropped connection, it starts nothing."""
    try:
        lock = os.open(os.path.join(folder, LOCK), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
    except FileExistsError:
        return
    fcntl.flock(lock, fcntl.LOCK_EX)
    write_status(folder, {"doing": "starting"})
    if os.fork():
        os.close(lock)
        return
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        os.closerange(3, lock)
        os.closerange(lock + 1, 1024)
        write_status(folder, _supervise(folder, order))
    finally:
        os._exit(0)


def _supervise(folder: str, order: dict[str, Any]) -> dict[str, Any]:
    launcher: Direct | Slurm | None = None
    try:
        launcher = Slurm(folder) if order["slurm"] else Direct(folder, order["peers"])
        _watch(folder, order, launcher)
    except Ended as ended:
        status = ended.status
    except Exception as error:
        status = {"end": "interrupted", "detail": f"{type(error).__name__}: {error}"}
    if launcher:
        status = launcher.finish(status)
    processes.end(folder, [os.getuid()])
    return status


def _watch(folder: str, order: dict[str, Any], launcher: Direct | Slurm) -> None:
    """Ends only by raising Ended."""
    submitted = time.monotonic()
    reason = launcher.queued()
    while reason:
        if time.monotonic() - submitted > order["queue_limit"]:
            raise Ended("queue", detail=reason)
        write_status(folder, {"doing": f"queued in Slurm ({reason})"})
        time.sleep(launcher.pause)
        reason = launcher.queued()

    write_status(folder, {"doing": "running"})
    begun = time.monotonic()
    output = Output(Path(folder, LOG), order["ranks"], begun)
    while True:
        time.sleep(launcher.pause)
        launcher.queued()
        now = time.monotonic()
        output.look(now)
        if now - begun > order["deadline"]:
            raise Ended("deadline")
        if not output.path.exists():
            continue
        if output.unstarted > 0 and now - begun > order["start_limit"]:
            raise Ended("no_start")
        # Each size takes twice as long as the last, so a slow but living run earns more patience as it goes.
        if output.unstarted <= 0 and order["silence"] and now - output.grew > max(order["silence"], 4 * output.gap):
            raise Ended("silence", detail=f"{now - output.grew:.0f}")


class Output:
    def __init__(self, path: Path, ranks: int, now: float) -> None:
        self.path, self.unstarted, self.grew = path, ranks, now
        self.gap = 0.0  # the longest pause so far, once the ranks have started
        self._size = self._counted = 0

    def look(self, now: float) -> None:
        size = self.path.stat().st_size if self.path.exists() else 0
        if size == self._size:
            return
        if self.unstarted <= 0:
            self.gap = max(self.gap, now - self.grew)
        else:
            with self.path.open("rb") as log:
                log.seek(self._counted)
                lines = log.read().rpartition(b"\n")[0]
            self._counted += len(lines)
            self.unstarted -= lines.count(STARTED.encode())
        self._size, self.grew = size, now
