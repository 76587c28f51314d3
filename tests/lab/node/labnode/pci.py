"""The PCI tree in sysfs, with the IOMMU groups and ACS bits that the kernel's arguments lead to."""

import struct

from .state import SYS, link, log, write

BRIDGES = {"root_port": 4, "upstream": 5, "downstream": 6}  # To their PCIe port types.
SPEEDS = {4: "16.0 GT/s PCIe", 5: "32.0 GT/s PCIe"}
ACS_ON, ACS_REDIRECT = 0x1D, 0x2C


def last_value(arguments, key):
    return next((word.partition("=")[2] for word in reversed(arguments) if word.startswith(f"{key}=")), None)


def iommu_type(arguments):
    """The default domain's type, or None while the IOMMU is off."""
    intel = [o for a in arguments if a.startswith("intel_iommu=") for o in a[12:].split(",") if o in ("on", "off")]
    if intel[-1:] != ["on"] or "iommu=off" in arguments:
        return None
    modes = {"iommu=pt": True, "iommu=nopt": False, "iommu.passthrough=1": True, "iommu.passthrough=0": False}
    chosen = [modes[word] for word in arguments if word in modes]
    return "identity" if chosen and chosen[-1] else "DMA-FQ"


def redirect_disabled(arguments, device):
    options = [option for word in arguments if word.startswith("pci=") for option in word[4:].split(",")]
    for name in (last_value(options, "disable_acs_redir") or "").split(";"):
        if name.startswith("pci:"):
            wanted = zip(name[4:].split(":"), f"{device.ids}:{device.subsystem}".split(":"), strict=False)
            if all(int(want, 16) in (0, int(have, 16)) for want, have in wanted):
                return True
        elif name in (device.bus_id, device.bus_id[5:]):
            return True
    return False


def _config(node, device, width, acs):
    space = bytearray(4096)
    bridge = device.kind in BRIDGES
    struct.pack_into("<HHHH", space, 0, *(int(part, 16) for part in device.ids.split(":")), 0x0406, 0x0010)
    struct.pack_into("<I", space, 8, device.pci_class << 8 | 1)
    space[0x0E], space[0x34] = bridge, 0x40
    if bridge:
        below = [int(d.bus_id[5:7], 16) for d in node.devices if device.bus_id in d.path[:-1]]
        space[0x18:0x1B] = int(device.bus_id[5:7], 16), min(below), max(below)
    else:
        struct.pack_into("<HH", space, 0x2C, *(int(part, 16) for part in device.subsystem.split(":")))
    struct.pack_into("<BBH", space, 0x40, 0x10, 0, BRIDGES.get(device.kind, 0) << 4 | 2)
    struct.pack_into("<IHH", space, 0x4C, 16 << 4 | device.pcie_gen, 0, width << 4 | device.pcie_gen)
    has_acs = device.kind in ("root_port", "downstream")
    struct.pack_into("<I", space, 0x100, (0x170 << 20 if has_acs else 0) | 0x10001)  # AER, then ACS.
    if has_acs:
        struct.pack_into("<IHH", space, 0x170, 0x1000D, 0x5F, acs)
    return bytes(space)


def _resource(node, device):
    bars = [(0, 0, 0)] * 13
    bus = int(device.bus_id[5:7], 16)
    if device.kind not in BRIDGES and bus:
        bars[0] = (0x80000000 + (bus << 22), 0x80000000 + (bus + 1 << 22) - 1, 0x40200)
    if device.kind == "accelerator":
        size = 1 << (node.model.memory_mib - 1).bit_length() + 20
        bars[1] = (bus << 40, (bus << 40) + size - 1, 0x14220C)
    return "\n".join(" ".join(f"0x{number:016x}" for number in bar) for bar in bars)


def write_links(node):
    """The attributes that a fault can change on a running node."""
    arguments = node.arguments
    narrow = {bus_id: node.pcie_width(d) for d in node.devices if node.pcie_width(d) < 16 for bus_id in d.path[-2:]}
    for device in node.devices:
        acs = ACS_ON if iommu_type(arguments) else 0
        if redirect_disabled(arguments, device):
            acs &= ~ACS_REDIRECT
        width = narrow.get(device.bus_id, 16)
        write(node.sysfs(device), {"current_link_width": width, "config": _config(node, device, width, acs)})


def create(node, cpus):
    kind = iommu_type(node.arguments)
    for folder in ("class/iommu", "kernel/iommu_groups", "bus/pci/drivers", "bus/pci/slots"):
        (SYS / folder).mkdir(parents=True)
    if "intel_iommu=on" in node.arguments:
        log("DMAR: IOMMU enabled")
    domain = "Passthrough (set via kernel command line)" if kind == "identity" else "Translated"
    log(f"iommu: Default domain type: {domain}")
    if kind:
        write(SYS / "devices/virtual/iommu/dmar0", {"intel-iommu/version": "6:0"})
        link(SYS / "class/iommu/dmar0", SYS / "devices/virtual/iommu/dmar0")
        log("DMAR: Intel(R) Virtualization Technology for Directed I/O")
    for number, device in enumerate(node.devices):
        folder = node.sysfs(device)
        names = ("vendor", "device", "subsystem_vendor", "subsystem_device")
        ids = f"{device.ids}:{device.subsystem}".split(":")
        write(folder, {name: f"0x{value}" for name, value in zip(names, ids, strict=True)})
        attributes = {
            "class": f"0x{device.pci_class:06x}",
            "revision": "0x01",
            "irq": 0,
            "enable": 1,
            "numa_node": 0,
            "local_cpulist": f"0-{cpus - 1}",
            "local_cpus": f"{(1 << cpus) - 1:x}",
            "max_link_width": 16,
            "max_link_speed": SPEEDS[device.pcie_gen],
            "current_link_speed": SPEEDS[device.pcie_gen],
            "resource": _resource(node, device),
        }
        write(folder, attributes)
        link(SYS / "bus/pci/devices" / device.bus_id, folder)
        link(folder / "subsystem", SYS / "bus/pci")
        if device.kind in ("accelerator", "adapter"):
            slot = device.index + (1 if device.kind == "accelerator" else 21)
            write(SYS / "bus/pci/slots" / str(slot), {"address": device.bus_id[:-2]})
        if device.kind in BRIDGES:
            bind(node, device, "pcieport")
        if kind:
            group = SYS / "kernel/iommu_groups" / str(number)
            write(group, {"type": kind})
            link(group / "devices" / device.bus_id, folder)
            link(folder / "iommu_group", group)
            log(f"pci {device.bus_id}: Adding to iommu group {number}")
    write_links(node)


def driver(node, device):
    path = node.sysfs(device) / "driver"
    return path.readlink().name if path.is_symlink() else None


def bind(node, device, name, module=None):
    folder = SYS / "bus/pci/drivers" / name
    link(folder / device.bus_id, node.sysfs(device))
    link(node.sysfs(device) / "driver", folder)
    if module:
        link(folder / "module", SYS / "module" / module)


def unbind(node, device):
    (SYS / "bus/pci/drivers" / driver(node, device) / device.bus_id).unlink()
    (node.sysfs(device) / "driver").unlink()
