"""The shape that every vendor's management tool is read into. None means that the tool did not say."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Link:
    """One NVLink, MTLink or xGMI link."""

    index: int
    active: bool | None = None
    speed_gbs: float | None = None
    errors: dict[str, int] = field(default_factory=dict)


@dataclass
class Device:
    index: int
    name: str | None = None
    bus_id: str | None = None
    serial: str | None = None
    uuid: str | None = None
    firmware: str | None = None
    architecture: str | None = None  # Hopper, gfx90a
    memory_total_mib: int | None = None
    memory_used_mib: int | None = None
    bar1_total_mib: int | None = None
    utilization_pct: float | None = None
    temperature_c: float | None = None
    temperature_slowdown_c: float | None = None  # on the same sensor as temperature_c
    power_w: float | None = None
    power_limit_w: float | None = None
    throttle_reasons: list[str] | None = None  # the active ones, such as hw_slowdown; idleness is none
    pcie_width: int | None = None
    pcie_width_max: int | None = None
    pcie_generation: int | None = None
    pcie_generation_max: int | None = None
    ecc_enabled: bool | None = None
    ecc_corrected: int | None = None  # since the driver was loaded
    ecc_uncorrected: int | None = None
    ecc_uncorrected_lifetime: int | None = None
    row_remap_pending: bool | None = None
    row_remap_failure: bool | None = None
    retired_pages: int | None = None
    retired_pages_pending: bool | None = None
    persistence_mode: bool | None = None
    mig_mode: bool | None = None
    fabric_state: str | None = None  # Completed, In Progress, Not Started
    fabric_status: str | None = None  # Success, or the error
    recovery_action: str | None = None  # None also when the tool says that none is needed
    health: str | None = None  # the tool's own verdict, such as cnmon's Good
    links: list[Link] | None = None
    xgmi_error: bool | None = None


@dataclass
class Process:
    device: int | None
    pid: int
    memory_mib: int | None = None
    name: str | None = None
    type: str | None = None  # NVIDIA: C for compute, G for graphics, or C+G


@dataclass
class DeviceReport:
    error: str | None = None
    driver_version: str | None = None
    cuda_version: str | None = None
    devices: list[Device] = field(default_factory=list)
    processes: list[Process] | None = None
    warnings: list[str] = field(default_factory=list)
