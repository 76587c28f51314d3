"""NVIDIA's package repository for a node's system."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact, mirrored
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.repositories import repository
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import File

BASE = "https://developer.download.nvidia.com/compute/cuda/repos"
KEYS = {
    "ubuntu2204": "cuda-archive-keyring.gpg",
    "ubuntu2404": "cuda-archive-keyring.gpg",
    "debian12": "cuda-archive-keyring.gpg",
    "debian13": "8793F200.pub",
    "rhel9": "D42D0685.pub",
    "kylin10": "D42D0685.pub",
}


def distribution(node: Node) -> str:
    """NVIDIA's name for the node's system."""
    system = node.platform["os"]
    version = (system["version"] or "").lstrip("V")
    if system["id"] == "ubuntu":
        return f"ubuntu{version.replace('.', '')}"
    name = "rhel" if system["family"] == "redhat" and system["id"] != "kylin" else system["id"]
    return f"{name}{version.partition('.')[0]}"


def files(node: Node) -> list[File]:
    name, address = distribution(node), node.settings["nvidia_driver_repository"]
    if not address and name not in KEYS:
        raise Refusal(f"NVIDIA's repository for {name} is not known. Set nvidia_driver_repository to its address.")
    address = address or f"{BASE}/{name}/{'sbsa' if node.platform['arch'] == 'aarch64' else node.platform['arch']}"
    usual = KEYS.get(name) or KEYS["debian12" if node.is_debian else "rhel9"]
    key = node.settings["nvidia_driver_repository_key"] or f"{mirrored(node.settings, address).rstrip('/')}/{usual}"
    return repository(node, "cuda", address, Artifact(key, "nvidia_driver_repository"))
