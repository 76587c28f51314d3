import io
import json
from dataclasses import asdict

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import dmesg
from tests.unit.parsers.samples import DMESG

GPU = "0000:3d:00.0"
XID = "NVRM: Xid (PCI:0000:3d:00): "


def events(*lines):
    log = dmesg.parse_lines(f"[ 1.000000] {line}" for line in lines)
    return [(event.kind, event.severity, event.code, event.bus_id) for event in log.events]


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "[   12.345678] ",
        "<4>[   12.345678] ",
        "[Mon Jan  6 10:11:12 2031] ",
        "Jan 06 10:11:12 gpu1 kernel: ",
        "2031-01-06T10:11:12,123456+08:00 ",
        "2031-01-06T10:11:12.123456+08:00 gpu1 kernel: ",
        "4,100,12345678,-;",
        "kern  :warn  : [   12.345678] ",
    ],
)
def test_each_form_of_the_log(prefix):
    log = dmesg.parse(f"{prefix}DMAR: [DMA Read] Request device [3d:00.0] fault addr 1000\n" * 3)
    assert [(event.kind, event.bus_id, event.count) for event in log.events] == [("iommu_fault", GPU, 3)]
    assert dmesg.parse(f"{prefix}nvme 0000:01:00.0: all is well") == dmesg.KernelLog()


@pytest.mark.parametrize(
    ("line", "kind", "severity", "code"),
    [
        (XID + "13, pid=1", "xid", "warning", 13),
        (XID + "63, row remapped", "xid", "info", 63),
        (XID + "999, new", "xid", "warning", 999),
        ("NVRM: Xid (0000:3D:00): 48, old form", "xid", "critical", 48),
        (XID + "145, RLW Nonfatal", "xid", "warning", 145),
        (XID + "145, RLW Fatal", "xid", "critical", 145),
        (XID + "154, changed from 0x0 (None) to 0x2 (Node Reboot Required)", "xid", "critical", 154),
        (XID + "154, changed from 0x1 (GPU Reset Required) to 0x0 (None)", "xid", "info", 154),
        (f"nvidia-nvswitch0: SXid (PCI:{GPU}): 12028, Non-fatal, Link 1", "sxid", "warning", 12028),
        (f"nvidia-nvswitch0: SXid (PCI:{GPU}): 24007, Fatal, Link 1", "sxid", "critical", 24007),
        (
            f"pcieport 0000:00:01.0: AER: Correctable error message received from {GPU}",
            "pcie_corrected",
            "warning",
            None,
        ),
        (
            f"pcieport 0000:00:01.0: AER: Uncorrected (Fatal) error received: {GPU}",
            "pcie_uncorrected",
            "critical",
            None,
        ),
        (f"nvidia {GPU}: PCIe Bus Error: severity=Uncorrectable (Non-Fatal)", "pcie_uncorrected", "warning", None),
        ("DMAR: [DMA Write NO_PASID] Request device [0x3d:0x00.0] fault addr 0x1", "iommu_fault", "warning", None),
        (f"pci {GPU}: 32.000 Gb/s available PCIe bandwidth, limited by 2.5 GT/s", "pcie_limited", "info", None),
        (f"amdgpu {GPU}: amdgpu: GPU reset(2) failed", "gpu_reset", "critical", None),
        (f"mlx5_core {GPU}: device's health compromised - reached miss count", "adapter_fault", "critical", None),
        ("NVRM: BAR1 is 0M @ 0x0 (PCI:003d:00.0)", "bar_unassigned", "critical", None),
        (f"pci {GPU}: BAR 1: no space for [mem size 0x1000 64bit pref]", "bar_unassigned", "warning", None),
        (f"pci {GPU}: VF BAR 0 [mem size 0x1000]: failed to assign", "bar_unassigned", "info", None),
    ],
)
def test_events(line, kind, severity, code):
    assert events(line) == [(kind, severity, code, GPU)]


def test_a_tainting_module_is_not_a_rejected_one():
    assert events("nvidia: module verification failed: signature and/or required key missing") == []
    assert events("Loading of unsigned module is rejected") == [("module_rejected", "warning", None, None)]


def test_a_fall_reported_over_three_lines_names_the_gpu():
    lines = [f"NVRM: The NVIDIA GPU {GPU}", "NVRM: (PCI ID: 10de:2330) installed has", "NVRM: fallen off the bus and"]
    assert events(*lines) == [("fallen_off_bus", "critical", None, GPU)]


def test_faults_that_the_log_shows_mended_are_only_information():
    failed, assigned = f"pci {GPU}: BAR 1: no space for [mem]", f"pci {GPU}: BAR 1: assigned [mem]"
    assert events(failed, assigned)[0][1] == "info"
    assert events(failed, assigned.replace("BAR 1", "BAR 0"))[0][1] == "warning"
    mismatch, loaded = "NVRM: API mismatch: the client", "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  570.1.2"
    assert events(mismatch, loaded)[0][1] == "info"
    assert events(mismatch, loaded, mismatch)[0][1] == "critical"


@pytest.mark.parametrize(
    ("text", "active"),
    [
        (DMESG, True),
        ("DMAR: IOMMU enabled\niommu: Default domain type: Translated", None),
        ("DMAR: IOMMU disabled", False),
        ("DMAR: IOMMU disabled\nAMD-Vi: Found IOMMU cap 0x40", True),
        (DMESG + "Linux version 6.1.0\nKernel command line: ro amd_iommu=off", False),
    ],
    ids=range(5),
)
def test_the_iommu_is_active_only_on_evidence(text, active):
    assert dmesg.parse(text).iommu_active is active


def test_a_stream_reads_like_its_text():
    log = dmesg.parse_lines(io.StringIO(DMESG))
    assert log == dmesg.parse(DMESG)
    assert log.driver_versions == {"nvidia": "570.1.2"}


def test_an_event_at_the_end_of_a_huge_line_is_found():
    assert events("x" * 100_000 + XID + "48, a") == [("xid", "critical", 48, GPU)]


def test_a_refusal_is_passed_on():
    refusal = "dmesg: read kernel buffer failed: Operation not permitted"
    assert dmesg.parse(refusal).error == refusal


@pytest.mark.parametrize("flood", ["NVRM: Xid (PCI:{}): 13,", "nvme {}: PCIe Bus Error: Uncorrected (Fatal)"])
def test_a_flood_is_bounded_and_hides_no_critical_event(flood):
    lines = [flood.format(f"{domain:04x}:00:00.0") + ' "\\\U0001f600' * 100 for domain in range(2000)]
    log = dmesg.parse_lines([*lines, XID + "48, the one that matters"])
    assert len(json.dumps(asdict(log))) < 100_000
    assert (48, GPU, "critical") in [(event.code, event.bus_id, event.severity) for event in log.events]
    assert sum(event.count for event in log.events) == 2001
    assert log.omitted == 2001 - dmesg.MAX_EVENTS


def test_a_log_that_lost_its_line_ends_gives_the_same_events():
    assert dmesg.parse((DMESG * 5).replace("\n", " ")) == dmesg.parse(DMESG * 5)
