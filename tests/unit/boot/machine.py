"""A node's boot files in a folder. GRUB's checker and variable editor are real; its generator is a small stand-in."""

import os
import shutil
import subprocess
import uuid

from ansible_collections.accelops.cluster.plugins.module_utils.boot import loader
from ansible_collections.accelops.cluster.plugins.module_utils.boot.apply import Editor
from ansible_collections.accelops.cluster.plugins.module_utils.probe import boot
from tests.lab.node.labnode import grub

FOLDERS = {"ubuntu": "boot/grub", "kylin": "boot/efi/EFI/kylin", "el": "boot/grub2"}
OWN = ["console=ttyS0,115200n8", "crashkernel=1024M,high", "memmap=64G$64G", "pci=noaer"]
DEFAULTS = r"""GRUB_DISTRIBUTOR="$(echo Some System)"
GRUB_CMDLINE_LINUX="console=ttyS0,115200n8 crashkernel=1024M,high memmap=64G\\\$64G pci=noaer"
GRUB_CMDLINE_LINUX_DEFAULT="intel_iommu=off"
"""
MKCONFIG = r"""#!/bin/sh -e
. "$ROOT/etc/default/grub"
for file in "$ROOT"/etc/default/grub.d/*.cfg; do [ "$KIND" != ubuntu ] || . "$file"; done
entry() {
  echo "menuentry 'Linux $1' --class os --unrestricted \$menuentry_id_option '$2' {"
  printf '\trecordfail\n\tsavedefault\n\tif [ x$a = xb ]; then insmod xzio; fi\n'
  printf '\tlinux\t/vmlinuz-%s root=UUID=1 ro %s %s\n' "$1" "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT"
  printf '\tinitrd\t/initrd-%s\n}\n' "$1"
}
{
  printf 'if [ "${next_entry}" ] ; then\n  set default="${next_entry}"\nelse\n'
  printf '  set default="%s"\nfi\nfunction savedefault {\n  true\n}\n' "${GRUB_DEFAULT:-0}"
  if [ "$KIND" = el ]; then printf 'insmod blscfg\nblscfg\n'; else
    entry "${NEWEST:-6.8.0-9}" simple
    echo "submenu 'Advanced options' \$menuentry_id_option 'advanced' {"
    entry "${NEWEST:-6.8.0-9}" new
    entry 5.15.0-1 old
    echo "}"
  fi
  printf '%s\n' "$EXTRA" 'source ${config_directory}/custom.cfg'
} >"$2"
"""
BLS_LINE = r"root=UUID=1 ro console=ttyS0,115200n8 crashkernel=1024M,high memmap=64G\$64G pci=noaer intel_iommu=off"


class Machine:
    def __init__(self, root, kind, monkeypatch):
        self.root, self.kind, self.folder = root, kind, root / FOLDERS[kind]
        prefix = "grub" if kind == "ubuntu" else "grub2"
        self.mkconfig = self.write(f"bin/{prefix}-mkconfig", f"{MKCONFIG}")
        self.mkconfig.chmod(0o755)
        for tool in ("editenv", "script-check"):
            real = shutil.which(f"grub-{tool}")
            assert real, "Install grub-common."
            (root / f"bin/{prefix}-{tool}").symlink_to(real)
        monkeypatch.setenv("PATH", f"{root}/bin{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("ROOT", str(root))
        monkeypatch.setenv("KIND", kind)
        self.folder.mkdir(parents=True)
        self.write("etc/default/grub", DEFAULTS)
        if kind == "ubuntu":
            self.write("etc/default/grub.d/50-cloud.cfg", 'GRUB_CMDLINE_LINUX_DEFAULT="quiet intel_iommu=off"\n')
        else:
            (root / "sys/firmware/efi").mkdir(parents=True)
        if kind == "el":
            self.write("boot/efi/EFI/rocky/grub.cfg", "configfile $prefix/grub.cfg\n")
            (root / "etc/grub2-efi.cfg").symlink_to("../boot/efi/EFI/rocky/grub.cfg")
            self.write("etc/kernel/cmdline", f"{BLS_LINE}\n")
            for release in ("0-rescue", "5.14.0-70.el9", "5.14.0-427.el9"):
                self.write(
                    f"boot/loader/entries/abc-{release}.conf",
                    f"title EL ({release})\nlinux /vmlinuz-{release}\ninitrd /initramfs-{release}.img $tuned_initrd\n"
                    f"options {BLS_LINE} $tuned_params\ngrub_arg --unrestricted\n",
                )
        self.generate()
        self.set("saved_entry=")
        self.reboot()

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)
        return self.root / path

    def append(self, path, text):
        self.write(path, (self.root / path).read_text() + text)

    def generate(self):
        subprocess.run([self.mkconfig, "-o", self.folder / "grub.cfg"], check=True)

    def set(self, variable):
        subprocess.run(["grub-editenv", self.folder / "grubenv", "set", variable], check=True)

    def reboot(self, forgets=True):
        """Reads the files with the lab's GRUB, which shares no code with the product."""
        variables = dict(
            line.split("=", 1) for line in (self.folder / "grubenv").read_text().split("\n") if "=" in line
        )
        config, custom = (self.folder / "grub.cfg").read_text(), self.folder / "custom.cfg"
        if self.kind == "el":
            lines = (self.root / "boot/loader/entries/abc-5.14.0-427.el9.conf").read_text().splitlines()
            entry = f"menuentry EL {{\n{lines[1]} {lines[3].removeprefix('options ')}\n}}"
            config = config.replace("\nblscfg", f"\n{entry}")
        self.kernel, *self.words = grub.choose(config, custom.read_text() if custom.exists() else "", variables)
        if forgets:
            self.set("next_entry=")
        self.write("proc/cmdline", " ".join([f"BOOT_IMAGE={self.kernel}", *self.words]))
        self.write("proc/sys/kernel/random/boot_id", str(uuid.uuid4()))
        return self.words

    def editor(self, check_mode=False):
        return Editor(loader.find(str(self.root)), check_mode)

    def probe(self):
        return boot.probe(str(self.root))

    def lasting_files(self):
        paths = [path for top in ("boot", "etc") for path in (self.root / top).rglob("*") if path.is_file()]
        return {path: path.read_text() for path in paths if path.name not in ("grubenv", "custom.cfg")}
