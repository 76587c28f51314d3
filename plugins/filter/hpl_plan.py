"""The hpl_plan filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: hpl_plan
short_description: Choose HPL's N, NB, P and Q
version_added: 0.1.0
author: accelops.cluster contributors
description:
  - N is a multiple of NB, and the matrix fills 80 to 95% of the memory. P and Q are as square as the count allows.
  - The plan holds on the fullest rank, with its panel buffers. A value of your own that cannot fit is refused.
positional: devices
options:
  _input:
    description:
      - One device's memory in MiB, up to 1073741824.
      - For V(hpcc) and V(fermi), which keep the matrix on the host, one rank's share of the host's memory.
    type: float
    required: true
  devices:
    description: The number of devices on all nodes together, one rank each; up to 10000000.
    type: int
    required: true
  flavour:
    description: The program, which sets NB and the fill.
    type: str
    default: generic
    choices: [generic, cusolver, fermi, hpc_benchmarks, hpcc, hpl_gpu, rochpl]
  model:
    description: The device's model, such as V(MI355X), where the flavour's NB depends on it.
    type: str
  profile:
    description: V(quick) lowers N so that the run lasts a few minutes at most.
    type: str
    default: full
    choices: [quick, full]
  fill:
    description: The matrix's share of the memory, such as V(0.9).
    type: float
  "n":
    description: Your own order of the matrix.
    type: int
  nb:
    description: Your own block size.
    type: int
  p:
    description: Your own number of process rows.
    type: int
  q:
    description: Your own number of process columns.
    type: int
"""

EXAMPLES = r"""
- name: Size HPL for four nodes with eight 80 GB GPUs each
  ansible.builtin.debug:
    msg: "{{ 81559 | accelops.cluster.hpl_plan(32, flavour='hpc_benchmarks') }}"
"""

RETURN = r"""
_value:
  description: The keys C(n), C(nb), C(p) and C(q).
  type: dict
"""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ansible.errors import AnsibleFilterError

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import sizing
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.flavours import FLAVOURS


def _number(name: str, value: object, most: float, whole: bool = True) -> float:
    """Inventories and -e give numbers as text."""
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 < number <= most or (whole and number % 1):
        raise Refusal(f"{name} must be a {'whole ' * whole}number above 0 and at most {most}, not {value!r}.")
    return number


def hpl_plan(
    memory_mib: object,
    devices: object = None,
    flavour: str = "generic",
    model: str | None = None,
    profile: str = "full",
    fill: object = None,
    **own: object,
) -> dict[str, int]:
    try:
        if unknown := own.keys() - {"n", "nb", "p", "q"}:
            raise Refusal(f"there is no option {', '.join(sorted(unknown))}.")
        for name, value, choices in (("flavour", flavour, list(FLAVOURS)), ("profile", profile, ["quick", "full"])):
            if value not in choices:
                raise Refusal(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        memory = _number("one device's memory in MiB", memory_mib, sizing.MOST_MIB, whole=False)
        ranks = int(_number("devices", devices, sizing.MOST_RANKS))
        sizes = {name: int(_number(name, value, sizing.MOST_N)) for name, value in own.items() if value is not None}
        wishes = sizing.Wishes(**sizes, fill=None if fill is None else _number("fill", fill, 0.99, whole=False))
        speed = FLAVOURS[flavour].gflops if profile == "quick" else None
        return asdict(sizing.plan(FLAVOURS[flavour], memory, ranks, wishes, str(model).upper(), speed))
    except Refusal as refusal:
        raise AnsibleFilterError(f"hpl_plan: {refusal}") from refusal


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"hpl_plan": hpl_plan}
