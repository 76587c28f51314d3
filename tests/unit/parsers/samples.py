"""Made-up output in each tool's layout. No figure here was measured."""

import json

NVIDIA = """<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
<driver_version>570.1.2</driver_version><cuda_version>12.8</cuda_version>
<gpu id="00000000:3D:00.0">
  <product_name>NVIDIA H100</product_name><gpu_recovery_action>Reset</gpu_recovery_action>
  <pci><pci_gpu_link_info><link_widths>
    <max_link_width>16x</max_link_width><current_link_width>8x</current_link_width>
  </link_widths></pci_gpu_link_info></pci>
  <clocks_event_reasons>
    <clocks_event_reason_gpu_idle>Active</clocks_event_reason_gpu_idle>
    <clocks_event_reason_hw_slowdown>Active</clocks_event_reason_hw_slowdown>
    <clocks_event_reason_sw_power_cap>Not Active</clocks_event_reason_sw_power_cap>
  </clocks_event_reasons>
  <fb_memory_usage><total>81000 MiB</total><used>0 MiB</used></fb_memory_usage>
  <ecc_errors><volatile>
    <sram_correctable>5</sram_correctable><sram_uncorrectable_parity>1</sram_uncorrectable_parity>
    <dram_correctable>7</dram_correctable><dram_uncorrectable>2</dram_uncorrectable>
  </volatile></ecc_errors>
  <remapped_rows><remapped_row_pending>Yes</remapped_row_pending></remapped_rows>
  <temperature><gpu_temp>40 C</gpu_temp><gpu_temp_tlimit>45 C</gpu_temp_tlimit>
    <gpu_temp_slow_tlimit_threshold>-2 C</gpu_temp_slow_tlimit_threshold></temperature>
  <gpu_power_readings><instant_power_draw>99.00 W</instant_power_draw>
    <average_power_draw>70.50 W</average_power_draw></gpu_power_readings>
  <processes>
    <process_info><pid>77</pid><process_name>train</process_name><used_memory>9 MiB</used_memory></process_info>
  </processes>
</gpu>
</nvidia_smi_log>
"""

MTHREADS = """    mthreads-gmi:1.9.9          Driver Version:2.7.1
ID   Name           |PCIe                |%GPU  Mem
     Device Type    |Pcie Lane Width     |Temp  MPC Capable
0    MTT S4000      |00000000:1A:00.0    |7%    12MiB(49152MiB)
     Physical       |8x(16x)             |44C   YES
                                         |      N/A
1    N/A            |00000000:1b:00.0    |0%    4MiB(49152MiB)
     Physical       |16x(16x)            |45C   YES
Processes:
ID   PID       Process name                         GPU Memory
1    4242      python train.py                            8MiB
"""

CNMON = """| CNMON v5.10.1                            Driver v5.10.2 |
| Card  VF  Name       Firmware |               Bus-Id | Util   Ecc-Error |
| Fan   Temp      Pwr:Usage/Cap |         Memory-Usage | Mode Compute-Mode |
| 0     /   MLU370-X8    v1.1.9 |         0000:4A:00.0 | 12%            3 |
|  0%   51C        90 W/ 250 W  |   100 MiB/ 23000 MiB | FULL     Default |
| Processes:                                                              |
|  Card  MI  PID     Command Line                        MLU Memory Usage |
|  0     /   321     python a.py                                   96 MiB |
"""

ROCM = json.dumps(
    {
        "card10": {"Card Series": "0x74a1", "Device Name": "MI300X", "Temperature (Sensor junction) (C)": "39.0"},
        "card2": {
            "Card series": "MI210",
            "PCI Bus": "0000:C3:00.0",
            "VRAM Total Memory (B)": str(2**36 + 5),
            "Temperature (Sensor edge) (C)": "30.0",
            "Temperature (Sensor junction) (C)": "35.0",
        },
        "system": {"Driver version": "6.8.5", "PID91": "a,b, 1, 3145728, 0, 0"},
    },
    indent=1,
)


def amd_smi(quantity=lambda value, unit: {"value": value, "unit": unit}, wrap=lambda gpus: {"gpu_data": gpus}):
    """The output of static, metric, process and xgmi, one after another."""
    static = {
        "asic": {"market_name": "AMD Instinct MI300X", "target_graphics_version": "gfx942"},
        "bus": {"bdf": "0000:0c:00.0", "max_pcie_width": 16, "max_pcie_speed": quantity(32, "GT/s")},
        "limit": {"slowdown_edge_temperature": "N/A", "slowdown_hotspot_temperature": quantity(100, "C")},
        "driver": {"version": "6.12.1"},
        "vram": {"size": quantity(196000, "MB")},
    }
    metric = {
        "power": {"socket_power": quantity(140, "W")},
        "temperature": {"edge": "N/A", "hotspot": quantity(41, "C")},
        "pcie": {"width": 8},
        "ecc": {"total_correctable_count": 0, "total_uncorrectable_count": 2},
        "xgmi_err": "AMDSMI_XGMI_STATUS_ERROR",
    }
    process = {"process_list": [{"process_info": {"pid": 5, "memory_usage": {"vram_mem": quantity(2**21, "B")}}}]}
    xgmi = {"link_status": ["X", "U", "D"]}
    return "\n".join(json.dumps(wrap([{"gpu": 0, **part}]), indent=1) for part in (static, metric, process, xgmi))


IBSTAT = """CA 'mlx5_4'
\tCA type: MT4123
\tFirmware version: 20.1.2
\tPort 1:
\t\tState: Active
\t\tPhysical state: LinkUp
\t\tRate: 2.5
\t\tBase lid: 9
\t\tSM lid: 3
\t\tPort GUID: 0x00000000000000a1
\t\tLink layer: IB
\tPort 2:
\t\tState: Down
"""

DMESG = """[    0.000000] Linux version 6.1.0
[    1.000000] pci 0000:3d:00.0: Adding to iommu group 4
[    9.000000] NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  570.1.2  Release Build
[   50.000000] NVRM: Xid (PCI:0000:3d:00): 48, pid=1, name=a, a double bit error
[   51.000000] pcieport 0000:00:01.0: AER: Corrected error received: 0000:5e:00.0
"""

NCCL = """# Collective test starting: all_reduce_perf
# nThread 1 nGpus 1 minBytes 1000000 maxBytes 2000000 step: 2(factor) validation: 1
#  Rank  0 Group  0 Pid  10 on  gpu1 device  0 [0000:3d:00] Card
#  Rank  1 Group  0 Pid  11 on  7gpu device  0 [0000:3d:00] Card
gpu1:10:12 [0] NCCL INFO Using network IB
#     size   count    type  redop  root    time  algbw  busbw #wrong    time  algbw  busbw #wrong
   1000000  250000   float    sum    -1   100.0  10.00  10.00      0   125.0   8.00   8.00      0
   2000000  500000   float    sum    -1   125.0  16.00  16.00      0   100.0  20.00  20.00      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 13.5
#
"""

HPL = """HPLinpack 2.3  --  High-Performance Linpack benchmark
      ||Ax-b||_oo / ( eps * ( || x ||_oo * || A ||_oo + || b ||_oo ) * N )
T/V                N    NB     P     Q         Time          Gflops (   per GPU)
WC0            90000  1024     2     1        12.15       4.000e+04 ( 2.000e+04)
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   2.50000000e-03 ...... PASSED
End of Tests.
"""

IB_WRITE_BW = """                    RDMA_Write BW Test
 #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]
 65536      5000             1200.00            1000.00            0.016000
 131072     5000             1300.00            900.00             0.007200
"""

NVLINK = """GPU 0: NVIDIA A800 (UUID: GPU-1)
\t Link 0: 25.781 GB/s
\t Link 1: <inactive>
GPU 1: NVIDIA A800 (UUID: GPU-2)
NVML: Unable to retrieve NVLink information as all links are inActive
"""

PADDLE = """Running verify PaddlePaddle program ...
PaddlePaddle works well on 1 mlu.
PaddlePaddle works well on 4 mlus.
PaddlePaddle is installed successfully!
"""

SAMPLES = {
    "amd-smi": amd_smi(),
    "clinfo": "Number of platforms    1\n  Platform Name    Some OpenCL\n  Driver Version    2024 release\n",
    "cnmon": CNMON,
    "dmesg": DMESG,
    "hpl": HPL,
    "ib_write_bw": IB_WRITE_BW,
    "ibstat": IBSTAT,
    "mthreads-gmi": MTHREADS,
    "musaInfo": "compiler: mcc\ndevice#    0\nName:    MTT S4000\nmajor:  2\nminor:  2\nnon-peers:  device#0\n",
    "musa_version_query": 'mcc:\n{\n\t"version":\t"9.1.0"\n}\ndriver_dependency:\n{\n\t"commit id":\t"abc"\n}\n',
    "nccl-tests": NCCL,
    "nvidia-smi": NVIDIA,
    "nvlink": NVLINK,
    "paddle-check": PADDLE,
    "rocm-smi": ROCM,
    "rocminfo": "ROCk module is NOT loaded\nAgent 1\n  Name:  gfx90a\n  Device Type: GPU\n  ISA 1\n  Name:  amdgcn\n",
    "sminfo": "sminfo: sm lid 3 sm guid 0xa1, activity count 12 priority 5 state 3 SMINFO_MASTER\n",
}
