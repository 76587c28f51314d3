"""A run's folder on the controller."""

from __future__ import annotations

import os
import re
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.report.text import mask


def root_of(setting: str | None) -> Path:
    return Path(setting or "results").expanduser().absolute()


def obstacle(root: Path) -> str | None:
    """Why results could not be written there."""
    nearest = next(path for path in (root, *root.parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):
        return f"{nearest} is not a folder"
    if not os.access(nearest, os.W_OK | os.X_OK):
        return f"{nearest} is not writable"
    latest = root / "latest"
    return f"{latest} is a folder, where the link to the newest run belongs" if _is_real_folder(latest) else None


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def create(root: Path, time: datetime) -> Path:
    """Names sort by time, and hold no colon, which Windows and scp would trip over."""
    root.mkdir(parents=True, exist_ok=True)
    stamp, numbers = time.strftime("%Y%m%dT%H%M%SZ"), count(2)
    folder = root / stamp
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = root / f"{stamp}-{next(numbers)}"
        else:
            return folder


def point_latest(folder: Path) -> None:
    draft = folder.with_name(f".latest-{folder.name}")
    draft.symlink_to(folder.name)
    draft.replace(folder.with_name("latest"))


def keep_logs(folder: Path, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Copies each result's log and files, and returns the results with paths relative to `folder`."""
    kept: dict[str, str] = {}

    def keep(source: str | None, name: str) -> str | None:
        if not source or not Path(source).is_file():
            return None
        if source not in kept:
            kept[source] = f"logs/{name}"
            (folder / "logs").mkdir(exist_ok=True)
            # Latin-1 maps every byte to itself, so all but the secrets stays as the program wrote it.
            (folder / kept[source]).write_bytes(mask(Path(source).read_bytes().decode("latin-1")).encode("latin-1"))
        return kept[source]

    copies = []
    for number, result in enumerate(results, 1):
        stem = _plain("-".join([f"{number:04}", result["suite"], *result["nodes"][:2], result.get("adapter") or ""]))
        files = {name: keep(path, f"{stem}-{_plain(name)}") for name, path in (result.get("files") or {}).items()}
        log = keep(result.get("log"), f"{stem}.log")
        copies.append({**result, "log": log, "files": {name: path for name, path in files.items() if path}})
    return copies


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", name)[:100].strip("-")
