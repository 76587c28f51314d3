"""Turns the toolkit's archives into work for the musa_parts module."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.module_utils.musa.installer import HOME
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.parts import KINDS, Part
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.present import PROOF
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.releases import line
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.stack import Stack
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Wanted

SCRIPTS = {"toolkit": "install.sh", "mudnn": "install_mudnn.sh", "mccl": "install.sh"}
UNPACKED = 3  # times an archive's size


def _arguments(stack: Stack, part: Part) -> list[str]:
    """The guide's `-id /usr/local` would put MCCL where neither the toolkit nor its users look."""
    old_mccl = part.kind == "mccl" and (line(part.version) < (2,) if part.version else stack.sdk < (4, 2))
    return ["-i"] if part.kind == "mudnn" or old_mccl else []


def add(stack: Stack, part: Part, wanted: Wanted, **job: object) -> None:
    if part.kind in SCRIPTS:
        job |= {"script": SCRIPTS[part.kind], "arguments": _arguments(stack, part), "proof": PROOF[part.kind]}
    container = stack.present.container
    wanted.uploads[part.kind] = part.artifact
    wanted.steps[part.kind] = f"install {part.name}" + (f" in the container {container}" if container else "")
    wanted.data.setdefault("parts", []).append({"name": part.kind, "origin": part.name, **job})
    wanted.data["container"] = container
    wanted.disruptive |= stack.present.has(part.kind)
    local = stack.library.at_hand(part.artifact)
    mib = local.stat().st_size >> 20 if local else 0
    for folder, times in (("/var", 1 + UNPACKED), ("/var" if container else "/usr/local", UNPACKED)):
        wanted.disk_mib[folder] = wanted.disk_mib.get(folder, 0) + times * mib


def add_library(stack: Stack, kind: str, wanted: Wanted, without: str) -> None:
    """A toolkit that the site installed is not refused for lack of a library that we have no archive of."""
    if not stack.library_due(kind):
        return
    ours = stack.replaces_toolkit or "toolkit" in stack.present.origins
    if part := stack.find(kind, wanted.problems, required=ours, without=without):
        add(stack, part, wanted)
    else:
        message = f"{HOME} has no {KINDS[kind].title}."
        wanted.findings.append(Finding(f"musa_{kind}", "warning", message, stack.absence(kind, without)))


def unreachable(stack: Stack) -> list[str]:
    container, answer = stack.present.container, stack.node.state["commands"]["musa files"]
    if (homes := stack.present.unlinked) and stack.present.home == HOME:
        return [f"It has {' and '.join(homes)}, but no {HOME}. Link that to one, or set musa_toolkit_version to one."]
    if answer["rc"] == 0:
        return []
    if container:
        return [f"The container {container} (musa_toolkit_container) must be running: {answer['error']}"]
    return [f"{HOME} could not be listed: {answer['error']}"]
