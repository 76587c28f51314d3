"""The record, kept on each node, of the files and packages that a role added there."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import File, Watch

FORMAT = 1
FOLDER = "/var/lib/accelops"
MARKERS = "/run/accelops"  # emptied by every boot
WATCH = Watch(texts=[f"{FOLDER}/*.*.json", f"{MARKERS}/reboot-*"])


@dataclass
class Ledger:
    path: str
    files: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, node: Node, role: str, phase: str) -> Ledger:
        path = f"{FOLDER}/{role}.{phase}.json"
        try:
            stored = json.loads(node.text(path) or "")
            if stored["format"] > FORMAT:
                raise Refusal(f"{path} comes from a newer release of accelops.cluster. Upgrade the collection.")
            return cls(path, set(stored["files"]), set(stored["packages"]))
        except (ValueError, KeyError, TypeError):
            return cls(path)  # absent or damaged: claiming nothing removes nothing

    def as_file(self) -> File:
        stored = {"format": FORMAT, "files": sorted(self.files), "packages": sorted(self.packages)}
        return File(self.path, json.dumps(stored, indent=2) + "\n")


def reboot_marker(role: str) -> str:
    """Exists from the moment that the role starts to install a driver until the next boot."""
    return f"{MARKERS}/reboot-{role}"
