"""What the node remembers of our kernel arguments."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields

from ansible_collections.accelops.cluster.plugins.module_utils.boot import files
from ansible_collections.accelops.cluster.plugins.module_utils.boot.script import BootError
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree

FORMAT = 1
PATH = "/var/lib/accelops/kernel-arguments.json"


@dataclass
class Record:
    kept: list[str] = field(default_factory=list)  # the arguments that every boot gets
    added: list[str] = field(default_factory=list)  # their options that the node did not have before
    removed: list[str] = field(default_factory=list)  # the node's own options that stood against them
    defaults: str = ""  # our lines among GRUB's settings
    tried: list[str] = field(default_factory=list)  # the arguments of the last trial, until they are kept
    tried_from: str = ""  # the id of the boot during which it was armed

    @classmethod
    def load(cls, tree: Tree) -> Record:
        try:
            stored = json.loads(tree.text(PATH) or "")
            if stored["format"] > FORMAT:
                raise BootError(f"{PATH} comes from a newer release of accelops.cluster. Upgrade the collection.")
            return cls(**{part.name: stored[part.name] for part in fields(cls) if part.name in stored})
        except (ValueError, KeyError, TypeError):
            return cls()  # absent or damaged: claiming nothing removes nothing

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n" if self != Record() else ""

    def save(self, tree: Tree) -> None:
        files.write(tree.path(PATH), self.text())
