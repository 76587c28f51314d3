"""ib_write_bw. Server and client really meet over TCP; the bandwidth is modelled."""

import argparse
import json
import random
import socket
import sys
import time

from .state import SYS, Node, loaded_modules

RULE = "-" * 87
FLAGS = """
    -F/--CPU-freq -a/--all -b/--bidirectional -R/--rdma_cm -N/--noPeak -V/--version --report_gbits --perform_warm_up
    --reversed
"""
NUMBERS = {
    "-i/--ib-port": 1,
    "-p/--port": 18515,
    "-s/--size": 65536,
    "-n/--iters": 5000,
    "-D/--duration": 0,
    "-q/--qp": 1,
    "-x/--gid-index": 0,
    "-m/--mtu": 4096,
    "-t/--tx-depth": 128,
    "-S/--sl": 0,
    "-f/--margin": 0,
    "-u/--qp-timeout": 14,
    "-Q/--cq-mod": 1,
}


def _options():
    parser = argparse.ArgumentParser("ib_write_bw")
    parser.error = lambda message: sys.exit(f"ib_write_bw: {message}\n Invalid Command or flag.")
    for flag in FLAGS.split():
        parser.add_argument(*flag.split("/"), action="store_true")
    for option, default in NUMBERS.items():
        parser.add_argument(*option.split("/"), type=int, default=default)
    parser.add_argument("-d", "--ib-dev")
    parser.add_argument("server", nargs="?")
    options = parser.parse_args()
    if options.all and options.duration:
        sys.exit("Duration mode currently doesn't support running on all sizes.")
    return options


def _adapter(node, options):
    present = "ib_uverbs" in loaded_modules() and (SYS / "class/infiniband").exists()
    name = options.ib_dev or "mlx5_0"
    if not present or name not in node.adapters:
        problem = f"IB device {name} not found" if present else " Did not detect devices "
        sys.exit(f"{problem}\n Unable to find the Infiniband/RoCE device")
    if options.ib_port != 1 or not node.port(name, "state").startswith("4"):
        sys.exit(f" Port number {options.ib_port} state is Down\n Couldn't set the link layer")
    return name


def _connect(options):
    try:
        if options.server:
            return socket.create_connection((options.server, options.port))
        with socket.create_server(("", options.port)) as listener:
            print(f"\n{'*' * 36}\n* Waiting for client to connect... *\n{'*' * 36}", flush=True)
            return listener.accept()[0]
    except OSError:
        problem = f"connect to {options.server}:{options.port}" if options.server else f"listen to port {options.port}"
        sys.exit(f"Couldn't {problem}\nUnable to open file descriptor for socket connection")


def ib_write_bw():
    options, node = _options(), Node()
    if options.version:
        print("Version: 6.06")
        return
    adapter = _adapter(node, options)
    mine = {
        "gbps": node.adapter_gbps(adapter) * random.uniform(0.998, 1),
        "lid": int(node.port(adapter, "lid"), 16),
        "subnet": node.port(adapter, "simulator"),
        "hang": bool(node.faults.get("hang")),
    }
    with _connect(options) as connection:
        connection.sendall(json.dumps(mine).encode() + b"\n")
        theirs = json.loads(
            connection.makefile().readline() or sys.exit("Failed to exchange data between server and clients")
        )
    print(f"{RULE}\n{'RDMA_Write BW Test':>38}\n Dual-port       : OFF\t\tDevice         : {adapter}")
    print(f" Number of qps   : {options.qp}\t\tTransport type : IB\n Connection type : RC\t\tUsing SRQ      : OFF")
    print(f" Mtu             : {options.mtu}[B]\n Link type       : IB\n Data ex. method : Ethernet\n{RULE}")
    for side, end in (("local", mine), ("remote", theirs)):
        print(f" {side} address: LID {end['lid']:#04x} QPN 0x0048 PSN 0x5a1c3e RKey 0x1fffbf VAddr 0x007f0000000000")
    unit, scale = ("Gb/sec", 1) if options.report_gbits else ("MB/sec", 1e9 / 8 / 2**20)
    print(f"{RULE}\n #bytes     #iterations    BW peak[{unit}]    BW average[{unit}]   MsgRate[Mpps]", flush=True)
    while mine["hang"] or theirs["hang"]:
        time.sleep(60)
    if mine["subnet"] != theirs["subnet"]:
        sys.exit(" Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81")
    for size in [2**power for power in range(1, 24)] if options.all else [options.size]:
        gbps = min(mine["gbps"], theirs["gbps"]) * size / (size + 400) * (2 if options.bidirectional else 1)
        messages = gbps * 1e9 / 8 / size
        iterations = int(messages * options.duration) or options.iters
        peak = 0 if options.duration or options.noPeak else gbps * scale * 1.0002
        print(f" {size:<10} {iterations:<16} {peak:<18.2f} {gbps * scale:<7.2f}\t\t   {messages / 1e6:.6f}")
    print(RULE)
