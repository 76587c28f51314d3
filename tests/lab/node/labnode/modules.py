"""Kernel modules. A stand-in's .ko is JSON; docs/lab.md lists its keys."""

import json
import shutil
import subprocess
from pathlib import Path

from . import infiniband, pci
from .state import PROC, RUN, SYS, Node, loaded_modules, log, write


class ModuleError(Exception):
    """Carries the errno text that modprobe prints."""


def canonical(name):
    return name.replace("-", "_")


def read(path):
    return {"name": canonical(path.stem), "version": "", "depends": [], "path": str(path)} | json.loads(
        path.read_text()
    )


def on_disk(kernel):
    """Modules by name; those under updates/ take precedence, as with depmod."""
    paths = sorted(Path("/lib/modules", kernel).rglob("*.ko"), key=lambda path: "updates" in path.parts)
    return {canonical(path.stem): path for path in paths}


def depmod(kernel):
    folder, found = Path("/lib/modules", kernel), on_disk(kernel)
    with (folder / "modules.dep").open("w") as index:
        for path in found.values():
            needs = [f" {found[name].relative_to(folder)}" for name in read(path)["depends"] if name in found]
            index.write(f"{path.relative_to(folder)}:{''.join(needs)}\n")


def indexed(kernel):
    index = Path("/lib/modules", kernel, "modules.dep")
    lines = index.read_text().splitlines() if index.exists() else []
    paths = [index.parent / line.partition(":")[0] for line in lines]
    return {canonical(path.stem): read(path) for path in paths if path.exists()}


def configured(*folders):
    files = {path.name: path for folder in folders for path in Path(folder).glob("*.conf")}
    lines = [line for name in sorted(files) for line in files[name].read_text().splitlines()]
    return [words for line in lines if (words := line.partition("#")[0].split())]


def directives(keyword):
    lines = configured("/lib/modprobe.d", "/etc/modprobe.d")
    return [(canonical(words[1]), words[2:]) for words in lines if words[0] == keyword and len(words) > 1]


def blacklist(node):
    on_command_line = (pci.last_value(node.arguments, "modprobe.blacklist") or "").split(",")
    return {*(name for name, _ in directives("blacklist")), *on_command_line}


def matching(node, module):
    """The devices that a module drives, by `pci`: prefixes of "vendor:device"."""
    missing = node.accelerators[len(node.visible) :]
    prefixes = tuple(module.get("pci", ()))
    return [d for d in node.devices if d.ids.startswith(prefixes) and d.kind != "audio" and d not in missing]


def _save(loaded):
    lines = []
    for name in reversed(loaded):
        users = [other for other, module in loaded.items() if name in module["depends"]]
        write(SYS / "module" / name, {"refcnt": len(users)})
        lines.append(f"{name} 262144 {len(users)} {''.join(f'{u},' for u in users) or '-'} Live 0x0000000000000000\n")
    (PROC / "modules").write_text("".join(lines))
    (RUN / "modules.new").write_text(json.dumps(loaded))
    (RUN / "modules.new").rename(RUN / "modules.json")


def load(node, name, options=()):
    if name in loaded_modules():
        return
    module = indexed(node.kernel).get(name)
    if module is None:
        raise ModuleError("Unknown symbol in module, or unknown parameter (see dmesg)")
    for needed in module["depends"]:
        load(node, needed)
    free = [device for device in matching(node, module) if not pci.driver(node, device)]
    if module.get("pci") and not any(device.kind != "nvswitch" for device in free):
        raise ModuleError("No such device")
    if "refuses" in module:
        raise ModuleError(module["refuses"])
    parameters = module["parameters"] = dict(module.get("parameters", {}))
    for option in [*(o for target, words in directives("options") if target == name for o in words), *options]:
        key, _, value = option.partition("=")
        if key in parameters:
            parameters[key] = value
        else:
            log(f"{name}: unknown parameter '{key}' ignored")
    for hook in [infiniband.module_loaded, *node.hooks("module_loaded")]:
        hook(node, module)
    attributes = {"initstate": "live", "coresize": 262144} | {f"parameters/{k}": v for k, v in parameters.items()}
    write(SYS / "module" / name, attributes | ({"version": module["version"]} if module["version"] else {}))
    for device in free:
        pci.bind(node, device, module.get("driver", name), name)
    _save(loaded_modules() | {name: module})
    sync_busy(node)


def unload(node, name):
    loaded = loaded_modules()
    users = [other for other, module in loaded.items() if name in module["depends"]]
    if users or (node.busy_pid and "device_node" in loaded[name]):
        raise ModuleError(f"Module {name} is in use" + (f" by: {' '.join(users)}" if users else ""))
    module = loaded.pop(name)
    for hook in [infiniband.module_unloaded, *node.hooks("module_unloaded")]:
        hook(node, module)
    for device in node.devices:
        if pci.driver(node, device) == module.get("driver", name):
            pci.unbind(node, device)
    shutil.rmtree(SYS / "module" / name)
    _save(loaded)


def try_load(node, names):
    for name in names:
        try:
            load(node, canonical(name))
        except ModuleError as error:
            print(f"Failed to insert module '{name}': {error}")


def load_at_boot(node):
    """What udev would load. The kernel's own drivers claim a device first."""
    banned = blacklist(node)
    known = sorted(indexed(node.kernel).values(), key=lambda module: "/updates/" in module["path"])
    names = [module["name"] for module in known if matching(node, module)]
    names += ["mlx5_ib"] if node.adapters else []
    try_load(node, [name for name in names if name not in banned])
    load_rdma(node)


def load_configured():
    """What systemd-modules-load does."""
    node = Node()
    names = [words[0] for words in configured("/usr/lib/modules-load.d", "/etc/modules-load.d")]
    try_load(node, [name for name in names if canonical(name) not in blacklist(node)])


def load_rdma(node):
    """What rdma-core's udev rules load once an adapter is there."""
    files = [Path("/etc/rdma/modules", name) for name in ("rdma.conf", "infiniband.conf")]
    if "mlx5_ib" in loaded_modules() and Path("/usr/sbin/rdma-ndd").exists():
        lines = [line.strip() for path in files if path.exists() for line in path.read_text().splitlines()]
        try_load(node, [line for line in lines if line in indexed(node.kernel)])


def sync_busy(node):
    """Start or stop the `busy` fault's process. At boot its unit starts by itself."""
    held = [module["device_node"] for module in loaded_modules().values() if "device_node" in module]
    wanted = bool(node.faults.get("busy") and held)
    if wanted == (RUN / "busy").exists():
        return
    if wanted:
        (RUN / "busy").write_text(held[0])
    else:
        (RUN / "busy").unlink()
    if Path("/run/systemd/system").exists():
        action = ["start", "--job-mode=ignore-dependencies"] if wanted else ["stop"]
        subprocess.run(["systemctl", *action, "training-job.service"], check=True)
