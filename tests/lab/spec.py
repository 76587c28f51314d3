"""Reads and checks a lab file."""

import re
from pathlib import Path

import yaml

from .cache import SOURCE, LabError
from .debian import KERNELS
from .node.labnode.models import MODELS

DEFAULT = SOURCE / "labs/default.yml"
LAB_KEYS = {"nodes", "cabling", "vars", "login", "packages"}
NODE_KEYS = {"name", "accelerator", "count", "adapters", "faults", "groups", "vars", "memory_mib", "kernel"}
FAULTS = {
    "network_speed": (int, float, dict),
    "missing_devices": (int,),
    "pcie_width": (int, dict),
    "kernel_log": (str,),
    "port_down": (int, str, list),
    "busy": (bool,),
    "wrong_results": (bool,),
    "hang": (bool,),
}


def _require(condition, message):
    if not condition:
        raise LabError(message)


def _known(what, given, known):
    _require(isinstance(given, dict), f"{what} must be a mapping")
    unknown = sorted(map(str, set(given) - set(known)))
    _require(not unknown, f"{what}: unknown {', '.join(unknown)}; known are {', '.join(sorted(known))}")


def check_faults(name, faults):
    """A vendor's own faults are free-form, and go under `vendor`."""
    kinds = FAULTS | {"vendor": (dict,)}
    _known(f"{name}'s faults", faults, kinds)
    for fault, value in faults.items():
        _require(isinstance(value, kinds[fault]), f"{name}: {value!r} is not a value for the fault {fault}")


def _node(number, entry):
    _known(f"node {number}", entry, NODE_KEYS)
    name, accelerator = str(entry.get("name", "")), entry.get("accelerator") or "none"
    _require(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,22}", name), f"node {number} needs a short host name")
    _require(accelerator in (*MODELS, "none"), f"{name}: the accelerator is one of {', '.join(MODELS)}, none")
    model = MODELS.get(accelerator)
    # Linpack on CPUs really fills the memory of a node without accelerators.
    node = {"count": 8, "adapters": 0, "memory_mib": 524288 if model else 256, "faults": {}, "groups": [], "vars": {}}
    node["kernel"] = KERNELS[1] if model and model.vendor == "moore_threads" else KERNELS[0]
    node |= {key: value for key, value in entry.items() if value is not None}
    node |= {"name": name, "number": number, "accelerator": accelerator} | ({} if model else {"count": 0})
    for key, most in (("count", 16), ("adapters", 8)):
        _require(node[key] in range(most + 1), f"{name}: {key} is a number from 0 to {most}")
    _require(isinstance(node["groups"], list), f"{name}: groups is a list")
    _require(node["kernel"] in KERNELS, f"{name}: the kernel is one of {', '.join(KERNELS)}")
    check_faults(name, node["faults"])
    # A folder of stand-ins that is no model's vendor serves every node.
    others = {other.vendor for other in MODELS.values()} - {model and model.vendor}
    folders = sorted(path.parent.name for path in SOURCE.glob("vendors/*/build.py"))
    return node | {"vendors": [folder for folder in folders if folder not in others]}


def load(path):
    try:
        lab = yaml.safe_load(Path(path).read_text())
    except (OSError, yaml.YAMLError) as error:
        raise LabError(f"cannot read the lab file: {error}") from error
    _known(str(path), lab, LAB_KEYS)
    lab = {"cabling": "switched", "vars": {}, "login": "root", "packages": []} | lab
    _require(isinstance(lab.get("nodes"), list) and 0 < len(lab["nodes"]) <= 30, "nodes is a list of 1 to 30 nodes")
    _require(lab["cabling"] in ("switched", "back_to_back"), "cabling is switched or back_to_back")
    _require(lab["login"] in ("root", "admin"), "login is root, or admin for sudo")
    nodes = {node["name"]: node for node in (_node(*pair) for pair in enumerate(lab["nodes"], 1))}
    _require(len(nodes) == len(lab["nodes"]), "two nodes have the same name")
    return lab | {"nodes": nodes}
