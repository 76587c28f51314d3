"""nvidia-smi: -q -x, --query-gpu, --query-compute-apps, -L, nvlink -s, topo -m and a plain table."""

import argparse
import sys
import time
from pathlib import Path

from labnode.state import Node

VERSION = None
CUDA = None

# Architecture, compute capability, NVLinks, GB/s a link, watts.
MODELS = {"A800": ("Ampere", "8.0", 8, "25", 400), "H100": ("Hopper", "9.0", 18, "26.562", 700)}
REASONS = """
    applications_clocks_setting sw_power_cap hw_slowdown hw_thermal_slowdown hw_power_brake_slowdown sync_boost
    sw_thermal_slowdown display_clocks_setting
"""
ECC = "sram_correctable sram_uncorrectable_parity sram_uncorrectable_secded dram_correctable dram_uncorrectable"
FIELDS = {
    "name": "product_name",
    "gpu_name": "product_name",
    "uuid": "uuid",
    "serial": "serial",
    "vbios_version": "vbios_version",
    "persistence_mode": "persistence_mode",
    "pci.bus_id": "pci/pci_bus_id",
    "gpu_bus_id": "pci/pci_bus_id",
    "memory.total": "fb_memory_usage/total",
    "memory.used": "fb_memory_usage/used",
    "memory.free": "fb_memory_usage/free",
    "temperature.gpu": "temperature/gpu_temp",
    "utilization.gpu": "utilization/gpu_util",
    "power.draw": "gpu_power_readings/average_power_draw",
    "power.limit": "gpu_power_readings/current_power_limit",
    "pcie.link.width.current": "pci/pci_gpu_link_info/link_widths/current_link_width",
    "pcie.link.width.max": "pci/pci_gpu_link_info/link_widths/max_link_width",
    "pcie.link.gen.current": "pci/pci_gpu_link_info/pcie_gen/current_link_gen",
    "pcie.link.gen.max": "pci/pci_gpu_link_info/pcie_gen/max_link_gen",
}


def stop(message, code):
    print(message)
    sys.exit(code)


def describe(node, gpu):
    architecture, _, _, _, watts = MODELS[node.model_name]
    pid = node.busy_pid if gpu.index == 0 else None
    used, total, gen = 40960 if pid else 0, node.model.memory_mib, gpu.pcie_gen
    process = {"pid": pid, "type": "C", "process_name": "python3", "used_memory": f"{used} MiB"}
    reasons = dict.fromkeys(REASONS.split(), "Not Active") | {"gpu_idle": "Not Active" if pid else "Active"}
    managed = Path("/run/nvidia-fabricmanager").exists()
    fabric = ("Completed", "Success") if managed else ("In Progress", "N/A")
    fabric = fabric if architecture == "Hopper" and node.of_kind("nvswitch") else ("N/A", "N/A")
    counters = dict.fromkeys(ECC.split(), 0)
    return {
        "product_name": node.model.product,
        "product_brand": "NVIDIA",
        "product_architecture": architecture,
        "persistence_mode": "Enabled" if Path("/run/nvidia-persistenced").exists() else "Disabled",
        "mig_mode": {"current_mig": "Disabled", "pending_mig": "Disabled"},
        "serial": f"{node.spec['number']:011d}{gpu.index:02d}",
        "uuid": f"GPU-{node.spec['number']:08x}-0000-4000-8000-{gpu.index:012x}",
        "minor_number": gpu.index,
        "vbios_version": "92.00.A4.00.01",
        "gpu_virtualization_mode": {"virtualization_mode": "None"},
        "pci": {
            "pci_device_id": (gpu.ids[5:] + gpu.ids[:4]).upper(),
            "pci_bus_id": f"0000{gpu.bus_id.upper()}",
            "pci_gpu_link_info": {
                "pcie_gen": {"max_link_gen": gen, "current_link_gen": gen},
                "link_widths": {"max_link_width": "16x", "current_link_width": f"{node.pcie_width(gpu)}x"},
            },
            "replay_counter": 0,
        },
        "performance_state": "P0",
        "clocks_event_reasons": {f"clocks_event_reason_{reason}": state for reason, state in reasons.items()},
        "fb_memory_usage": {"total": f"{total} MiB", "used": f"{used} MiB", "free": f"{total - used} MiB"},
        "bar1_memory_usage": {"total": "131072 MiB", "used": "1 MiB", "free": "131071 MiB"},
        "compute_mode": "Default",
        "utilization": {"gpu_util": f"{98 if pid else 0} %", "memory_util": "0 %"},
        "ecc_mode": {"current_ecc": "Enabled", "pending_ecc": "Enabled"},
        "ecc_errors": {"volatile": counters, "aggregate": counters | {"sram_threshold_exceeded": "No"}},
        "retired_pages": {"pending_retirement": "N/A"},
        "remapped_rows": {
            "remapped_row_corr": 0,
            "remapped_row_unc": 0,
            "remapped_row_pending": "No",
            "remapped_row_failure": "No",
        },
        "temperature": {
            "gpu_temp": f"{31 + gpu.index % 4} C",
            "gpu_temp_max_threshold": "92 C",
            "gpu_temp_slow_threshold": "89 C",
            "memory_temp": "38 C",
        },
        "gpu_power_readings": {
            "average_power_draw": f"{61 + gpu.index}.20 W",
            "instant_power_draw": f"{62 + gpu.index}.05 W",
            "current_power_limit": f"{watts}.00 W",
            "default_power_limit": f"{watts}.00 W",
        },
        "fabric": dict(zip(("state", "status"), fabric, strict=True)),
        "processes": {"process_info": process} if pid else {},
    }


def xml(tree, depth):
    tabs = "\t" * depth
    for tag, value in tree.items():
        inner = f"\n{''.join(xml(value, depth + 1))}{tabs}" if isinstance(value, dict) else value
        yield f"{tabs}<{tag}>{inner}</{tag}>\n"


def gpu_field(node, index, gpu, field):
    special = {"index": index, "driver_version": VERSION, "count": len(node.visible)}
    special["compute_cap"] = MODELS[node.model_name][1]
    if field in special:
        return str(special[field])
    for key in FIELDS[field].split("/"):
        gpu = gpu[key]
    return str(gpu).removesuffix("x")


def app_field(node, index, gpu, field):
    return str((gpu["processes"]["process_info"] | {"gpu_uuid": gpu["uuid"], "name": "python3"})[field])


def query(node, gpus, fields, read, form):
    if "csv" not in (form or ""):
        stop('"--format=" switch is missing. Please run "nvidia-smi -h" for help.', 2)
    try:
        rows = [[read(node, index, gpu, field.strip()) for field in fields.split(",")] for index, gpu in gpus.items()]
    except KeyError as error:
        stop(f'Field "{error.args[0]}" is not a valid field to query.', 2)
    if "noheader" not in form:
        print(", ".join(fields.split(",")))
    for row in rows:
        units = (" MiB", " W", " %") if "nounits" in form else ()
        print(", ".join(cell.split()[0] if cell.endswith((" C", *units)) else cell for cell in row))


def topology(node):
    links = f"NV{MODELS[node.model_name][2]}"
    names = {f"GPU{gpu.index}": gpu for gpu in node.visible}
    names |= {f"NIC{nic.index}": nic for nic in node.adapters.values()}
    print("\t\033[4m" + "\t".join(names) + "\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\033[0m")
    for name, a in names.items():
        cells = []
        for b in names.values():
            over_pcie = "PIX" if a.path[0] == b.path[0] else "NODE"
            cells.append(" X " if a == b else links if a.kind == b.kind == "accelerator" else over_pcie)
        print("\t".join([name, *cells]) + ("\t0-1\t0\t\tN/A" if a.kind == "accelerator" else ""))
    print("\nLegend:\n\n  X    = Self\n  NV#  = NVLinks\n\nNIC Legend:\n")
    print("\n".join(f"  NIC{nic.index}: {name}" for name, nic in node.adapters.items()))


def parse():
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.error = lambda _: stop("Invalid combination of input arguments. Please run 'nvidia-smi -h' for help.", 2)
    for flags in (
        "-q --query",
        "-x --xml-format",
        "-L --list-gpus",
        "-s --status",
        "-m --matrix",
        "-e --errorcounters",
    ):
        parser.add_argument(*flags.split(), action="store_true")
    for option in ("-i --id", "--query-gpu", "--query-compute-apps", "--format"):
        parser.add_argument(*option.split())
    parser.add_argument("command", nargs="?", choices=("nvlink", "topo"))
    options = parser.parse_args()
    if options.query != options.xml_format or (options.command == "topo") != options.matrix:
        parser.error("")
    return options


def main():
    options, node = parse(), Node()
    loaded = node.module_version("nvidia")
    if loaded is None:
        stop(
            "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. "
            "Make sure that the latest NVIDIA driver is installed and running.\n",
            9,
        )
    if loaded != VERSION:
        library = VERSION.rpartition(".")[0]
        stop(f"Failed to initialize NVML: Driver/library version mismatch\nNVML library version: {library}", 18)
    chosen = [gpu for gpu in node.visible if options.id is None or str(gpu.index) in options.id.split(",")]
    gpus = {gpu.index: describe(node, gpu) for gpu in chosen} or stop("No devices were found", 6)
    if options.query:
        head = {"timestamp": time.ctime(), "driver_version": VERSION, "cuda_version": CUDA, "attached_gpus": len(gpus)}
        print('<?xml version="1.0" ?>\n<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">\n<nvidia_smi_log>')
        print("".join(xml(head, 1)), end="")
        for gpu in gpus.values():
            print(f'\t<gpu id="{gpu["pci"]["pci_bus_id"]}">\n{"".join(xml(gpu, 2))}\t</gpu>\n')
        print("</nvidia_smi_log>")
    elif options.query_gpu:
        query(node, gpus, options.query_gpu, gpu_field, options.format)
    elif options.query_compute_apps:
        busy = {index: gpu for index, gpu in gpus.items() if gpu["processes"]}
        query(node, busy, options.query_compute_apps, app_field, options.format)
    elif options.matrix:
        topology(node)
    elif options.list_gpus or options.command:
        _, _, links, speed, _ = MODELS[node.model_name]
        for index, gpu in gpus.items():
            print(f"GPU {index}: {gpu['product_name']} (UUID: {gpu['uuid']})")
            for link in range(links) if options.command else ():
                errors = [f"{kind} Errors: 0" for kind in ("Replay", "Recovery", "CRC")]
                for text in errors if options.errorcounters else [f"{speed} GB/s"]:
                    print(f"\t Link {link}: {text}")
    else:
        print(f"| NVIDIA-SMI {VERSION}    Driver Version: {VERSION}    CUDA Version: {CUDA} |")
        for index, gpu in gpus.items():
            memory = gpu["fb_memory_usage"]
            print(
                f"| {index} {gpu['product_name']} | {gpu['pci']['pci_bus_id']} | {memory['used']} / {memory['total']} |"
            )


main()
