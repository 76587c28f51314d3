"""The driver and the toolkit that a node has now."""

from __future__ import annotations

import json
from dataclasses import asdict
from functools import cached_property
from posixpath import dirname
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.musa.installer import HOME, RECORD, UNFINISHED, inside
from ansible_collections.accelops.cluster.plugins.module_utils.parsers import musa_version_query
from ansible_collections.accelops.cluster.plugins.plugin_utils.ledger import FOLDER
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.parts import Part, named
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.releases import matches
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Watch

DRIVER_PACKAGES = ("musa", "mthreads-driver")
DRIVER_RECORD = f"{FOLDER}/musa-driver.json"
DRIVER_FILES = "/var/lib/dpkg/info/musa.list"
# The file that shows each part to be there, under HOME.
PROOF = {"toolkit": "bin/musa_version_query", "mudnn": "lib/libmudnn.so", "mccl": "lib/libmccl.so"}


def watch(settings: dict[str, Any]) -> Watch:
    """The toolkit is asked about by commands, which serve a container as well as the host."""
    container = settings["musa_toolkit_container"]
    paths = [HOME, *(f"{HOME}*/{path}" for path in PROOF.values()), f"{UNFINISHED}*"]
    listing = f"ls -d {' '.join(paths)} 2>/dev/null; cat {RECORD} 2>/dev/null; true"
    commands = {"musa files": inside(container, ["sh", "-c", listing])}
    if container:
        commands["musa versions"] = inside(container, [f"{HOME}/{PROOF['toolkit']}"])
    packages = [*DRIVER_PACKAGES, "mt-peermem", "musa-toolkit", "mt-container-toolkit"]
    return Watch(texts=[DRIVER_RECORD], stats=[DRIVER_FILES], packages=packages, commands=commands)


def stored(text: str | None) -> dict[str, Any]:
    """One of our records; a damaged one claims nothing."""
    try:
        found = json.loads(text or "")
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def record(**values: Any) -> str:
    return json.dumps({"format": 1, **values}) + "\n"


class Present:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.facts: dict[str, Any] = node.facts.get("musa") or {}
        self.container: str | None = node.settings["musa_toolkit_container"] or None
        lines = (node.output("musa files") or "").splitlines()
        self.paths = {line for line in lines if line.startswith("/")}
        # By part, the archive that we installed it from.
        self.origins: dict[str, str] = stored("".join(one for one in lines if one not in self.paths)).get("parts", {})

    @property
    def driver_package(self) -> str | None:
        return next((name for name in DRIVER_PACKAGES if self.node.package(name)), None)

    @property
    def has_driver(self) -> bool:
        return bool(self.driver_package or self.facts.get("devices"))

    @property
    def driver(self) -> str | None:
        return self.node.package(self.driver_package) if self.driver_package else self.facts.get("driver_version")

    @property
    def driver_origin(self) -> Part | None:
        """The file that we installed it from, unless someone has replaced the package since."""
        ours, theirs = self.node.file(DRIVER_RECORD), self.node.file(DRIVER_FILES)
        name = stored(self.node.text(DRIVER_RECORD)).get("package")
        current = ours and self.node.package("musa") and (not theirs or theirs["mtime"] <= ours["mtime"])
        return Part("driver", name) if name and current else None

    @property
    def unlinked(self) -> list[str]:
        """The toolkits' own folders, where the installer left out the link."""
        homes = sorted(dirname(dirname(path)) for path in self.paths if path.endswith(PROOF["toolkit"]))
        return [] if HOME in self.paths else homes

    @cached_property
    def home(self) -> str:
        """Without the link, the folder of a lone toolkit or of the pinned one."""
        homes, given = self.unlinked, named(self.node, "toolkit")
        pin = self.node.settings["musa_toolkit_version"] or (given.version if given else None)
        if len(homes) > 1 and pin:
            homes = [home for home in homes if matches(pin, home.partition("-")[2] or None)]
        return homes[0] if len(homes) == 1 else HOME

    def has(self, kind: str) -> bool:
        whole = f"{UNFINISHED}{kind}" not in self.paths
        return whole and (f"{self.home}/{PROOF[kind]}" in self.paths if kind in PROOF else kind in self.origins)

    @cached_property
    def versions(self) -> dict[str, Any]:
        """What musa_version_query says."""
        if not self.container:
            return self.facts.get("toolkit") or {"error": "it did not run", "versions": {}}
        result = self.node.state["commands"]["musa versions"]
        found = asdict(musa_version_query.parse(result["stdout"]))
        return found if result["rc"] == 0 else found | {"error": result["error"]}

    @property
    def toolkit(self) -> str | None:
        if not self.has("toolkit"):
            return None
        return self.versions["versions"].get("musa_toolkits") or self.home.partition("-")[2] or None
