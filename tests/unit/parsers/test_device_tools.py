import json

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import (
    amd_smi,
    clinfo,
    cnmon,
    ibstat,
    links,
    mthreads_gmi,
    musa_info,
    musa_version_query,
    nvidia_smi,
    paddle_check,
    rocm_smi,
    rocminfo,
    sminfo,
)
from ansible_collections.accelops.cluster.plugins.module_utils.parsers.devices import Device, Link, Process
from tests.unit.parsers import samples
from tests.unit.parsers.samples import CNMON, MTHREADS, NVIDIA, PADDLE, SAMPLES


def known(device):
    return {name: value for name, value in vars(device).items() if value is not None}


def test_nvidia():
    report = nvidia_smi.parse("WARNING: infoROM is corrupted at gpu 0000:3D:00.0\n" + NVIDIA)
    assert (report.error, report.driver_version, report.cuda_version) == (None, "570.1.2", "12.8")
    assert "infoROM" in report.warnings[0]
    assert report.processes == [Process(0, 77, 9, "train")]
    assert report.devices == [
        Device(
            0,
            "NVIDIA H100",
            "0000:3d:00.0",
            memory_total_mib=81000,
            memory_used_mib=0,
            temperature_c=40,
            temperature_slowdown_c=87,
            power_w=70.5,
            throttle_reasons=["hw_slowdown"],
            pcie_width=8,
            pcie_width_max=16,
            ecc_corrected=12,
            ecc_uncorrected=3,
            row_remap_pending=True,
            recovery_action="Reset",
        )
    ]


def test_a_process_name_cannot_break_the_xml():
    assert nvidia_smi.parse(NVIDIA.replace("train", "a && <b>\x01")).processes[0].name == "a && <b>"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (NVIDIA.partition("<processes>")[0], "cut"),
        ("Unable to determine the device handle for GPU1: Unknown Error\n" + NVIDIA, "GPU1"),
    ],
    ids=["cut", "lost"],
)
def test_nvidias_complaint_comes_with_the_devices_and_no_claim_of_idleness(text, complaint):
    report = nvidia_smi.parse(text)
    assert complaint in report.error
    assert (report.devices[0].name, report.processes) == ("NVIDIA H100", None)


def test_mthreads_table():
    report = mthreads_gmi.parse(MTHREADS)
    assert report.driver_version == "2.7.1"
    assert report.devices[0] == Device(
        0,
        "MTT S4000",
        "0000:1a:00.0",
        memory_total_mib=49152,
        memory_used_mib=12,
        utilization_pct=7,
        temperature_c=44,
        pcie_width=8,
        pcie_width_max=16,
    )
    assert report.devices[1].name is None
    assert report.processes == [Process(1, 4242, 8, "python train.py")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(
            {
                "GPU": [
                    {
                        "Index": "3",
                        "PCI": {"Bus ID": "00000000:1a:00.0"},
                        "Temperature": "N/A",
                        "Power Readings": {"Power Draw ": "9.5W"},
                    }
                ]
            }
        ),
        "GPU3 00000000:1a:00.0\n    Temperature : N/A\n    Power Readings\n        Power Draw : 9.5W\n",
    ],
    ids=["json", "text"],
)
def test_mthreads_query(text):
    report = mthreads_gmi.parse(text)
    assert (report.devices, report.processes) == ([Device(3, bus_id="0000:1a:00.0", power_w=9.5)], None)


def test_cnmon_table():
    report = cnmon.parse(CNMON)
    assert report.driver_version == "5.10.2"
    assert report.devices == [
        Device(
            0,
            "MLU370-X8",
            "0000:4a:00.0",
            firmware="v1.1.9",
            memory_total_mib=23000,
            memory_used_mib=100,
            utilization_pct=12,
            temperature_c=51,
            power_w=90,
            power_limit_w=250,
            ecc_uncorrected=3,
        )
    ]
    assert report.processes == [Process(0, 321, 96, "python a.py")]


def test_cnmon_json_prefers_the_chip_and_counts_processes_in_kib():
    card = {"CardNum": 2, "Temperature": {"Board": 40, "Chip": 50}, "RowRemapping": {"Failed Rows": 1}}
    report = cnmon.parse(json.dumps({"CnmonInfo": [{**card, "Process": [{"Pid": 4, "MLUMemUsage": 3071}]}]}))
    assert report.devices == [Device(2, temperature_c=50, row_remap_failure=True)]
    assert report.processes == [Process(2, 4, 2)]


@pytest.mark.parametrize(("parser", "table"), [(cnmon, CNMON), (mthreads_gmi, MTHREADS)], ids=["cnmon", "mthreads"])
def test_a_cut_table_gives_true_values_and_never_says_idle(parser, table):
    whole = parser.parse(table)
    for cut in range(len(table)):
        report = parser.parse(table[:cut])
        assert report.processes != []
        assert (report.error is None) == bool(report.devices)
        for device, full in zip(report.devices, whole.devices, strict=False):
            assert known(device).items() <= known(full).items()


def test_rocm_smi():
    report = rocm_smi.parse("WARNING: a device is in a low-power state\n" + samples.ROCM)
    assert (report.error, report.driver_version, len(report.warnings)) == (None, "6.8.5", 1)
    assert report.devices == [
        Device(2, "MI210", "0000:c3:00.0", memory_total_mib=65536, temperature_c=30),
        Device(10, "MI300X", temperature_c=39),
    ]
    assert report.processes == [Process(None, 91, 3, "a,b")]


@pytest.mark.parametrize(
    "text",
    [
        samples.amd_smi(),
        samples.amd_smi(lambda value, unit: f"{value} {unit}", wrap=list),
        samples.amd_smi(lambda value, unit: value, wrap=lambda gpus: gpus[0]),
    ],
    ids=["objects", "strings", "numbers"],
)
def test_amd_smi(text):
    report = amd_smi.parse(text)
    assert (report.error, report.driver_version, report.processes) == (None, "6.12.1", [Process(0, 5, 2)])
    assert report.devices == [
        Device(
            0,
            "AMD Instinct MI300X",
            "0000:0c:00.0",
            architecture="gfx942",
            memory_total_mib=196000,
            temperature_c=41,
            temperature_slowdown_c=100,
            power_w=140,
            pcie_width=8,
            pcie_width_max=16,
            pcie_generation_max=5,
            ecc_corrected=0,
            ecc_uncorrected=2,
            links=[Link(1, True), Link(2, False)],
            xgmi_error=True,
        )
    ]


@pytest.mark.parametrize(("info", "expected"), [("No running processes detected", []), ("N/A", None)])
def test_amd_smi_tells_idle_from_unknown(info, expected):
    assert amd_smi.parse(json.dumps([{"gpu": 0, "process_list": [{"process_info": info}]}])).processes == expected


@pytest.mark.parametrize(
    ("parser", "complaint"),
    [
        (nvidia_smi, "Failed to initialize NVML: Driver/library version mismatch"),
        (mthreads_gmi, "Error: something broke."),
        (cnmon, "cndev init failed: CNDEV_ERROR_UNKNOWN."),
        (rocm_smi, "ERROR:root:Driver not initialized"),
        (amd_smi, "ERROR:root:Unable to detect any GPU devices"),
        (musa_info, "error: 'no device'(100)"),
        (ibstat, "ibpanic: [1] main: stat of IB device 'x' failed"),
        (sminfo, "sminfo: iberror: failed: query"),
        (rocminfo, "Unable to open /dev/kfd read-write: Permission denied"),
        (links, "Error: not available"),
        (paddle_check, "ModuleNotFoundError: No module named 'paddle'"),
    ],
)
def test_a_tools_complaint_is_the_error(parser, complaint):
    assert parser.parse(f"a banner\n{complaint}\n").error == complaint


def test_ibstat():
    first, second = ibstat.parse(samples.IBSTAT).ports
    assert first == ibstat.Port(
        "mlx5_4", 1, "Active", "LinkUp", 2.5, "InfiniBand", "0x00000000000000a1", 9, 3, "MT4123", "20.1.2"
    )
    assert (second.port, second.state, second.rate_gbps, second.firmware) == (2, "Down", None, "20.1.2")


def test_link_states_and_counters_are_merged():
    counters = "GPU 0 : Card (UUID : GPU-1)\n Link 0: Replay Errors: 4\n Link 0: 2 recovery errors\n"
    first, second = links.parse(samples.NVLINK + counters).devices
    assert first.links == [Link(0, True, 25.781, {"replay_errors": 4, "recovery_errors": 2}), Link(1, False)]
    assert (first.all_inactive, second.all_inactive, second.uuid) == (False, True, "GPU-2")


def test_paddle_passes_only_with_its_verdict():
    assert paddle_check.parse(PADDLE) == paddle_check.PaddleCheck(None, True, "mlu", 4)
    assert not any(paddle_check.parse(PADDLE[:cut]).ok for cut in range(len(PADDLE) - 1))
    assert not paddle_check.parse(PADDLE.replace("successfully!", "successfully ONLY for single mlu!")).ok
    assert paddle_check.parse("version: 3.1\ncommit: abc\ncnnl: 1.2").versions["cnnl"] == "1.2"


def test_the_small_tools():
    assert musa_info.parse(SAMPLES["musaInfo"]).devices == [Device(0, "MTT S4000", architecture="mp_22")]
    versions = musa_version_query.parse(SAMPLES["musa_version_query"])
    assert versions.versions == {"mcc": "9.1.0", "driver_dependency": None}
    assert versions.commits == {"driver_dependency": "abc"}
    assert clinfo.parse(SAMPLES["clinfo"]) == clinfo.Platforms(None, ["Some OpenCL"], "2024 release")
    assert "no OpenCL platform" in clinfo.parse("Number of platforms    0").error
    assert [(agent.name, agent.type) for agent in rocminfo.parse(SAMPLES["rocminfo"]).agents] == [("gfx90a", "GPU")]
    assert sminfo.parse(SAMPLES["sminfo"]) == sminfo.SubnetManager(None, 3, "0x00000000000000a1", 5, "master")
