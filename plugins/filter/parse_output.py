"""The parse_output filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: parse_output
short_description: Read the output of an accelerator, fabric or benchmark tool
version_added: 0.1.0
author: accelops.cluster maintainers (@accelops)
description:
  - Turns what a tool printed into data, with the parsers that the fact modules and the benchmarks use.
  - Unknown values are null. Text that is not the tool's output, or is over 134217728 characters, gives a result
    with C(error) set.
positional: tool
options:
  _input:
    description: What the tool printed. Include its standard error, where many tools complain.
    type: str
    required: true
  tool:
    description: The tool that printed it.
    type: str
    required: true
    choices:
      - amd-smi
      - clinfo
      - cnmon
      - dmesg
      - hpl
      - ib_write_bw
      - ibstat
      - mccl-tests
      - mthreads-gmi
      - mtlink
      - musaInfo
      - musa_version_query
      - nccl-tests
      - nvidia-smi
      - nvlink
      - paddle-check
      - rccl-tests
      - rocm-smi
      - rocminfo
      - sminfo
"""

EXAMPLES = r"""
- name: Read the InfiniBand ports
  ansible.builtin.command: ibstat
  register: ibstat
  changed_when: false

- name: Show the ports that are not active
  ansible.builtin.debug:
    msg: "{{ (ibstat.stdout | accelops.cluster.parse_output('ibstat')).ports | rejectattr('state', 'eq', 'Active') }}"
"""

RETURN = r"""
_value:
  description: The tool's data, as C(docs/parsers.md) describes it. C(error) is null or says what went wrong.
  type: dict
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ansible.errors import AnsibleFilterError

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import (
    amd_smi,
    clinfo,
    cnmon,
    dmesg,
    hpl,
    ib_write_bw,
    ibstat,
    links,
    mthreads_gmi,
    musa_info,
    musa_version_query,
    nccl_tests,
    nvidia_smi,
    paddle_check,
    rocm_smi,
    rocminfo,
    sminfo,
)

PARSERS: dict[str, Callable[[str], Any]] = {
    "amd-smi": amd_smi.parse,
    "clinfo": clinfo.parse,
    "cnmon": cnmon.parse,
    "dmesg": dmesg.parse,
    "hpl": hpl.parse,
    "ib_write_bw": ib_write_bw.parse,
    "ibstat": ibstat.parse,
    "mccl-tests": nccl_tests.parse,
    "mthreads-gmi": mthreads_gmi.parse,
    "mtlink": links.parse,
    "musaInfo": musa_info.parse,
    "musa_version_query": musa_version_query.parse,
    "nccl-tests": nccl_tests.parse,
    "nvidia-smi": nvidia_smi.parse,
    "nvlink": links.parse,
    "paddle-check": paddle_check.parse,
    "rccl-tests": nccl_tests.parse,
    "rocm-smi": rocm_smi.parse,
    "rocminfo": rocminfo.parse,
    "sminfo": sminfo.parse,
}


def parse_output(text: object, tool: object = None) -> dict[str, Any]:
    if not isinstance(tool, str) or tool not in PARSERS:
        raise AnsibleFilterError(f"parse_output does not know the tool {tool!r}. Name one of: {', '.join(PARSERS)}")
    if not isinstance(text, str):
        str(text)  # An undefined variable raises its own error here, which names it.
        raise AnsibleFilterError(
            f"parse_output needs the text that {tool} printed, such as a registered result's stdout, "
            f"not {type(text).__name__}"
        )
    return asdict(PARSERS[tool](text))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"parse_output": parse_output}
