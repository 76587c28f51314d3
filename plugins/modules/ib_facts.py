#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: ib_facts
short_description: Gather facts about InfiniBand and RoCE ports
description:
  - Reads C(ibstat), else sysfs, and the error counters. Asks C(sminfo) whether a subnet manager answers.
author: accelops.cluster maintainers (@accelops)
extends_documentation_fragment: [accelops.cluster.facts]
"""

EXAMPLES = r"""
- name: Gather facts about InfiniBand and RoCE ports
  accelops.cluster.ib_facts:

- name: Show some of them
  ansible.builtin.debug:
    var: ansible_facts.accelops_ib.ports
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: always
  type: dict
  contains:
    accelops_ib:
      description: Described in full in the collection's docs/facts.md.
      type: dict
      contains:
        error: {description: "The tool's complaint, or null.", type: str}
        ports:
          description:
            - Each has C(adapter), C(port), C(state), C(physical_state), C(rate_gbps), C(link_layer), C(guid),
              C(sm_lid), C(sm_answers), C(counters), C(bus_id), C(netdev), C(firmware) and C(management).
          type: list
          elements: dict
"""

from ansible_collections.accelops.cluster.plugins.module_utils.probe import infiniband, pci
from ansible_collections.accelops.cluster.plugins.module_utils.probe.module import report_part


def main() -> None:
    report_part("ib", lambda timeout: infiniband.probe("/", pci.probe(), timeout), infiniband.BLANK)


if __name__ == "__main__":
    main()
