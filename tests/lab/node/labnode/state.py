"""What a stand-in may know about its node: the lab file's entry, the faults, and the state of this boot."""

import functools
import importlib.util
import json
import os
import time
from pathlib import Path

from . import models

LAB = Path("/opt/lab")
SHARED = Path("/opt/lab-shared")  # Written by the host and the fabric, read-only on nodes.
RUN = Path("/run/lab")  # Lost at reboot.
SYS = RUN / "sys"  # The writable side of the node's read-only /sys.
PROC = RUN / "proc"
DISK = Path("/var/lib/lab")  # Survives a reboot.


def write(folder, files):
    """Write sysfs-style attributes: `files` maps relative names to values."""
    for name, value in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())


def link(path, target):
    """Make a relative link, as sysfs does, so that it resolves under /sys too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent) if target.is_relative_to(SYS) else target)


def device_node(path, major, minor, mode=0o666):
    """No kernel driver is behind it, so it opens only with O_PATH."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    os.mknod(path, 0o020000, os.makedev(major, minor))
    path.chmod(mode)


def log(*lines):
    """Append to the kernel log."""
    uptime = time.time() - (RUN / "booted").stat().st_mtime
    with (RUN / "kmsg").open("a") as kmsg:
        kmsg.writelines(f"{line}\n" if line.startswith("[") else f"[{uptime:12.6f}] {line}\n" for line in lines)


def faulty_adapters(value, names):
    """A fault's value is a count (true is one), an adapter's name, or a list of names."""
    if isinstance(value, int):
        return names[:value]
    return [name for name in names if name in ([value] if isinstance(value, str) else value or [])]


class Node:
    def __init__(self):
        self.lab = json.loads((SHARED / "lab.json").read_text())
        self.name = (DISK / "name").read_text().strip()
        self.spec = self.lab["nodes"][self.name]
        self.faults = self.spec["faults"]
        self.model_name = self.spec["accelerator"]
        self.model = models.MODELS.get(self.model_name)
        self.devices = models.pci_devices(self.model_name, self.spec["count"], self.spec["adapters"])
        self.accelerators = self.of_kind("accelerator")
        self.adapters = {f"mlx5_{device.index}": device for device in self.of_kind("adapter")}
        self.link_gbps = models.link_gbps(self.model_name)

    def of_kind(self, kind):
        return [device for device in self.devices if device.kind == kind]

    @property
    def visible(self):
        """The accelerators that a driver finds."""
        return self.accelerators[: max(0, len(self.accelerators) - int(self.faults.get("missing_devices", 0)))]

    @property
    def kernel(self):
        return (PROC / "osrelease").read_text().strip()

    @property
    def arguments(self):
        return (PROC / "cmdline").read_text().split()

    @property
    def busy_pid(self):
        """The process of the `busy` fault, which holds the first accelerator; None if there is none."""
        path = RUN / "busy.pid"
        pid = int(path.read_text()) if path.exists() else None
        return pid if pid and Path(f"/proc/{pid}").exists() else None

    def module_version(self, name):
        """The loaded module's version; None if it is not loaded."""
        return loaded_modules().get(name, {}).get("version")

    def sysfs(self, device):
        return SYS.joinpath("devices/pci0000:00", *device.path)

    def pcie_width(self, device):
        """A plain number narrows the first accelerator, or without one the first adapter."""
        fault = self.faults.get("pcie_width", {})
        if not isinstance(fault, dict):
            fault = {"accelerator0" if self.accelerators else "mlx5_0": fault}
        return fault.get({"adapter": "mlx5_"}.get(device.kind, device.kind) + str(device.index), 16)

    def port(self, adapter, attribute):
        return (SHARED / "fabric" / f"{self.name}.{adapter}.{attribute}").read_text().strip()

    def adapter_gbps(self, adapter):
        """The modelled payload rate of one adapter."""
        fault = self.faults.get("network_speed", 1)
        factor = fault.get(adapter, 1) if isinstance(fault, dict) else fault
        return self.link_gbps * 0.985 * factor * self.pcie_width(self.adapters[adapter]) / 16

    def hooks(self, name):
        """The functions called `name` in the hooks.py of each folder of stand-ins that this node uses."""
        found = (getattr(vendor_hooks(vendor), name, None) for vendor in self.spec["vendors"])
        return [hook for hook in found if hook]


def loaded_modules():
    return json.loads((RUN / "modules.json").read_text())


@functools.cache
def vendor_hooks(vendor):
    path = LAB / "vendors" / vendor / "hooks.py"
    if not path.exists():
        return None
    spec = importlib.util.spec_from_file_location(f"{vendor}_hooks", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
