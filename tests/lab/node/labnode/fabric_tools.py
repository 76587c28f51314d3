"""Runs the real OpenSM and diagnostic tools on the simulated adapter that their options name."""

import fcntl
import os
import re
import sys
import time
from pathlib import Path

from .infiniband import node_guid, tell_fabric
from .state import SHARED, SYS, Node, loaded_modules

SHIM = "/usr/lib/x86_64-linux-gnu/umad2sim/libumad2sim.so"
# ibsim serves ten clients. Queries share four of its places, which leaves six for subnet managers.
QUERY_PLACES = 4


def _take(arguments, short, long):
    """Remove an option from the list and return its value."""
    for index, word in enumerate(arguments):
        if word in (short, long) and index + 1 < len(arguments):
            del arguments[index]
            return arguments.pop(index)
        for prefix in (f"{long}=", short):
            if word.startswith(prefix) and word != prefix:
                return arguments.pop(index).removeprefix(prefix)
    return None


def _usable(node):
    """Adapters that this user can open, the one that the tools would default to first."""
    if os.geteuid() or "ib_umad" not in loaded_modules() or not (SYS / "class/infiniband").exists():
        return []
    return sorted(node.adapters, key=lambda name: -int(node.port(name, "state")[0]))


def _run(node, adapter, program, arguments):
    # The shim writes a folder named after its process into the working directory.
    scratch = Path("/dev/shm/umad2sim")
    scratch.mkdir(exist_ok=True)
    os.chdir(scratch)
    os.environ.update(
        LD_PRELOAD=SHIM,
        SIM_HOST=f"{node.name}.{adapter}",
        IBSIM_SERVER_NAME=node.lab["services"],
        IBSIM_SERVER_PORT=node.port(adapter, "simulator"),
    )
    os.execv(f"/usr/libexec/lab/{program}", [program, *arguments])


def opensm():
    node, arguments = Node(), sys.argv[1:]
    if {"-c", "--create-config", "--version", "-h", "--help"} & {word.partition("=")[0] for word in arguments}:
        os.execv("/usr/libexec/lab/opensm", ["opensm", *arguments])
    config = Path(_take(arguments.copy(), "-F", "--config") or "/etc/opensm/opensm.conf")
    in_file = re.findall(r"^guid\s+(0x\w+)\s*$", config.read_text(), re.MULTILINE) if config.exists() else []
    guid = int(_take(arguments.copy(), "-g", "--guid") or (in_file or ["0"])[-1], 16)
    for name in _usable(node):
        if guid in (0, node_guid(node.spec["number"], node.adapters[name].index) + 1):
            # The kernel would make a second manager on this port wait here too.
            issm = os.open(SYS.parent / f"issm.{name}", os.O_CREAT | os.O_WRONLY)
            fcntl.flock(issm, fcntl.LOCK_EX)
            os.set_inheritable(issm, True)
            tell_fabric(node.lab, f"release {node.name}.{name}")
            _run(node, name, "opensm", arguments)
    sys.exit("Error from osm_opensm_bind (0x2A)\nPerhaps another instance of OpenSM is already running")


def _wait_for_place():
    while True:
        for number in range(QUERY_PLACES):
            place = os.open(SHARED / "fabric" / f"place{number}", os.O_RDONLY)
            try:
                fcntl.flock(place, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(place)
            else:
                os.set_inheritable(place, True)
                return
        time.sleep(0.05)


def query():
    node, program, arguments = Node(), Path(sys.argv[0]).name, sys.argv[1:]
    adapter, port = _take(arguments, "-C", "--Ca"), _take(arguments, "-P", "--Port")
    usable = [name for name in _usable(node) if adapter in (None, name) and port in (None, "0", "1")]
    if not usable:
        name, port = adapter or "(null)", port or 0
        print(f"ibwarn: [{os.getpid()}] mad_rpc_open_port: can't open UMAD port ({name}:{port})", file=sys.stderr)
        print(f"{program}: iberror: failed: Failed to open '{name}' port '{port}'")
        sys.exit(255)
    _wait_for_place()
    _run(node, usable[0], program, arguments)
