"""A bootable Debian disk, made from this machine's own apt sources without a loop device."""

import os
import struct
from pathlib import Path

from tests.lab import base
from tests.lab.cache import cached, run

ROOTFS = Path(__file__).parent / "rootfs"
QEMU = ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none", "-accel", "tcg,tb-size=512"]
PACKAGES = """
    linux-image-amd64 initramfs-tools zstd grub2-common grub-pc-bin systemd systemd-sysv libpam-systemd dbus udev
    openssh-server sudo python3 python3-apt python3-requests iproute2 kmod pciutils procps e2fsprogs netbase
    nfs-kernel-server docker.io rdma-core ibverbs-providers ibverbs-utils perftest
""".split()  # noqa: SIM905
UNUSED_MODULES = ("sound", "drivers/gpu", "drivers/media", "drivers/net/wireless", "drivers/scsi", "drivers/staging")
DPKG_OPTIONS = [*base.DPKG_OPTIONS, *(f"path-exclude=/lib/modules/*/kernel/{part}/*" for part in UNUSED_MODULES)]
SECTOR, FIRST_SECTOR, SIZE = 512, 2048, 8 << 30

# One shell, since fakeroot forgets the owners when it ends.
MAKE_FILE_SYSTEM = f"""
set -e
mkdir root
tar -xf "$1" -C root --numeric-owner
cp -r "$2/." root
install -D -m 600 key.pub root/root/.ssh/authorized_keys
rm root/etc/ssh/ssh_host_*
install -m 600 host root/etc/ssh/ssh_host_ed25519_key
cp root/boot/vmlinuz-* kernel
cp root/boot/initrd.img-* initrd
PATH=$PATH:/usr/sbin mke2fs -q -t ext4 -L root -d root -E offset={FIRST_SECTOR * SECTOR} disk.raw \\
    {(SIZE - FIRST_SECTOR * SECTOR) >> 10}k
rm -rf root
"""


def _bootstrap(folder):
    run(
        "mmdebstrap",
        "--variant=apt",
        "--architectures=amd64",
        f"--include={','.join(PACKAGES)}",
        *(f"--dpkgopt={option}" for option in DPKG_OPTIONS),
        # A small initramfs, made once.
        '--essential-hook=mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"',
        '--essential-hook=echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"',
        '--essential-hook=printf "%s\\n" virtio_pci virtio_blk ext4 crc32c_generic '
        '>"$1/usr/share/initramfs-tools/modules.d/disk"',
        *(base.SUITE, folder / "system.tar", *base.sources()),
    )


def _install(folder, system):
    for key in ("key", "host"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / key)
    (folder / "known_hosts").write_text(f"guest {(folder / 'host.pub').read_text()}")
    partition = struct.pack("<B3xB3xII", 0x80, 0x83, FIRST_SECTOR, SIZE // SECTOR - FIRST_SECTOR)
    with (folder / "disk.raw").open("wb") as disk:
        disk.write(bytes(446) + partition.ljust(64, b"\0") + b"\x55\xaa")
        disk.truncate(SIZE)
    run(*(["fakeroot"] if os.geteuid() else []), "sh", "-c", MAKE_FILE_SYSTEM, "sh", system, ROOTFS, cwd=folder)
    # GRUB's own tools install it, in a guest that starts without it.
    run(
        *(*QEMU, "-machine", "q35", "-m", "512", "-no-reboot", "-serial", "file:install.log"),
        *("-drive", "file=disk.raw,format=raw,if=virtio,cache=unsafe", "-kernel", "kernel", "-initrd", "initrd"),
        *("-append", "root=/dev/vda1 rw console=ttyS0 quiet panic=-1 init=/usr/local/sbin/guest-install"),
        cwd=folder,
        timeout=1200,
    )
    run("sh", "-c", "grep -q '^guest installed' install.log || { tail -n 40 install.log; exit 1; }", cwd=folder)


def image():
    """The folder with disk.raw, and the key and known_hosts that reach a guest."""
    system = cached("vm-system", [PACKAGES, DPKG_OPTIONS], _bootstrap) / "system.tar"
    return cached("vm-disk", [str(system), ROOTFS, Path(__file__)], lambda folder: _install(folder, system))
