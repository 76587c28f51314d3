"""The kernel under the driver: whether it is supported, and the one that the user asks for instead."""

from __future__ import annotations

import re
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils import kernels
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.ledger import reboot_marker
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.present import Present
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.releases import (
    USUAL_KERNEL,
    driver_line,
    kernel_fits,
)
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import BANNER, File, Package, Wanted, Watch

CHOICE = "/etc/default/grub.d/zz-accelops-musa-kernel.cfg"
MENU = "/boot/grub/grub.cfg"


def watch(settings: dict[str, Any]) -> Watch:
    menu = [MENU] if settings["musa_driver_kernel"] else []
    return kernels.WATCH + Watch(texts=[CHOICE, *menu], packages=["linux-image-*", "linux-modules-*"])


def targets(node: Node) -> list[str]:
    """Those that the driver must be built for."""
    return [pinned] if (pinned := node.settings["musa_driver_kernel"]) else kernels.kernels(node)


def is_switching(node: Node) -> bool:
    return node.platform["kernel"] not in targets(node)


def build_packages(node: Node) -> list[Package]:
    return [*kernels.build_packages(node, node.settings["musa_driver_kernel"]), *_extras(targets(node))]


def _extras(releases: list[str], hold: bool = False) -> list[Package]:
    """mtgpu needs DRM and sound modules that Ubuntu packs apart."""
    return [Package(f"linux-modules-extra-{one}", hold=hold) for one in releases if one.endswith("-generic")]


def problems(node: Node, driver: str | None) -> list[str]:
    # The published limits are those of the Ubuntu packages.
    if node.settings["musa_driver_any_kernel"] or not node.is_debian:
        return []
    has_usual = (node.platform["os"]["id"], node.platform["os"]["version"]) == ("ubuntu", "22.04")
    way = f"Set musa_driver_kernel to {USUAL_KERNEL} to install, boot and hold that one"
    way = way if has_usual else "Use a newer SDK or Ubuntu 22.04"
    return [
        f"Driver {driver} does not support kernel {kernel}"
        f"{'' if kernel in (node.platform['kernel'], node.settings['musa_driver_kernel']) else ', which boots next'}: "
        f"it is for Linux 5.4 to 5.15, before Ubuntu's 5.15.0-127. {way}, "
        "or set musa_driver_any_kernel to try anyway."
        for kernel in targets(node)
        if not kernel_fits(driver_line(driver), kernel)
    ]


def findings(node: Node, present: Present) -> list[Finding]:
    if node.platform["modules"]["mtgpu"]["in_next_kernel"] is not False:
        return []
    message = (
        f"The next boot starts kernel {kernels.kernels(node)[-1]}, for which driver {present.driver} is not built."
    )
    fix = f"Set musa_driver_kernel to {node.platform['kernel']}, or run `dkms autoinstall -k` for the other."
    return [Finding("musa_kernel", "warning", message, fix)]


def add_choice(node: Node, wanted: Wanted) -> None:
    pinned = node.settings["musa_driver_kernel"]
    if not pinned:
        if node.file(CHOICE):
            wanted.steps["menu"] = "let GRUB choose the kernel again"
        return
    # Entries are named by id, since their titles are translated.
    disk = re.search(r"'gnulinux-simple-([\w./-]+)'", node.text(MENU) or "")
    if not (node.is_debian and disk):
        wanted.problems.append(
            f"musa_driver_kernel needs apt and the GRUB menu that update-grub writes. Install and boot {pinned} "
            "yourself, and unset it."
        )
        return
    entry = f"gnulinux-{pinned}-advanced-{disk[1]}"
    has_submenu = f"'gnulinux-advanced-{disk[1]}'" in (node.text(MENU) or "")
    path = f"gnulinux-advanced-{disk[1]}>{entry}" if has_submenu else entry
    wanted.files.append(File(CHOICE, f"{BANNER}GRUB_DEFAULT='{path}'\n"))
    wanted.packages += [Package(f"linux-{part}-{pinned}", hold=True) for part in ("image", "headers")]
    wanted.packages += _extras([pinned], hold=True)
    wanted.disk_mib["/boot"] = 0 if node.package(f"linux-image-{pinned}") else 200
    if f'set default="{path}"' not in (node.text(MENU) or ""):
        wanted.steps["menu"] = f"make GRUB boot {pinned}"
        if is_switching(node):
            wanted.files.append(File(reboot_marker("musa_driver"), f"kernel {pinned} was chosen\n", shared=True))
    if is_switching(node):
        wanted.reboot.append(f"kernel {pinned} is not running yet")


def add_build(node: Node, wanted: Wanted) -> None:
    """Builds a kept driver for the pinned kernel. GRUB's choice waits, since installing a kernel writes the menu."""
    pinned = node.settings["musa_driver_kernel"]
    wanted.steps["build"], wanted.data["kernel"] = f"build mtgpu for {pinned}", pinned
    for index, file in enumerate(wanted.files):
        if isinstance(file, File) and file.path == CHOICE:
            wanted.data.setdefault("records", {})[CHOICE] = file.content
            wanted.files[index] = File(CHOICE, node.text(CHOICE) or BANNER)
