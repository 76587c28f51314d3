"""A job's work folder on one node: its files, its log and its status."""

from __future__ import annotations

import fcntl
import json
import os
import time
from pathlib import Path
from typing import Any

SCRIPT = "launch.sh"
LOG = "output.log"
STATUS = "status.json"
LOCK = "supervisor.lock"  # held for as long as the supervisor lives
STARTED = "accelops: rank started on "  # each rank prints this, and its node's name
HEAD, TAIL = 2 << 20, 6 << 20  # what is kept of a longer log


def stage(folder: str, files: dict[str, str]) -> None:
    """The folder may be there already, after a dropped connection."""
    Path(folder).mkdir(mode=0o700, exist_ok=True)
    if os.lstat(folder).st_uid != os.getuid() or os.path.islink(folder):
        raise PermissionError(f"{folder} belongs to another user")
    for name, text in files.items():
        Path(folder, name).write_text(text, encoding="utf-8")


def write_status(folder: str, status: dict[str, Any]) -> None:
    draft = Path(folder, f"{STATUS}.new")
    draft.write_text(json.dumps(status))
    draft.replace(Path(folder, STATUS))


def read_log(folder: str) -> str | None:
    """None where this node has no log: Slurm writes it on the node that runs the batch script."""
    path = Path(folder, LOG)
    if not path.exists():
        return None
    with path.open("rb") as log:
        data, skipped = log.read(HEAD), path.stat().st_size - HEAD - TAIL
        if skipped > 0:
            log.seek(skipped, os.SEEK_CUR)
            data += f"\n[{skipped} bytes left out]\n".encode()
        return (data + log.read(TAIL)).decode("utf-8", "replace")


def wait(folder: str, seconds: float) -> dict[str, Any]:
    """The job's status, as soon as it has ended or that much later."""
    deadline = time.monotonic() + seconds
    with Path(folder, LOCK).open() as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                supervised = False
            except BlockingIOError:
                supervised = True
            if not supervised or time.monotonic() > deadline:
                break
            time.sleep(0.1)
    status: dict[str, Any] = json.loads(Path(folder, STATUS).read_text())
    if not supervised:
        return {"end": "interrupted", "detail": "its supervisor was ended", **status, "text": read_log(folder)}
    return status
