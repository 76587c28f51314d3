"""What each vendor's own tools say of its devices.

A node compiles whatever it imports, on every run, so each vendor's parsers are imported only where it is present.
"""

from __future__ import annotations

import os
import re
import tempfile
from dataclasses import asdict
from typing import Any, Callable

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import links
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.devices import DeviceReport
from ansible_collections.accelops.cluster.plugins.module_utils.probe import busy, pci
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job, Result, run, which
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import AMD, Vendor

BLANK: dict[str, Any] = {**asdict(DeviceReport()), "tool": None}
WITH_MUSA = ["env", "LD_LIBRARY_PATH=/usr/local/musa/lib"]  # the toolkit's installer leaves this to the user


def _read(parse: Callable[[str], Any], result: Result, more: str = "") -> dict[str, Any]:
    """The tool's own complaint says more than its exit status, and some complain and exit 0."""
    facts = asdict(parse("\n".join([result.stdout, more, result.stderr])))
    facts["error"] = result.error if result.rc is None else facts["error"] or result.error
    return facts


def _add_links(facts: dict[str, Any], result: Result) -> None:
    """Cards without links answer with an error, so only the health rules can tell whether one is a fault."""
    report = links.parse(result.stdout)
    found = {device.index: device for device in report.devices}
    for device in facts["devices"]:
        own = found.get(device["index"])
        if own and (own.links or own.all_inactive or not report.error):
            device["links"] = [asdict(link) for link in own.links]


def _fabric_manager(root: str, timeout: float) -> dict[str, Any]:
    """It may run in a container, so a process counts as well as the unit."""
    said = re.search(r"[0-9]{3}(\.[0-9]+)+", run(["nv-fabricmanager", "--version"], timeout).stdout)
    running = "nv-fabricmanager"[:15] in busy.processes(root).values()
    return {
        "running": running or run(["systemctl", "is-active", "nvidia-fabricmanager"], timeout).rc == 0,
        "version": said.group() if said else None,
    }


def _nvidia(root: str, bus: dict[str, Any], timeout: float) -> dict[str, Any]:
    from ansible_collections.accelops.cluster.plugins.module_utils.parsers import nvidia_smi

    switched = bus["nvswitches"] or any(adapter["management"] for adapter in bus["adapters"])
    manager = Job(_fabric_manager, root, timeout) if switched else None
    nvlink = Job(run, ["nvidia-smi", "nvlink", "--status"], timeout)
    facts = _read(nvidia_smi.parse, run(["nvidia-smi", "-q", "-x"], timeout))
    _add_links(facts, nvlink.result())
    banner = Tree(root).text("/proc/driver/nvidia/version")
    return {
        **facts,
        "open_modules": "Open Kernel Module" in banner if banner else None,
        "fabric_manager": manager.result() if manager else None,
    }


def _amd_smi(timeout: float) -> dict[str, Any]:
    from ansible_collections.accelops.cluster.plugins.module_utils.parsers import amd_smi

    questions = (["static"], ["metric"], ["bad-pages"], ["xgmi", "--link-status"])
    jobs = [Job(run, ["amd-smi", *question, "--json"], timeout) for question in questions]
    static, metric, *optional = (job.result() for job in jobs)
    if static.rc is not None:  # asked last, or it would list the other calls
        optional.append(run(["amd-smi", "process", "--json"], timeout))
    # Older releases and virtual functions refuse some of the questions.
    more = [result.stdout for result in (metric, *optional) if not result.error]
    facts = _read(amd_smi.parse, static, "\n".join(text for text in more if not amd_smi.parse(text).error))
    return {**facts, "error": facts["error"] or (metric.error if metric.rc is None else None)}


def _rocm(root: str, bus: dict[str, Any], timeout: float) -> dict[str, Any]:
    from ansible_collections.accelops.cluster.plugins.module_utils.parsers import rocm_smi

    facts = _amd_smi(timeout)
    if not facts["devices"] and which("rocm-smi"):
        result = run(["rocm-smi", "--showallinfo", "--showmeminfo", "vram", "--json"], timeout)
        older = _read(rocm_smi.parse, result)
        if older["devices"] or not which("amd-smi"):
            return {**older, "tool": "rocm-smi"}
    return facts


def _musa(root: str, bus: dict[str, Any], timeout: float) -> dict[str, Any]:
    from ansible_collections.accelops.cluster.plugins.module_utils.parsers import (
        mthreads_gmi,
        musa_info,
        musa_version_query,
    )

    versions = Job(run, ["musa_version_query"], timeout) if which("musa_version_query") else None
    questions: list[list[str]] = [["-q", "--json"], [], ["mtlink", "-s"]]
    query, table, mtlink = [Job(run, ["mthreads-gmi", *question], timeout) for question in questions]
    facts, listed = (_read(mthreads_gmi.parse, job.result()) for job in (query, table))
    # Older releases have no JSON, and only the table lists processes.
    facts = {**facts, "processes": listed["processes"]} if facts["devices"] else listed
    _add_links(facts, mtlink.result())
    # musaInfo opens every device, so it runs after the processes were listed.
    opens = facts["devices"] and which("musaInfo")
    runtime = _read(musa_info.parse, run([*WITH_MUSA, "musaInfo"], timeout)) if opens else None
    return {
        **facts,
        "runtime": runtime and {"error": runtime["error"], "devices": runtime["devices"]},
        "toolkit": _read(musa_version_query.parse, versions.result()) if versions else None,
    }


def _mlu(root: str, bus: dict[str, Any], timeout: float) -> dict[str, Any]:
    from ansible_collections.accelops.cluster.plugins.module_utils.parsers import cnmon

    table = Job(run, ["cnmon"], timeout)
    with tempfile.TemporaryDirectory(prefix="accelops-") as folder:
        result = run(["cnmon", "info", "-j"], timeout, cwd=folder)
        written = Tree(folder).text("cnmon_info.json") or ""
    facts, listed = _read(cnmon.parse, result._replace(stdout=written)), _read(cnmon.parse, table.result())
    if not facts["devices"]:
        return listed
    return {**facts, "processes": listed["processes"] if facts["processes"] is None else facts["processes"]}


PROBES = {"nvidia": _nvidia, "rocm": _rocm, "musa": _musa, "mlu": _mlu}


def may_be_present(vendor: Vendor, bus: dict[str, Any]) -> bool:
    """A sandbox's sysfs can hide the devices, so an installed tool is asked too."""
    return bool(pci.cards_of(bus, vendor) or which(vendor.tool) or (vendor is AMD and which("rocm-smi")))


def _is_loaded(tree: Tree, vendor: Vendor, cards: list[dict[str, Any]]) -> bool:
    return (
        tree.exists(f"/sys/module/{vendor.modules[0]}")
        or any(vendor.drives(card["driver"]) for card in cards)
        or any(os.path.join("/dev", name).startswith(vendor.device_nodes) for name in tree.names("/dev"))
    )


def probe(root: str, vendor: Vendor, bus: dict[str, Any], timeout: float) -> dict[str, Any]:
    """`bus` is the PCI probe's result."""
    cards = pci.cards_of(bus, vendor)
    # nvidia-smi would load the module itself, and gathering facts changes nothing.
    if cards and which(vendor.tool) and not _is_loaded(Tree(root), vendor, cards):
        return {**BLANK, "tool": vendor.tool, "error": f"the {vendor.modules[0]} module is not loaded"}
    return {"tool": vendor.tool, **PROBES[vendor.key](root, bus, timeout)}
