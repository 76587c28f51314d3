"""The model behind the stand-in collective tests (collective.c) of every vendor."""

import getopt
import json
import os
import random
import sys
import time
from pathlib import Path

from .state import SYS, Node, loaded_modules, vendor_hooks

SHORT = "t:g:b:e:i:f:n:m:w:c:p:o:d:r:z:y:T:G:C:a:h"
LONG = {
    "nthreads": "t", "ngpus": "g", "minbytes": "b", "maxbytes": "e", "stepbytes": "i", "stepfactor": "f",
    "iters": "n", "agg_iters": "m", "warmup_iters": "w", "check": "c", "parallel_init": "p", "op": "o",
    "datatype": "d", "root": "r", "blocking": "z", "timeout": "T", "cudagraph": "G", "average": "a",
}  # fmt: skip
DEFAULTS = {"t": 1, "g": 1, "b": "32M", "e": "32M", "i": "1M", "f": 1, "n": 20, "m": 1, "w": 5, "c": 1, "T": 0}
SOCKET_GBS = 1.15


class CollectiveError(Exception):
    """Raised by a vendor's `collective` hook: the library's complaint, and the exit code."""

    def __init__(self, message, code=2):
        super().__init__(message)
        self.code = code


def chosen_adapters(names, setting):
    """The meaning of NCCL_IB_HCA: prefixes, exact after "=", excluded after "^"."""
    exclude, setting = setting.startswith("^"), setting.removeprefix("^")
    exact, wanted = setting.startswith("="), [item.partition(":")[0] for item in setting.lstrip("=").split(",")]
    return [n for n in names if any(n == w if exact else n.startswith(w) for w in wanted) != exclude]


def probe():
    """Run once on each host: print one line of JSON about it."""
    vendor, library, runtime, targets = sys.argv[1:]
    node, hooks = Node(), vendor_hooks(vendor)
    prefix = hooks.COLLECTIVE_LIBRARY
    host = {"faults": node.faults, "library": prefix}
    try:
        if not node.model or node.model.vendor != vendor or not node.visible:
            raise CollectiveError("no device is detected")
        devices = hooks.collective(node, library, runtime, targets.split())
        usable = "ib_uverbs" in loaded_modules() and (SYS / "class/infiniband").exists()
        active = [name for name in node.adapters if usable and node.port(name, "state").startswith("4")]
        net = os.environ.get(f"{prefix}_NET", "").lower()
        if net == "socket" or os.environ.get(f"{prefix}_IB_DISABLE") == "1":
            active = []
        rails = chosen_adapters(active, os.environ.get(f"{prefix}_IB_HCA", ""))
        interfaces = [path.name for path in Path("/sys/class/net").iterdir()]
        if not chosen_adapters(interfaces, os.environ.get(f"{prefix}_SOCKET_IFNAME", "")):
            raise CollectiveError("internal error: Bootstrap : no socket interface found", 3)
        if net == "ib" and not rails:
            raise CollectiveError("invalid usage: Error: network IB not found.", 3)
        narrowest = min(node.pcie_width(device) for device in devices) / 16
        slowest = min((node.adapter_gbps(name) for name in rails), default=0)
        host |= {
            "devices": [device.bus_id for device in devices],
            "model": node.model._asdict(),
            "rails": rails,
            "network_gbs": slowest * len(rails) / 8 * 0.96 * narrowest,
            "slowdown": slowest / (node.link_gbps * 0.985) * narrowest,
            "debug": os.environ.get(f"{prefix}_DEBUG", "").upper() in ("INFO", "TRACE"),
        }
    except CollectiveError as error:
        host |= {"error": str(error), "code": error.code}
    print(json.dumps(host))


def _size(text):
    shift = {"K": 10, "M": 20, "G": 30}.get(text[-1].upper(), 0)
    return int(float(text[:-1] if shift else text) * 2**shift)


def _options(program, arguments, extra):
    try:
        pairs, _ = getopt.gnu_getopt(arguments, SHORT + extra, [f"{name}=" for name in LONG] + ["help"])
    except getopt.GetoptError as error:
        print(f"invalid option '{error.opt}'")
        pairs = [("-h", "")]
    options = DEFAULTS | {LONG.get(key.lstrip("-"), key.lstrip("-")[0]): value for key, value in pairs}
    if "h" in options:
        print(f"USAGE: {program} \n" + "\n".join(f"\t[-{short},--{name} <value>] " for name, short in LONG.items()))
        sys.exit(0)  # As upstream does, even for an unknown flag.
    try:
        options |= {key: _size(options[key]) for key in "bei"} | {key: int(options[key]) for key in "tgfnmwcT"}
    except ValueError:
        print("invalid size specified", file=sys.stderr)
        sys.exit(255)
    if options["b"] > options["e"]:
        print(f"invalid sizes for 'minbytes' and 'maxbytes': {options['b']} > {options['e']}", file=sys.stderr)
        sys.exit(255)
    return options


def _fail(rank, library, message, code):
    layer = library if code == 3 else {"NCCL": "CUDA", "MCCL": "MUSA"}.get(library, "HIP")
    print(f"{rank['host']}: Test {layer} failure common.cu:892 '{message}'")
    print(f" .. {rank['host']} pid {rank['pid']}: Test failure common.cu:842")
    sys.exit(code)


def _devices(ranks, hosts, per_process, modern):
    print("#\n# Using devices")
    lines, taken = [], dict.fromkeys(hosts, 0)
    for rank in ranks:
        host = hosts[rank["host"]]
        if "error" in host:
            _fail(rank, host["library"], host["error"], host["code"])
        for index in range(taken[rank["host"]], taken[rank["host"]] + per_process):
            if index >= len(host["devices"]):
                _fail(rank, host["library"], "invalid device ordinal", 2)
            bus = host["devices"][index][:-2] if modern else f"0x{host['devices'][index][5:7]}"
            lines.append(
                f"#  Rank {len(lines):2d} Group  0 Pid {rank['pid']:6d} on {rank['host']:>10} "
                f"device {index:2d} [{bus}] {host['model']['product']}"
            )
        taken[rank["host"]] += per_process
    print("\n".join(lines))
    for rank in ranks:
        host = hosts[rank["host"]]
        if host["debug"]:
            start = f"{rank['host']}:{rank['pid']}:{rank['pid']} [0] {host['library']} INFO"
            using = " ".join(f"[{n}]{name}:1/IB" for n, name in enumerate(host["rails"]))
            print(f"{start} NET/IB : " + (f"Using {using} [RO]; OOB eth0" if using else "No device found."))
            print(f"{start} Using network {'IB' if using else 'Socket'}")
    return len(lines)


def _bus_bandwidth(hosts):
    inside = min(host["model"]["busbw"] for host in hosts)
    if len(hosts) == 1:
        return inside
    if not all(host["rails"] for host in hosts):
        return SOCKET_GBS
    return min(min(host["network_gbs"], inside * host["slowdown"]) for host in hosts)


def _table(operation, options, count, hosts):
    factor = 1 if operation in ("broadcast", "reduce", "sendrecv", "hypercube") else (count - 1) / count
    factor *= 2 if operation == "all_reduce" else 1
    peak = _bus_bandwidth(hosts) * random.uniform(0.997, 1.003)
    corrupt = any(host["faults"].get("wrong_results") for host in hosts)
    reduces = "sum" if "reduce" in operation else "none"
    root = 0 if operation in ("broadcast", "reduce", "scatter", "gather") else -1
    size, figures, errors = options["b"], [], 0
    while size <= options["e"]:
        row = f"{size:12d}  {size // 4:12d}  {options.get('d', 'float'):>8}  {reduces:>6}  {root:6d}"
        for in_place in (False, True):
            seconds = (20e-6 + size * (factor or 0.1) / (peak * 1e9)) * random.uniform(0.999, 1.001)
            rate = size / seconds / 1e9
            checked = options["c"] and not (in_place and operation in ("alltoall", "sendrecv"))
            wrong = max(1, size // 4096) if corrupt and checked else 0
            errors += bool(wrong)
            figures.append(rate * factor)
            micro = f"{seconds * 1e6:7.{0 if seconds >= 0.01 else 1}f}"
            row += f"  {micro}  {rate:6.2f}  {rate * factor:6.2f}  {f'{wrong:g}' if checked else 'N/A':>5}"
        print(row)
        size = max(size * options["f"], 1) if options["f"] > 1 else size + options["i"]
    print(f"# Out of bounds values : {errors} {'FAILED' if errors else 'OK'}")
    print(f"# Avg bus bandwidth    : {sum(figures) / len(figures):g} \n#")
    return errors


def report():
    """Run on rank 0, which passes one line for each process: host, pid and, once a host, its probe."""
    release, extra, operation, *arguments = sys.argv[1:]
    ranks, hosts = [], {}
    for host, pid, probed in (line.rstrip("\n").split(" ", 2) for line in sys.stdin):
        ranks.append({"host": host, "pid": int(pid)})
        if host not in hosts:
            hosts[host] = json.loads(probed)
    version, program = tuple(map(int, release.split("."))), f"{operation}_perf"
    options = _options(program, arguments, extra)
    if version >= (2, 17, 4):
        print(f"# nccl-tests version {release}\n# Collective test starting: {program}")
    step = f"{options['f']}(factor)" if options["f"] > 1 else f"{options['i']}(bytes)"
    print(
        f"# nThread {options['t']} nGpus {options['g']} minBytes {options['b']} maxBytes {options['e']} step: {step} "
        f"warmup iters: {options['w']} iters: {options['n']} agg iters: {options['m']} "
        f"validation: {options['c']} graph: 0"
    )
    count = _devices(ranks, hosts, options["t"] * options["g"], version >= (2, 14, 1))
    limit = (min(host["model"]["memory_mib"] for host in hosts.values()) - 1024 << 20) // (3 if options["c"] else 2)
    if options["e"] > limit:
        options |= {"e": limit, "b": min(limit, options["b"])}
        print(f"#\n# Reducing maxBytes to {limit} due to memory limitation")
    print(f"#\n#{'out-of-place':>74}{'in-place':>31}")
    print("#       size         count      type   redop    root" + "     time   algbw   busbw #wrong" * 2)
    print("#        (B)    (elements)" + " " * 26 + "     (us)  (GB/s)  (GB/s)       " * 2, flush=True)
    while any(host["faults"].get("hang") for host in hosts.values()):
        time.sleep(options["T"] or 60)
        if options["T"]:
            print(f"{ranks[0]['host']}: Test timeout ({options['T']}s) common.cu:300")
            sys.exit(4)
    if _table(operation, options, count, list(hosts.values())):
        sys.exit(7 if version >= (2, 17, 7) else 1)
    if version >= (2, 17, 4):
        print(f"# Collective test concluded: {program}\n#")
