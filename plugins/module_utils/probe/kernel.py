"""The running kernel against what is on disk: its IOMMU, its modules, and whether a reboot is due."""

from __future__ import annotations

import re
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run
from ansible_collections.accelops.cluster.plugins.module_utils.probe.tree import Tree
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import VENDORS

VENDOR_MODULES = tuple(name for vendor in VENDORS.values() for name in vendor.modules)
MODULES = (*VENDOR_MODULES, "nv_peer_mem", "nouveau", "mlx5_core", "mlx5_ib", "ib_umad", "ib_ipoib")
MAIN_MODULES = tuple(vendor.modules[0] for vendor in VENDORS.values())
# Debian names the files nvidia-current.ko, nvidia-tesla-535-peermem.ko and so on.
DEBIAN_FLAVOUR = re.compile(r"(?<=^nvidia)(_current|_tesla(_[0-9]+)?)?(_open)?")
STEMS = tuple({name.partition("_")[0] for name in MODULES})
MARKERS = "/run/accelops"


def iommu(root: str, arch: str | None, cmdline: str, accelerators: list[dict[str, Any]]) -> dict[str, Any]:
    tree = Tree(root)
    groups = tree.names("/sys/kernel/iommu_groups")
    active = bool(groups and tree.names("/sys/class/iommu"))
    domains = {card["iommu_domain"] for card in accelerators} - {None}
    domains = domains or {tree.text(f"/sys/kernel/iommu_groups/{group}/type") for group in groups[:8]}
    mode: str | None = None
    if not active:
        mode = "off"
    elif domains & {"DMA", "DMA-FQ"}:
        mode = "translated"
    elif "identity" in domains:
        mode = "passthrough"
    else:  # an older kernel: the last argument on the subject decides
        asked = re.findall(r"(?<!\S)(?:iommu=(pt|nopt)|iommu\.passthrough=(\S+))(?!\S)", cmdline)
        if asked:
            mode = "passthrough" if "".join(asked[-1]).lower() in ("pt", "1", "on", "y") else "translated"
    tables = set(tree.names("/sys/firmware/acpi/tables"))
    firmware_table = bool(tables & {"DMAR", "IVRS"}) if tables and arch == "x86_64" else None
    return {"active": active, "mode": mode, "firmware_table": firmware_table}


def _files(tree: Tree, release: str | None) -> dict[str, str] | None:
    """Where depmod found each module of that kernel, or None without its index."""
    folder = tree.under(f"/lib/modules/{release}")
    if not folder.exists("modules.dep"):
        return None
    files = {}
    for line in folder.lines("modules.builtin") + folder.lines("modules.dep"):
        path = line.partition(":")[0]
        name = path.rpartition("/")[2]
        if name.startswith(STEMS):
            files[DEBIAN_FLAVOUR.sub("", name.partition(".ko")[0].replace("-", "_"), count=1)] = path
    return files


def _is_out_of_tree(path: str) -> bool:
    return not re.match(r"kernel/drivers/(gpu/drm/(amd|nouveau)|infiniband|net)/", path)


def modules(root: str, release: str | None, next_release: str | None, timeout: float) -> dict[str, dict[str, Any]]:
    tree = Tree(root)
    files = _files(tree, release)
    next_files = files if next_release == release else _files(tree, next_release)
    found = {}
    for name in MODULES:
        path, next_path = (files or {}).get(name), (next_files or {}).get(name)
        loaded = tree.exists(f"/sys/module/{name}")
        disk_version = None
        if path and name in MAIN_MODULES and _is_out_of_tree(path):  # the kernel's own have no version
            result = run(["modinfo", "-F", "version", path.rpartition("/")[2].partition(".ko")[0]], timeout)
            disk_version = None if result.error else result.stdout.strip() or None
        found[name] = {
            "loaded": loaded,
            "version": tree.text(f"/sys/module/{name}/version"),
            "disk_version": disk_version,
            "on_disk": bool(path),
            "in_next_kernel": None if next_files is None else bool(next_path),
            "out_of_tree": path and _is_out_of_tree(path),
            "next_out_of_tree": next_path and _is_out_of_tree(next_path),
        }
    return found


def reboot_due(root: str, found: dict[str, dict[str, Any]], pending_arguments: list[str]) -> list[str]:
    tree = Tree(root)
    markers = [name for name in tree.names(MARKERS) if name.startswith("reboot-")]
    reasons = [(tree.lines(f"{MARKERS}/{name}") or [f"{name[7:]} asked for it"])[0] for name in markers]
    for name, module in found.items():
        if module["version"] and module["disk_version"] and module["version"] != module["disk_version"]:
            reasons.append(f"{name} {module['version']} is loaded and {module['disk_version']} is installed")
    if pending_arguments:
        reasons.append(f"kernel arguments are waiting: {' '.join(pending_arguments)}")
    if tree.exists("/run/reboot-required"):
        packages = ", ".join(sorted(set(tree.lines("/run/reboot-required.pkgs")))[:5])
        reasons.append(f"updated packages ask for it{': ' + packages if packages else ''}")
    return reasons
