#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_facts
short_description: Gather facts about NVIDIA GPUs
description:
  - Reads C(nvidia-smi), with its NVLink status, and the state of Fabric Manager.
author: accelops.cluster maintainers (@accelops)
extends_documentation_fragment: [accelops.cluster.facts]
"""

EXAMPLES = r"""
- name: Gather facts about NVIDIA GPUs
  accelops.cluster.nvidia_facts:

- name: Show some of them
  ansible.builtin.debug:
    var: ansible_facts.accelops_nvidia.devices
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: always
  type: dict
  contains:
    accelops_nvidia:
      description: Described in full in the collection's docs/facts.md.
      type: dict
      contains:
        error: {description: "The tool's complaint, or null.", type: str}
        driver_version: {description: As the tool reports it., type: str}
        devices:
          description:
            - Each has C(index), C(name), C(bus_id), C(memory_total_mib), C(memory_used_mib), C(temperature_c),
              C(utilization_pct), C(power_w), C(pcie_width) and C(pcie_width_max), and what the tool says of its health.
          type: list
          elements: dict
        processes:
          description: Each has C(device), C(pid) and C(memory_mib). Null if the tool does not say.
          type: list
          elements: dict
        fabric_manager: {description: "C(running) and C(version); null without NVSwitches.", type: dict}
"""

from ansible_collections.accelops.cluster.plugins.module_utils.probe import accelerators, pci
from ansible_collections.accelops.cluster.plugins.module_utils.probe.module import report_part
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import NVIDIA


def main() -> None:
    report_part("nvidia", lambda timeout: accelerators.probe("/", NVIDIA, pci.probe(), timeout), accelerators.BLANK)


if __name__ == "__main__":
    main()
