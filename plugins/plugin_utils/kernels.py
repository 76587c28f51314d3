"""What a driver built by DKMS needs of a node's kernels."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Package, Watch

WATCH = Watch(
    paths=["/lib/modules/*/build"],
    stats=["/boot/initrd.img-*", "/boot/initramfs-*.img"],
    texts=["/etc/yum.repos.d/*.repo"],
    packages=["dkms", "linux-headers-*", "kernel-devel*"],
)


def kernels(node: Node) -> list[str]:
    """The running one, and the one that the next boot starts."""
    running = node.platform["kernel"]
    return list(dict.fromkeys([running, (node.platform.get("boot") or {}).get("next_kernel") or running]))


def initramfs_command(node: Node) -> list[str]:
    tool = ["update-initramfs", "-u", "-k"] if node.is_debian else ["dracut", "--force", "--kver"]
    return [*tool, kernels(node)[-1]]


def initramfs_lacks(node: Node, path: str) -> bool:
    """Whether the next boot's initramfs is older than a watched file, which may be yet to come."""
    kernel, file = kernels(node)[-1], node.file(path)
    image = node.file(f"/boot/initrd.img-{kernel}") or node.file(f"/boot/initramfs-{kernel}.img")
    return bool(image and (not file or image["mtime"] < file["mtime"]))


def build_packages(node: Node, only: str | None = None) -> list[Package]:
    """DKMS, and the headers that are missing. A site's own kernel brings its headers under any name."""
    lacking = [
        kernel
        for kernel in ([only] if only else kernels(node))
        if (node.file(f"/lib/modules/{kernel}/build") or {}).get("type") != "directory"
    ]
    if node.is_debian:
        return [Package("dkms"), *(Package(f"linux-headers-{kernel}") for kernel in lacking)]
    suffix = f".{node.platform['arch']}"
    packages = [Package("dkms"), *(Package("kernel-devel", kernel.removesuffix(suffix)) for kernel in lacking)]
    if ".el9" in kernels(node)[-1] and not node.package("dkms") and not node.package("kernel-devel-matched"):
        # EPEL's dkms requires it. Left to choose, dnf takes the newest, and with it half of a new default kernel.
        packages.append(Package("kernel-devel-matched", kernels(node)[-1].removesuffix(suffix)))
    return packages


def dkms_problems(node: Node) -> list[str]:
    """To be asked when dkms is about to be installed."""
    has_epel = any(
        "epel" in (text or "").lower() for path, text in node.state["texts"].items() if path.endswith(".repo")
    )
    if ".el" not in node.platform["kernel"] or has_epel:
        return []
    return ["Its driver needs dkms, which comes from EPEL. Enable EPEL and CRB, or install dkms from your own mirror."]


def secure_boot_problems(node: Node, driver: str, variable: str) -> list[str]:
    """`variable` is the role's switch by which the user says that DKMS's key is enrolled."""
    if not node.platform["secure_boot"] or node.settings[variable]:
        return []
    return [
        f"Secure Boot is on, so the kernel would refuse {driver}. Turn it off in the firmware, or enrol DKMS's key "
        f"(`mokutil --import`, then confirm at the console) and set {variable}."
    ]


def unbuilt_problems(node: Node, module: str) -> list[str]:
    """To be asked once a driver's packages are in: they can install cleanly although DKMS failed."""
    found = node.platform["modules"].get(module, {})
    there = found.get("in_next_kernel") or (found.get("in_next_kernel") is None and found.get("on_disk"))
    if there and found.get("next_out_of_tree") is not False:  # the kernel may have its own of that name
        return []
    return [
        f"The driver's packages are installed, but kernel {kernels(node)[-1]} has no {module} module from them. "
        "Read make.log under /var/lib/dkms, mend the cause, and run `dkms autoinstall`."
    ]


def next_lacks(node: Node, module: str, working: bool = False) -> str | None:
    """What the next boot would lose of a driver, in words. A `working` one may be gone from the disk already."""
    found, coming = node.platform["modules"].get(module, {}), kernels(node)[-1]
    had = found.get("on_disk") or (working and coming == node.platform["kernel"])
    if had and found.get("in_next_kernel") is False:
        return f"kernel {coming}, which has no {module} module"
    if found.get("out_of_tree") and found.get("next_out_of_tree") is False:
        return f"kernel {coming}, which has only the distribution's {module}"
    return None


def build_advice(node: Node) -> str:
    return f"Before the next reboot, install that kernel's headers and run `dkms autoinstall -k {kernels(node)[-1]}`"
