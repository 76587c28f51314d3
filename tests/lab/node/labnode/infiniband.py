"""InfiniBand in sysfs. Port states are links to files that the fabric service keeps in step with ibsim."""

import shutil
import socket
import subprocess
from pathlib import Path

from .models import CARDS
from .state import SHARED, SYS, device_node, link, log, write

CONTROL_PORT = 7000
LIVE = ("state", "phys_state", "rate", "lid", "sm_lid")
COUNTERS = """
    symbol_error link_error_recovery link_downed port_rcv_errors port_rcv_remote_physical_errors
    port_rcv_switch_relay_errors port_xmit_discards port_xmit_constraint_errors port_rcv_constraint_errors
    local_link_integrity_errors excessive_buffer_overrun_errors VL15_dropped port_xmit_data port_rcv_data
    port_xmit_packets port_rcv_packets port_xmit_wait
"""


def node_guid(number, adapter):
    """The port's GUID is one more, as ibsim numbers them."""
    return 0x0002C90300000000 + (number << 16) + (adapter << 8)


def _groups(guid):
    return ":".join(f"{guid:016x}"[start : start + 4] for start in range(0, 16, 4))


def tell_fabric(lab, request):
    with socket.create_connection((lab["services"], CONTROL_PORT), timeout=60) as connection:
        connection.sendall(f"{request}\n".encode())
        connection.recv(16)


def _adapter(node, name, device):
    card, guid = CARDS[node.link_gbps], node_guid(node.spec["number"], device.index)
    folder = node.sysfs(device) / "infiniband" / name
    attributes = {
        "node_type": "1: CA",
        "node_desc": f"{node.name} {name}",
        "node_guid": _groups(guid),
        "sys_image_guid": _groups(guid),
        "fw_ver": card.firmware,
        "hw_rev": "0x0",
        "hca_type": card.hca_type,
        "board_id": card.board,
    }
    write(folder, attributes)
    port = {
        "link_layer": "InfiniBand",
        "lid_mask_count": 0,
        "sm_sl": 0,
        "cap_mask": "0xa651e848",
        "gids/0": f"fe80:0000:0000:0000:{_groups(guid + 1)}",
        "pkeys/0": "0xffff",
    }
    write(folder / "ports/1", port | {f"counters/{counter}": 0 for counter in COUNTERS.split()})
    for attribute in LIVE:
        link(folder / "ports/1" / attribute, SHARED / "fabric" / f"{node.name}.{name}.{attribute}")
    link(folder / "device", node.sysfs(device))
    link(SYS / "class/infiniband" / name, folder)
    log(f"mlx5_core {device.bus_id}: firmware version: {card.firmware}")


def _umad(node, name, device):
    write(SYS / "class/infiniband_mad", {"abi_version": 5})
    for kind, minor in (("umad", device.index), ("issm", 64 + device.index)):
        write(SYS / f"class/infiniband_mad/{kind}{device.index}", {"ibdev": name, "port": 1})
        device_node(f"/dev/infiniband/{kind}{device.index}", 231, minor, 0o600)


def _uverbs(node, name, device):
    device_node(f"/dev/infiniband/uverbs{device.index}", 231, 192 + device.index)


def _ipoib(node, name, device):
    """A VXLAN link for each rail, so that addresses on it really reach the other nodes."""
    interface = f"ib{device.index}"
    add = ["ip", "link", "add", "name", interface, "mtu", "2044", "type"]
    if subprocess.run([*add, "vxlan", "id", str(device.index + 1), "dstport", "4789"]).returncode == 0:
        peers = [spec["address"] for other, spec in node.lab["nodes"].items() if other != node.name]
        batch = "".join(f"fdb append 00:00:00:00:00:00 dev {interface} dst {peer}\n" for peer in peers)
        subprocess.run(["bridge", "-batch", "-"], input=batch, text=True, check=True)
    elif subprocess.run([*add, "bridge"]).returncode:
        return
    folder = node.sysfs(device) / "net" / interface
    guid = (node_guid(node.spec["number"], device.index) + 1).to_bytes(8).hex(":")
    address = f"00:00:10:49:fe:80:00:00:00:00:00:00:{guid}"
    write(folder, {"type": 32, "address": address, "mode": "datagram", "dev_port": 0, "dev_id": "0x0"})
    for attribute in ("operstate", "carrier", "mtu", "flags", "ifindex", "statistics"):
        link(folder / attribute, SYS / "devices/virtual/net" / interface / attribute)
    link(folder / "device", node.sysfs(device))
    link(SYS / "class/net" / interface, folder)


def module_loaded(node, module):
    create = {"mlx5_ib": _adapter, "ib_umad": _umad, "ib_uverbs": _uverbs, "ib_ipoib": _ipoib}.get(module["name"])
    for name, device in node.adapters.items() if create else ():
        create(node, name, device)


def module_unloaded(node, module):
    folder = {"mlx5_ib": "infiniband", "ib_umad": "infiniband_mad"}.get(module["name"])
    if folder:
        shutil.rmtree(SYS / "class" / folder, ignore_errors=True)
    if module["name"] == "ib_ipoib":
        for path in Path(SYS, "class/net").glob("ib*"):
            subprocess.run(["ip", "link", "delete", path.name], check=True)
            shutil.rmtree(path.resolve())
            path.unlink()
