"""`nvidia-smi -q -x`."""

from __future__ import annotations

import html
import re
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.devices import Device, DeviceReport, Process
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.fields import warnings_in
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    bus_id,
    check_count,
    first,
    first_match,
    flag,
    integer,
    lines,
    not_output_of,
    number,
    plain,
    size_limited,
    string,
    total,
)

_OPEN, _CLOSE = "<nvidia_smi_log>", "</nvidia_smi_log>"
_COMPLAINT = re.compile(r"Unable to |Failed to |NVIDIA-SMI (?:has failed|couldn't)|No devices were found")
_PROCESS_NAME = re.compile(r"<process_name>((?:(?!</?process_name>).){0,4096})")


@size_limited(DeviceReport)
def parse(text: str) -> DeviceReport:
    # The prologue is left out, so no entity can be declared.
    before, opened, rest = plain(text).partition(_OPEN)
    body, closed, after = rest.partition(_CLOSE)
    around = f"{before}\n{after}"
    complaint = first_match(_COMPLAINT, lines(around))
    if not opened:
        return DeviceReport(error=complaint or not_output_of("nvidia-smi -q -x", text))
    root, damage = _tree(opened + body + closed)
    gpus = root.findall("gpu")
    check_count(gpus)
    report = DeviceReport(
        driver_version=_text(root, "driver_version", "kmd_version"),
        cuda_version=_text(root, "cuda_version", "cuda_umd_version"),
        devices=[_device(index, gpu) for index, gpu in enumerate(gpus)],
        processes=None if damage or complaint else _processes(gpus),
        warnings=warnings_in(around),
    )
    report.error = complaint or first_match(_COMPLAINT, lines(root.text or "")) or damage or _unreadable(gpus)
    return report


def _tree(xml: str) -> tuple[Element, str | None]:
    """As much of the tree as could be read, and what stopped the reading."""
    builder = TreeBuilder()
    holder = builder.start("holder", {})
    parser = XMLParser(target=builder)
    # nvidia-smi prints a process's name unescaped.
    xml = _PROCESS_NAME.sub(lambda name: "<process_name>" + html.escape(html.unescape(name.group(1))), xml)
    try:
        parser.feed(xml.encode("utf-8", "replace"))
        parser.close()
    except ParseError as error:
        return holder[0], first_match(_COMPLAINT, lines(xml)) or f"the XML is cut or damaged: {error}"
    return holder[0], None


def _unreadable(gpus: list[Element]) -> str | None:
    for gpu in gpus:
        for path in ("product_name", "fb_memory_usage/total", "temperature/gpu_temp"):
            value = gpu.findtext(path, "").strip().strip("[]")
            if value.lower() in ("gpu is lost", "unknown error", "gpu requires reset"):
                return f"GPU {bus_id(gpu.get('id'))}: {value}"
    return None if gpus else "nvidia-smi lists no device"


def _text(element: Element, *paths: str) -> str | None:
    """The first known value. Tags move between versions of the schema, and the old ones stay as placeholders."""
    values = (string(element.findtext(path)) for path in paths)
    return next((value for value in values if value and "deprecated" not in value.lower()), None)


def _device(index: int, gpu: Element) -> Device:
    link = "pci/pci_gpu_link_info"
    return Device(
        index=index,
        name=_text(gpu, "product_name"),
        bus_id=bus_id(_text(gpu, "pci/pci_bus_id") or gpu.get("id")),
        serial=_text(gpu, "serial"),
        uuid=_text(gpu, "uuid"),
        firmware=_text(gpu, "vbios_version"),
        architecture=_text(gpu, "product_architecture"),
        memory_total_mib=integer(_text(gpu, "fb_memory_usage/total")),
        memory_used_mib=integer(_text(gpu, "fb_memory_usage/used")),
        bar1_total_mib=integer(_text(gpu, "bar1_memory_usage/total")),
        utilization_pct=number(_text(gpu, "utilization/gpu_util")),
        temperature_c=number(_text(gpu, "temperature/gpu_temp")),
        temperature_slowdown_c=_slowdown_temperature(gpu),
        power_w=_power(gpu, "average_power_draw", "power_draw", "instant_power_draw"),
        power_limit_w=_power(gpu, "current_power_limit", "enforced_power_limit", "power_limit"),
        throttle_reasons=_throttle_reasons(gpu),
        pcie_width=integer(_text(gpu, f"{link}/link_widths/current_link_width")),
        pcie_width_max=integer(_text(gpu, f"{link}/link_widths/max_link_width")),
        pcie_generation=integer(_text(gpu, f"{link}/pcie_gen/current_link_gen")),
        pcie_generation_max=integer(_text(gpu, f"{link}/pcie_gen/max_link_gen")),
        ecc_enabled=flag(_text(gpu, "ecc_mode/current_ecc")),
        ecc_corrected=_ecc(gpu, "volatile", "single_bit", "_correctable"),
        ecc_uncorrected=_ecc(gpu, "volatile", "double_bit", "_uncorrectable"),
        ecc_uncorrected_lifetime=_ecc(gpu, "aggregate", "double_bit", "_uncorrectable"),
        row_remap_pending=flag(_text(gpu, "remapped_rows/remapped_row_pending")),
        row_remap_failure=flag(_text(gpu, "remapped_rows/remapped_row_failure")),
        retired_pages=total(count.text for count in gpu.findall("retired_pages/*/retired_count")),
        retired_pages_pending=flag(_text(gpu, "retired_pages/pending_retirement", "retired_pages/pending_blacklist")),
        persistence_mode=flag(_text(gpu, "persistence_mode")),
        mig_mode=flag(_text(gpu, "mig_mode/current_mig")),
        fabric_state=_text(gpu, "fabric/state"),
        fabric_status=_text(gpu, "fabric/status"),
        recovery_action=_recovery_action(gpu),
    )


def _power(gpu: Element, *tags: str) -> float | None:
    sections = ("gpu_power_readings", "power_readings")
    return number(_text(gpu, *(f"{section}/{tag}" for tag in tags for section in sections)))


def _slowdown_temperature(gpu: Element) -> float | None:
    absolute, now, margin, margin_at_slowdown = (
        number(_text(gpu, f"temperature/gpu_temp{suffix}"))
        for suffix in ("_slow_threshold", "", "_tlimit", "_slow_tlimit_threshold")
    )
    if now is None or margin is None or margin_at_slowdown is None:
        return absolute
    # Hopper and Ada give thresholds only as the margin that is left (T.Limit).
    return first(absolute, now + margin - margin_at_slowdown)


def _throttle_reasons(gpu: Element) -> list[str] | None:
    reasons = gpu.findall("clocks_event_reasons/*") + gpu.findall("clocks_throttle_reasons/*")
    states = {reason.tag.partition("_reason_")[2]: string(reason.text) for reason in reasons}
    if not any(states.values()):
        return None
    return [name for name, state in states.items() if state == "Active" and name != "gpu_idle"]


def _ecc(gpu: Element, period: str, old_section: str, tag_part: str) -> int | None:
    counters = [counter.text for counter in gpu.findall(f"ecc_errors/{period}/*") if tag_part in counter.tag]
    return total([*counters, gpu.findtext(f"ecc_errors/{period}/{old_section}/total")])


def _recovery_action(gpu: Element) -> str | None:
    action = _text(gpu, "gpu_recovery_action")
    if action and action != "None":
        return action
    if flag(_text(gpu, "gpu_reset_status/drain_and_reset_recommended")):
        return "Drain and Reset"
    return "Reset" if flag(_text(gpu, "gpu_reset_status/reset_required")) else None


def _processes(gpus: list[Element]) -> list[Process] | None:
    processes = []
    for index, gpu in enumerate(gpus):
        listing = gpu.find("processes")
        # In place of the list there can be N/A or an error.
        if listing is None or (listing.text or "").strip() not in ("", "None"):
            return None
        for entry in listing.findall("process_info"):
            pid = integer(_text(entry, "pid"))
            if pid is None:
                return None
            memory = integer(_text(entry, "used_memory"))
            processes.append(Process(index, pid, memory, _text(entry, "process_name"), _text(entry, "type")))
    return processes if gpus else None
