"""mtgpu's options: those that the user wants, in its settings file and in the running module."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.musa import conf
from ansible_collections.accelops.cluster.plugins.plugin_utils import kernels
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import File, Wanted, Watch

RUNNING = "/sys/module/mtgpu/parameters"
TRUTHS = {"Y": "1", "N": "0", "y": "1", "n": "0"}


def _asked(settings: dict[str, Any]) -> dict[str, str]:
    display = {"display": settings["musa_driver_display"]} if settings["musa_driver_display"] else {}
    given = settings["musa_driver_options"] | display
    return {name: str(int(value) if isinstance(value, bool) else value).strip() for name, value in given.items()}


def check(settings: dict[str, Any]) -> list[str]:
    return [
        f"musa_driver_options holds {name}: {value!r}. Give an option's name, and one word or number as its value."
        for name, value in _asked(settings).items()
        if not (re.fullmatch(r"\w+", name, re.ASCII) and re.fullmatch(r"[\w.,:/+-]+", value, re.ASCII))
        or value == "None"
    ]


def watch(settings: dict[str, Any]) -> Watch:
    names = ["disable_driver", "enable_rdma", *_asked(settings)]
    texts = [conf.PATH, *(f"{RUNNING}/{name}" for name in names)]
    return Watch(texts=texts, commands={"mtgpu options": conf.LIST_OPTIONS})


def _wished(node: Node) -> dict[str, str]:
    return ({"enable_rdma": "1"} if node.platform["adapters"] else {}) | _asked(node.settings)


def _known(node: Node) -> set[str]:
    return conf.option_names(node.output("mtgpu options") or "")


def _plain(value: str) -> str:
    """sysfs shows 0x15B3 as 5555, and a switch as Y or N."""
    with suppress(ValueError):
        return str(int(value, 0))
    return TRUTHS.get(value, value)


def running(node: Node, name: str) -> str | None:
    text = node.text(f"{RUNNING}/{name}")
    return None if text is None else _plain(text.strip())


def stale(node: Node) -> list[str]:
    """The options that the loaded module has not taken yet."""
    return [
        f"{name}={value}" for name, value in _wished(node).items() if running(node, name) not in (None, _plain(value))
    ]


def add_step(node: Node, earlier: str, wanted: Wanted) -> None:
    """For a driver that is yet to be installed, and so cannot be asked for its options."""
    autoload = node.settings["musa_driver_autoload"]
    if _wished(node) or earlier or not autoload:
        wanted.steps["options"] = f"merge the module's options into {conf.PATH}"
        wanted.data["options"] = {"options": _wished(node), "autoload": autoload, "earlier": earlier}
        wanted.data["initramfs"] = kernels.initramfs_command(node)


def add_file(node: Node, earlier: str, wanted: Wanted) -> None:
    """For a driver that is there."""
    if node.output("mtgpu options") is None:
        return
    text, found = node.text(conf.PATH) or "", node.file(conf.PATH) or {"mode": "0644", "owner": "root"}
    merged = conf.merge(text, _wished(node), node.settings["musa_driver_autoload"], earlier, _known(node))
    if merged != text:
        wanted.files.append(File(conf.PATH, merged, found["mode"], found["owner"], shared=True))
    ours = conf.BEGIN in merged or earlier
    if merged != text or (ours and node.file(conf.PATH) and kernels.initramfs_lacks(node, conf.PATH)):
        wanted.steps["initramfs"] = "rebuild the initramfs with mtgpu's options"
        wanted.data["initramfs"] = kernels.initramfs_command(node)


def findings(node: Node) -> list[Finding]:
    unknown = sorted(set(_asked(node.settings)) - _known(node))
    if not unknown or node.output("mtgpu options") is None:
        return []
    message = f"This mtgpu has no option {', '.join(unknown)}, so it was left out of {conf.PATH}."
    return [Finding("musa_options", "warning", message, "See `modinfo -p mtgpu`, and correct musa_driver_options.")]
