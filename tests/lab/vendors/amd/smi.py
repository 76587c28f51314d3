"""amd-smi as in ROCm 7, rocm-smi, and rocm_agent_enumerator. The first two answer only in JSON."""

import argparse
import json
import sys

from labnode.state import Node, loaded_modules, vendor_hooks

TOOL = None

NODE = Node()
MODEL, MODULE = NODE.model, loaded_modules().get("amdgpu")
ARCHITECTURE = vendor_hooks("amd").ARCHITECTURES[NODE.model_name]
HAS_EDGE = NODE.model_name == "MI210"
SPEED = 2**MODEL.pcie_gen


def measured(value, unit):
    return {"value": value, "unit": unit}


def is_held(gpu):
    return bool(NODE.busy_pid) and gpu.index == 0


def used_mib(gpu):
    return 30000 if is_held(gpu) else 10


def serial(gpu):
    return f"6922{NODE.spec['number']:04}{gpu.index:04}"


def static(gpu):
    return {
        "asic": {
            "market_name": MODEL.product,
            "device_id": f"0x{MODEL.ids[5:]}",
            "target_graphics_version": ARCHITECTURE,
        },
        "bus": {"bdf": gpu.bus_id, "max_pcie_width": 16, "max_pcie_speed": measured(SPEED, "GT/s")},
        "vbios": {"part_number": "113-D67301-073"},
        "limit": {
            "socket_power": measured(300 if HAS_EDGE else 750, "W"),
            "slowdown_edge_temperature": measured(99, "C") if HAS_EDGE else "N/A",
            "slowdown_hotspot_temperature": measured(100, "C"),
        },
        "driver": {"name": "amdgpu", "version": MODULE["version"] or f"Linuxversion{NODE.kernel}(debian-kernel)"},
        "board": {"product_serial": serial(gpu), "product_name": "N/A"},
        "ras": {"ecc_block_state": {"UMC": "ENABLED"}},
        "vram": {"type": "HBM", "size": measured(MODEL.memory_mib, "MB")},
    }


def metric(gpu):
    memory = {"total_vram": MODEL.memory_mib, "used_vram": used_mib(gpu), "total_visible_vram": MODEL.memory_mib}
    return {
        "usage": {"gfx_activity": measured(100 * is_held(gpu), "%")},
        "power": {"socket_power": measured(41, "W"), "throttle_status": "UNTHROTTLED"},
        "temperature": {"edge": measured(36, "C") if HAS_EDGE else "N/A", "hotspot": measured(39, "C")},
        "pcie": {"width": NODE.pcie_width(gpu), "speed": measured(SPEED, "GT/s")},
        "ecc": {"total_correctable_count": 0, "total_uncorrectable_count": 0},
        "xgmi_err": "N/A",
        "mem_usage": {name: measured(size, "MB") for name, size in memory.items()},
    }


def process(gpu):
    job = {"name": "python3", "pid": NODE.busy_pid, "memory_usage": {"vram_mem": measured(used_mib(gpu) << 20, "B")}}
    return {"process_list": [{"process_info": job if is_held(gpu) else "No running processes detected"}]}


def amd_smi():
    answers = {
        "static": static,
        "metric": metric,
        "process": process,
        "list": lambda gpu: {"bdf": gpu.bus_id},
        "bad-pages": lambda gpu: dict.fromkeys(("retired", "pending", "un_res"), "No bad pages found."),
        "xgmi": lambda gpu: {"link_status": "N/A" if HAS_EDGE else ["X", *"U" * 7]},
    }
    command, *flags = sys.argv[1:] or [""]
    unknown = set(flags) - {"--json", *(["--link-status"] if command == "xgmi" else [])}
    if command not in answers or unknown or "--json" not in flags:
        print(json.dumps({"error": f"Parameter '{min(unknown, default=command)}' is invalid.", "code": -2}))
        sys.exit(2)
    if MODULE is None:
        sys.exit("ERROR:root:Unable to get devices, driver not initialized (amdgpu not found in modules)")
    entries = [{"gpu": gpu.index, **answers[command](gpu)} for gpu in NODE.visible]
    print(json.dumps({"gpu_data": entries} if command in ("static", "metric") else entries, indent=4))


def rocm_smi():
    parser = argparse.ArgumentParser("rocm-smi")
    parser.add_argument("--json", action="store_true", required=True)
    parser.add_argument("-a", "--showallinfo", action="store_true")
    parser.add_argument("--showmeminfo", nargs="+", choices=["vram", "vis_vram", "gtt", "all"])
    options = parser.parse_args()
    if MODULE is None:
        print("ERROR:root:Driver not initialized (amdgpu not found in modules)", file=sys.stderr)
        return
    report = {f"card{gpu.index}": {} for gpu in NODE.visible}
    for gpu, card in zip(NODE.visible, report.values(), strict=True):
        if options.showmeminfo:
            card["VRAM Total Memory (B)"] = str(MODEL.memory_mib << 20)
            card["VRAM Total Used Memory (B)"] = str(used_mib(gpu) << 20)
        if options.showallinfo:
            card |= {"PCI Bus": gpu.bus_id.upper(), "Card series": MODEL.product, "Card model": "FirePro W4300"}
            card |= {"Serial Number": serial(gpu), "VBIOS version": "113-D67301-073", "GPU use (%)": "0"}
            card[f"Temperature (Sensor {'edge' if HAS_EDGE else 'junction'}) (C)"] = "36.0"
            card["Average Graphics Package Power (W)"] = "41.0"
    if options.showallinfo:  # With no process it says nothing of them.
        report["system"] = {"Driver version": MODULE["version"] or NODE.kernel}
        report["system"] |= {f"PID{NODE.busy_pid}": "python3, 1, 31457280000, 0, 0"} if NODE.busy_pid else {}
    print(json.dumps(report))


def rocm_agent_enumerator():
    print("gfx000", *(ARCHITECTURE for _ in NODE.visible if MODULE), sep="\n")


{"amd-smi": amd_smi, "rocm-smi": rocm_smi, "rocm_agent_enumerator": rocm_agent_enumerator}[TOOL]()
