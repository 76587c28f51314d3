"""AMD's package repositories for a node's system."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.plugin_utils.amd.choice import OLDEST, Release, short
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.repositories import repository
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import File

# Debian takes Ubuntu's packages.
SUITES = {"ubuntu 22.04": "jammy", "ubuntu 24.04": "noble", "debian 12": "jammy", "debian 13": "noble"}
FIRST_NOBLE = FIRST_EL_FOLDER = (6, 2, 0)


def _suite(node: Node, version: Release) -> str:
    """Empty for EL."""
    system, arch = node.platform["os"], node.platform["arch"]
    name = f"{system['id']} {system['version']}"
    is_el9 = system["family"] == "redhat" and (system["version"] or "").partition(".")[0] == "9"
    if arch != "x86_64" or not (is_el9 or name in SUITES):
        raise Refusal(f"AMD has no packages for {name} on {arch}. Install the driver and ROCm another way first.")
    suite = SUITES.get(name, "")
    if version < (oldest := FIRST_NOBLE if suite == "noble" else OLDEST):
        raise Refusal(f"AMD's packages for {name} begin with release {short(oldest)}, not {short(version)}.")
    return suite


def _files(node: Node, name: str, version: Release, apt: str, dnf: str) -> list[File]:
    suite, base = _suite(node, version), node.settings["amdgpu_driver_repository"].rstrip("/")
    key = node.settings["amdgpu_driver_repository_key"] or f"{base}/rocm/rocm.gpg.key"
    address = f"{base}/{apt if suite else dnf}"
    return repository(node, name, address, Artifact(key, "amdgpu_driver_repository"), suite, "main", key_name="amd")


def _by_system(node: Node, name: str, folder: str, version: Release) -> list[File]:
    top, family = f"{folder}/{short(version)}", "el" if version >= FIRST_EL_FOLDER else "rhel"
    return _files(node, name, version, f"{top}/ubuntu", f"{top}/{family}/{node.platform['os']['version']}/main/x86_64")


def of_driver(node: Node, version: Release) -> list[File]:
    return _by_system(node, "amdgpu", "amdgpu", version)


def of_rocm(node: Node, version: Release, driver: Release | None) -> list[File]:
    """With the one that holds its libdrm, which before ROCm 7 is the driver's of the same release."""
    family = "el9" if version >= FIRST_EL_FOLDER else "rhel9"
    files = _files(node, "rocm", version, f"rocm/apt/{short(version)}", f"rocm/{family}/{short(version)}/main")
    if version == driver:
        return files + of_driver(node, version)
    return files + _by_system(node, "amd-graphics", "graphics" if version[0] >= 7 else "amdgpu", version)
