"""The lab's Debian mirror: the few real packages that roles install, and stand-ins for the kernel's."""

import functools
import json
import os
from pathlib import Path

from . import base, engine
from .cache import CACHE, SOURCE, cached, lock, run
from .packaging import Link, deb, index

KERNEL = "6.1.0-28-amd64"
KERNELS = (KERNEL, "5.15.0-105-generic")  # The second is the one that Moore Threads' drivers are made for.
PACKAGES = """
    openmpi-bin libopenmpi-dev hpcc libopenblas0-serial opensm rdma-core ibverbs-providers ibverbs-utils
    infiniband-diags perftest nfs-kernel-server nfs-common bzip2 unzip rsync acl numactl linux-cpupower mokutil
    wget pkg-config python3-debian python3-venv
"""
MODULES = {
    "nouveau": {"pci": ["10de:20f3", "10de:2330"], "parameters": {"modeset": -1}},
    "mlx5_core": {"pci": ["15b3:"]},
    "ib_core": {},
    "ib_uverbs": {"depends": ["ib_core"]},
    "mlx5_ib": {"depends": ["mlx5_core", "ib_core", "ib_uverbs"]},
    **{name: {"depends": ["ib_core"]} for name in ("ib_umad", "ib_ipoib", "ib_cm", "rdma_cm", "rdma_ucm")},
}
TOOL = Link("/opt/lab/node/tool")


def kernel_packages(folder, kernel, version="6.1.119-1"):
    """Stand-ins for one kernel's image and headers."""
    files = {f"/lib/modules/{kernel}/kernel/drivers/{name}.ko": json.dumps(data) for name, data in MODULES.items()}
    scripts = {
        "postinst": f"depmod {kernel}\nupdate-initramfs -c -k {kernel}\nupdate-grub",
        "postrm": f"rm -f /boot/initrd.img-{kernel}\nupdate-grub",
    }
    deb(folder, f"linux-image-{kernel}", version, files | {f"/boot/vmlinuz-{kernel}": "stand-in\n"}, scripts)
    headers = f"/usr/src/linux-headers-{kernel}"
    files = {f"{headers}/Makefile": "", f"/lib/modules/{kernel}/build": Link(headers)}
    postinst = f"if command -v dkms >/dev/null; then dkms autoinstall -k {kernel}; fi"
    deb(folder, f"linux-headers-{kernel}", version, files, {"postinst": postinst})
    if kernel.endswith("-generic"):
        deb(folder, f"linux-modules-extra-{kernel}", version, depends=f"linux-image-{kernel}")


def stand_ins(folder, kernels=KERNELS):
    for kernel in kernels:
        kernel_packages(folder, kernel)
    for kind in ("image", "headers"):
        deb(folder, f"linux-{kind}-amd64", "6.1.119-1", depends=f"linux-{kind}-{kernels[0]}")
    deb(folder, "initramfs-tools", "0.142", {"/usr/sbin/update-initramfs": TOOL})
    deb(folder, "dkms", "3.0.10-8", {"/usr/sbin/dkms": TOOL}, depends="build-essential, kmod")


@functools.cache
def _apt():
    """The command of an apt that sees the base image's packages as installed, and nothing of this machine's."""
    root = CACHE / "apt"
    for folder in ("lists/partial", "archives/partial", "empty"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    image = ("run", "--rm", "--network=none", base.image())
    (root / "status").write_text(engine.docker(*image, "cat", "/var/lib/dpkg/status").stdout)
    sources = "\n".join(base.sources()) or engine.docker(*image, "cat", "/etc/apt/sources.list").stdout
    (root / "sources.list").write_text(sources + "\n")
    settings = {
        "Dir::State": root,
        "Dir::State::status": root / "status",
        "Dir::Cache": root,
        "Dir::Cache::pkgcache": root / "pkgcache.bin",
        "Dir::Etc::SourceList": root / "sources.list",
        "Dir::Etc::SourceParts": root / "empty",
        "Dir::Etc::PreferencesParts": root / "empty",
        "Acquire::Languages": "none",
        "Acquire::GzipIndexes": "false",
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",
    }
    hooks = "".join(f"#clear APT::Update::{hook};\n" for hook in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"))
    (root / "apt.conf").write_text(hooks + "".join(f'{key} "{value}";\n' for key, value in settings.items()))
    command = ("apt-get", "-qq", "-c", root / "apt.conf")
    run(*command, "update")
    return command


def download(folder, names):
    """Fetch real Debian packages, without their dependencies, into `folder`."""
    with lock("apt"):
        run(*_apt(), "download", *names, cwd=folder)
    return sorted(Path(folder).glob("*.deb"))


def _build(folder, names, makers):
    repository = folder / "mirror/debian"
    for make in (stand_ins, *makers):
        make(repository)
    faked = {path.name.partition("_")[0] for path in repository.iterdir()}
    with lock("apt"):
        plan = run(*_apt(), "--simulate", "install", *names).stdout
        needed = {line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")} - faked
        run(*_apt(), "--yes", "--download-only", "install", *names)
        pool = sorted((CACHE / "apt/archives").glob("*.deb"), key=lambda path: path.stat().st_mtime)
        for name, path in {path.name.partition("_")[0]: path for path in pool}.items():
            if name in needed:
                os.link(path, repository / path.name.replace("%3a", "."))
    index(repository)


def mirror(extra, makers=()):
    """`makers` are the vendors' functions that add stand-ins for Debian's own packages."""
    names = sorted({*PACKAGES.split(), *extra})
    inputs = (names, base.PACKAGES, Path(__file__), SOURCE / "packaging.py")
    sources = [path for make in makers for path in sorted(Path(make.__code__.co_filename).parent.glob("*.py"))]
    return cached("debian", (*inputs, *sources), lambda folder: _build(folder, names, makers))
