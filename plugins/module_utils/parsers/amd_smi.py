"""`amd-smi` with `--json`: `list`, `static`, `metric`, `process`, `bad-pages` and `xgmi`."""

from __future__ import annotations

import re
from typing import Any, Iterator

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.devices import (
    Device,
    DeviceReport,
    Link,
    Process,
)
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.fields import (
    Fields,
    mebibytes,
    objects,
    read_json,
    warnings_in,
)
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    bus_id,
    check_count,
    first,
    first_match,
    flag,
    integer,
    lines,
    not_output_of,
    pcie_generation,
    size_limited,
    string,
)

_COMPLAINT = re.compile(r"ERROR|Error|Exception|Unable to |Permission")
_KERNEL_BANNER = re.compile(r"Linux ?version ?([^\s(]+)")
_LINK_STATES = {"U": True, "D": False}  # X is a link that the board does not use
_VIOLATIONS = {
    "prochot": "hw_slowdown",
    "ppt": "sw_power_cap",
    "socket_thermal": "hw_thermal_slowdown",
    "vr_thermal": "hw_thermal_slowdown",
    "hbm_thermal": "hw_thermal_slowdown",
}


@size_limited(DeviceReport)
def parse(text: str) -> DeviceReport:
    """The output of several commands, one after another, is merged by GPU."""
    found = read_json(text)
    report = DeviceReport(error=found.damage, warnings=warnings_in(found.around))
    fields: dict[int, Fields] = {}
    members: dict[int, dict[str, Any]] = {}
    for entry in _entries(found.documents):
        index = integer(entry.get("gpu"))
        if index is not None:
            fields.setdefault(index, Fields()).add_json(entry)
            members.setdefault(index, {}).update(entry)
            check_count(members)
        elif "error" in entry and "code" in entry:
            report.error = report.error or string(entry["error"])
    for index, gpu in sorted(fields.items()):
        report.devices.append(_device(index, gpu, members[index]))
        report.driver_version = report.driver_version or _driver_version(gpu)
    report.processes = _processes(members)
    if not report.error and not fields:
        report.error = first_match(_COMPLAINT, lines(found.around)) or not_output_of("amd-smi --json", text)
    return report


def _entries(documents: list[Any]) -> Iterator[dict[str, Any]]:
    """The objects about one GPU each. They come alone, in a list, or since ROCm 7 under keys such as `gpu_data`."""
    pending = list(documents)
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending.extend(item)
        elif isinstance(item, dict) and ("gpu" in item or "error" in item):
            yield item
        elif isinstance(item, dict):
            pending.extend(item.values())


def _driver_version(gpu: Fields) -> str | None:
    version = gpu.text("driver/version", "driver/driver_version")
    # The kernel's own amdgpu has no version, and amd-smi then gives the kernel's banner.
    banner = _KERNEL_BANNER.match(version or "")
    return banner.group(1) if banner else version


def _device(index: int, gpu: Fields, members: dict[str, Any]) -> Device:
    names = (gpu.text(path) for path in ("asic/market_name", "board/product_name"))
    serials = (gpu.text(path) for path in ("board/product_serial", "board/serial_number", "asic/asic_serial"))
    # MI300 has no edge sensor, and each sensor has its own limit.
    has_hotspot_only = gpu.number("temperature/edge") is None and gpu.text("temperature/hotspot")
    sensor = "hotspot" if has_hotspot_only else "edge"
    xgmi_status = gpu.text("xgmi_err") or ""
    pending_pages = _page_count(members.get("pending"))
    return Device(
        index=index,
        name=next((name for name in names if name and not name.startswith("0x")), None),
        bus_id=bus_id(gpu.text("bus/bdf", "bdf")),
        serial=next((serial for serial in serials if serial and serial != "0"), None),
        uuid=gpu.text("uuid"),
        firmware=gpu.text("vbios/part_number", "ifwi/part_number", "vbios/version", "ifwi/version"),
        architecture=gpu.text("asic/target_graphics_version"),
        memory_total_mib=mebibytes(
            gpu.text("vram/size", "vram/vram_size_mb", "vram/vram_size", "mem_usage/total_vram")
        ),
        memory_used_mib=mebibytes(gpu.text("mem_usage/used_vram")),
        bar1_total_mib=mebibytes(gpu.text("mem_usage/total_visible_vram")),
        utilization_pct=gpu.number("usage/gfx_activity", "usage/gfx_usage"),
        temperature_c=gpu.number(f"temperature/{sensor}"),
        temperature_slowdown_c=gpu.number(f"limit/slowdown_{sensor}_temperature"),
        power_w=gpu.number("power/average_socket_power", "power/socket_power", "power/current_power"),
        power_limit_w=gpu.number("limit/socket_power", "ppt0/socket_power_limit", "limit/max_power"),
        throttle_reasons=_throttle_reasons(gpu),
        pcie_width=gpu.integer("pcie/width", "pcie/current_lanes", "pcie/current_width"),
        pcie_width_max=gpu.integer("bus/max_pcie_width", "bus/max_pcie_lanes"),
        pcie_generation=pcie_generation(gpu.text("pcie/speed", "pcie/current_speed")),
        pcie_generation_max=pcie_generation(gpu.text("bus/max_pcie_speed")),
        ecc_enabled=flag(gpu.text("ecc_block_state/UMC")),
        ecc_corrected=_ecc(gpu, "correctable"),
        ecc_uncorrected=_ecc(gpu, "uncorrectable"),
        retired_pages=_page_count(members.get("retired")),
        retired_pages_pending=None if pending_pages is None else pending_pages > 0,
        links=_links(members.get("link_status")),
        xgmi_error="NO_ERRORS" not in xgmi_status if "XGMI_STATUS" in xgmi_status else None,
    )


def _ecc(gpu: Fields, kind: str) -> int | None:
    return gpu.integer(f"ecc/total_{kind}_count", f"ecc/total_{kind}", f"ecc/{kind}_count", f"ecc/{kind}")


def _throttle_reasons(gpu: Fields) -> list[str] | None:
    """MI300 and later say why, which is given in NVIDIA's words. Older cards say only that they are throttled."""
    states = {name: gpu.text(f"throttle/{name}_violation_status") for name in _VIOLATIONS}
    if any(states.values()):
        return sorted({_VIOLATIONS[name] for name, state in states.items() if state == "ACTIVE"})
    status = gpu.text("power/throttle_status")
    return None if status is None else ["throttled"] if status == "THROTTLED" else []


def _page_count(pages: Any) -> int | None:
    if isinstance(pages, str):
        return 0 if pages.startswith("No bad pages") else None
    return None if pages is None else len(objects(pages))


def _links(states: Any) -> list[Link] | None:
    if not isinstance(states, list):
        return None
    known = ((index, _LINK_STATES.get(string(state) or "")) for index, state in enumerate(states))
    return [Link(index, active) for index, active in known if active is not None]


def _processes(members: dict[int, dict[str, Any]]) -> list[Process] | None:
    """None unless every GPU gives its list."""
    processes = []
    for index, gpu in sorted(members.items()):
        listing = gpu.get("process_list", gpu.get("process_info"))
        for item in listing if isinstance(listing, list) else [listing]:
            info = item.get("process_info", item) if isinstance(item, dict) else item
            if isinstance(info, str) and info.startswith("No running processes"):
                continue
            process = Fields(info if isinstance(info, dict) else None)
            pid = process.integer("pid")
            if pid is None:
                return None
            memory = first(*(mebibytes(process.text(path), "") for path in ("memory_usage/vram_mem", "mem_usage")))
            processes.append(Process(index, pid, memory, process.text("name")))
    return processes if members else None
