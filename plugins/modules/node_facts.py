#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: node_facts
short_description: Gather all facts about a node and its accelerators in one run
description:
  - Reads the platform and the PCI bus from sysfs, so it needs no driver and no C(lspci).
  - Also sets C(accelops_ib), C(accelops_dmesg), C(accelops_nvidia), C(accelops_rocm), C(accelops_musa) and
    C(accelops_mlu) as their own modules do. That of a vendor whose devices the node lacks is null.
author: accelops.cluster maintainers (@accelops)
extends_documentation_fragment: [accelops.cluster.facts]
options:
  watch:
    description: The questions of the collection's own roles, which are answered in C(accelops_state).
    type: dict
"""

EXAMPLES = r"""
- name: Gather all facts about a node and its accelerators in one run
  accelops.cluster.node_facts:

- name: Show some of them
  ansible.builtin.debug:
    var: ansible_facts.accelops_node.accelerators
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: always
  type: dict
  contains:
    accelops_node:
      description: Described in full in the collection's docs/facts.md.
      type: dict
      contains:
        accelerators: {description: "Those on the bus, with or without a driver.", type: list, elements: dict}
        adapters: {description: The RDMA adapters on the bus., type: list, elements: dict}
        iommu: {description: "C(active), C(mode) and C(firmware_table).", type: dict}
        busy: {description: Why the node may not be disturbed., type: list, elements: str}
        reboot_due: {description: Why it needs a reboot., type: list, elements: str}
"""

from ansible_collections.accelops.cluster.plugins.module_utils.probe import node
from ansible_collections.accelops.cluster.plugins.module_utils.probe.module import fact_module
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import Job


def main() -> None:
    module = fact_module(watch={"type": "dict"})
    watched = None
    if module.params["watch"]:
        from ansible_collections.accelops.cluster.plugins.module_utils.probe import (
            state,
        )  # health.yml need not compile it

        watched = Job(state.probe, module.params["watch"])
    parts = node.survey(module.params["timeout"])
    if watched:
        parts["state"] = watched.result()
        parts["state"]["commands"].update(state.commands(module.params["watch"].get("late_commands", {})))
    module.exit_json(ansible_facts={f"accelops_{name}": part for name, part in parts.items()})


if __name__ == "__main__":
    main()
