"""A vendor's package repository, as the files that apt or dnf needs."""

from __future__ import annotations

import re

from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact, mirrored
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import BANNER, File, Watch

SOURCES = ["/etc/apt/sources.list", "/etc/apt/sources.list.d/*", "/etc/yum.repos.d/*.repo"]
WATCH = Watch(texts=SOURCES, paths=["/etc/apt/keyrings/accelops-*", "/etc/pki/rpm-gpg/accelops-*"])


def repository(
    node: Node, name: str, address: str, key: Artifact, suite: str = "/", components: str = "", key_name: str = ""
) -> list[File]:
    """No files where apt has this repository already: it refuses one source with two keys."""
    address = mirrored(node.settings, address).rstrip("/")
    if not re.fullmatch(r"(https?|file)://\S+", address):
        raise Refusal(f"{key.variable} must be a web address, not {address!r}.")
    if node.is_debian and _has_source(node, address):
        return []
    if not node.is_debian:
        key_path = f"/etc/pki/rpm-gpg/accelops-{key_name or name}"
        # Off except for our own installs, so no upgrade takes from it. The hotfix flag lifts module streams' filter.
        source = (
            f"{BANNER}[accelops-{name}]\nname={name}\nbaseurl={address}\nenabled=0\n"
            f"gpgcheck=1\ngpgkey=file://{key_path}\nmodule_hotfixes=1\n"
        )
        return [File(key_path, key, shared=True), File(f"/etc/yum.repos.d/accelops-{name}.repo", source, shared=True)]
    key_path = f"/etc/apt/keyrings/accelops-{key_name or name}.{'gpg' if key.name.endswith('.gpg') else 'asc'}"
    source = f"{BANNER}Types: deb\nURIs: {address}/\nSuites: {suite}\nSigned-By: {key_path}\n"
    source += f"Components: {components}\n" if components else ""
    return [
        File(key_path, key, shared=True),
        File(f"/etc/apt/sources.list.d/accelops-{name}.sources", source, shared=True),
    ]


def _has_source(node: Node, address: str) -> bool:
    mention = re.compile(rf"^[^#\n]*{re.escape(address.split('://', 1)[1])}/?(\s|$)", re.MULTILINE)
    return any(
        mention.search(text or "")
        for path, text in node.state["texts"].items()
        if path.endswith((".list", ".sources")) and "/accelops-" not in path
    )
