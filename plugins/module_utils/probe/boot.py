"""What the next boot will start, and where our kernel arguments stand."""

from __future__ import annotations

import json
import re
from dataclasses import asdict
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline, files, lasting, trial
from ansible_collections.accelops.cluster.plugins.module_utils.boot.loader import Loader, find
from ansible_collections.accelops.cluster.plugins.module_utils.boot.record import Record
from ansible_collections.accelops.cluster.plugins.module_utils.boot.script import BootError, Entry
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree


def _release(tree: Tree, entry: Entry) -> str | None:
    name = (entry.linux or ("", ""))[0].rpartition("/")[2]
    found = re.search(r"vmlinu[xz]-([^/]+?)(\.efi\.signed)?$", tree.target(f"/boot/{name}") or name)
    return found.group(1) if found else None


def _grub(loader: Loader, record: Record) -> dict[str, Any]:
    default = loader.entry()
    once = loader.variables.get("next_entry") or None
    try:
        coming = loader.entry(once)
    except BootError:  # the firmware's set-up, say
        coming = default
    running = cmdline.split(loader.tree.text("/proc/cmdline") or "")
    ours = record.tried if once == trial.ID else record.kept
    return {
        "next_kernel": _release(loader.tree, coming),
        "pending_arguments": [
            one for one in cmdline.lacking(running, ours) if cmdline.satisfies(loader.words(coming), [one])
        ],
        "default_entry": asdict(default),
        "arguments": loader.words(default),
        "variables": loader.variables,
        "next_entry": once,
        "can_try": "custom.cfg" in loader.config and "next_entry" in loader.config,
        "unwritable_on": loader.unwritable_on(),
        "trial_entry": files.block(files.read(loader.path("custom.cfg"))),
        "intact": lasting.intact(loader, record),
    }


def probe(root: str = "/") -> dict[str, Any]:
    """The keys after `error` are there only when a loader was read."""
    found: dict[str, Any] = {"loader": None, "next_kernel": None, "pending_arguments": [], "error": None}
    try:
        loader = find(root)
        if loader:
            record = lasting.recall(loader)
            found.update(loader=loader.kind, folder=loader.folder, record=asdict(record))
            found.update(_grub(loader, record))
    except (BootError, OSError, TypeError, AttributeError) as error:  # the last two: a record that was edited
        found["error"] = str(error)
    return dict(json.loads(json.dumps(found, ensure_ascii=False).encode("utf-8", "replace")))  # Ansible wants UTF-8
