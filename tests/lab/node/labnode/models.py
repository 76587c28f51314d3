"""The hardware that a lab file can name, and the layout of a node's PCI bus."""

from collections import namedtuple

# `vendor` names the folder of stand-ins. `busbw` is the modelled all-reduce bandwidth in one node, in GB/s.
Model = namedtuple("Model", "vendor product ids subsystem pci_class memory_mib pcie_gen busbw link_gbps")
MODELS = {
    "A800": Model("nvidia", "NVIDIA A800-SXM4-80GB", "10de:20f3", "10de:179b", 0x030200, 81920, 4, 156, 200),
    "H100": Model("nvidia", "NVIDIA H100 80GB HBM3", "10de:2330", "10de:16c1", 0x030200, 81559, 5, 478, 400),
    "MI210": Model("amd", "AMD Instinct MI210", "1002:740f", "1002:0c34", 0x038000, 65520, 4, 76, 200),
    "MI300X": Model("amd", "AMD Instinct MI300X", "1002:74a1", "1002:74a1", 0x120000, 196592, 5, 320, 400),
    "S4000": Model("moore_threads", "MTT S4000", "1ed5:0323", "1ed5:0323", 0x030000, 49152, 5, 95, 200),
    "S5000": Model("moore_threads", "MTT S5000", "1ed5:0400", "1ed5:0423", 0x030200, 81920, 5, 300, 400),
    "MLU370-X8": Model("cambricon", "MLU370-X8", "cabc:0370", "cabc:0054", 0x120000, 23308, 4, 45, 200),
}
AUDIO_FUNCTIONS = {"S4000": "1ed5:03ff"}
NVSWITCHES = {"A800": ("10de:1af1", 6), "H100": ("10de:22a3", 4)}

Card = namedtuple("Card", "ids pcie_gen hca_type firmware board speed")
CARDS = {
    200: Card("15b3:101b", 4, "MT4123", "20.39.2048", "MT_0000000223", "HDR"),
    400: Card("15b3:1021", 5, "MT4129", "28.39.2048", "MT_0000000838", "NDR"),
}

# `path` is the chain of bus ids from the root port down to the device itself.
Device = namedtuple("Device", "kind index bus_id path ids subsystem pci_class pcie_gen")


def link_gbps(model_name):
    return MODELS[model_name].link_gbps if model_name in MODELS else 200


def pci_devices(model_name, count, adapters):
    """Four PCIe switches, each under its own root port, share the accelerators and adapters."""
    model, card = MODELS.get(model_name), CARDS[link_gbps(model_name)]
    gen = model.pcie_gen if model else 4
    devices = []

    def add(kind, index, parent, address, ids, pci_class, subsystem=None, pcie_gen=gen):
        path = (*parent, f"0000:{address}")
        devices.append(Device(kind, index, path[-1], path, ids, subsystem or ids, pci_class, pcie_gen))
        return path

    def switch(number, bus, size):
        root = add("root_port", number, (), f"00:{number + 1:02x}.0", "8086:347a", 0x060400)
        upstream = add("upstream", number, root, f"{bus:02x}:00.0", "1000:c010", 0x060400)
        for slot in range(size):
            port = add("downstream", slot, upstream, f"{bus + 1:02x}:{slot:02x}.0", "1000:c010", 0x060400)
            yield port, f"{bus + 2 + slot:02x}:00"

    add("host_bridge", 0, (), "00:00.0", "8086:09a2", 0x060000)
    # The Ethernet card and the management controller's VGA are on no accelerator's path.
    add("ethernet", 0, add("root_port", 8, (), "00:1c.0", "8086:a190", 0x060400), "01:00.0", "8086:1521", 0x020000)
    add("vga", 0, add("root_port", 9, (), "00:1d.0", "8086:a191", 0x060400), "02:00.0", "1a03:2000", 0x030000)
    for number in range(4):
        members = [("accelerator", i) for i in range(count) if i * 4 // count == number]
        members += [("adapter", i) for i in range(adapters) if i * 4 // adapters == number]
        if not members:
            continue
        for (kind, index), (port, slot) in zip(
            members, switch(number, 0x10 + 0x30 * number, len(members)), strict=True
        ):
            if kind == "adapter":
                add(kind, index, port, f"{slot}.0", card.ids, 0x020700, "15b3:0007", card.pcie_gen)
                continue
            add(kind, index, port, f"{slot}.0", model.ids, model.pci_class, model.subsystem)
            if model_name in AUDIO_FUNCTIONS:
                add("audio", index, port, f"{slot}.1", AUDIO_FUNCTIONS[model_name], 0x040100)
    if model_name in NVSWITCHES and count >= 8:
        ids, size = NVSWITCHES[model_name]
        for index, (port, slot) in enumerate(switch(4, 0xD0, size)):
            add("nvswitch", index, port, f"{slot}.0", ids, 0x068000)
    return devices
