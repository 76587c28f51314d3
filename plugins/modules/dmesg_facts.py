#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: dmesg_facts
short_description: Gather accelerator, PCIe and adapter events from the kernel log
description:
  - Reads C(dmesg), or the journal where the ring buffer has wrapped or is closed to the user.
author: accelops.cluster maintainers (@accelops)
extends_documentation_fragment: [accelops.cluster.facts]
"""

EXAMPLES = r"""
- name: Gather accelerator, PCIe and adapter events from the kernel log
  accelops.cluster.dmesg_facts:

- name: Show some of them
  ansible.builtin.debug:
    var: ansible_facts.accelops_dmesg.events
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: always
  type: dict
  contains:
    accelops_dmesg:
      description: Described in full in the collection's docs/facts.md.
      type: dict
      contains:
        error: {description: "Why the log could not be read, or null.", type: str}
        iommu_active: {description: What the log says of the IOMMU., type: bool}
        driver_versions: {description: The versions that drivers logged., type: dict}
        complete: {description: Whether the log reaches back to the boot., type: bool}
        events:
          description: One for each C(kind), C(code) and C(bus_id), with C(severity), C(count) and C(message).
          type: list
          elements: dict
        previous_events:
          description: The critical events of the boot before; null where the journal does not keep it.
          type: list
          elements: dict
"""

from ansible_collections.accelops.cluster.plugins.module_utils.probe import kernel_log
from ansible_collections.accelops.cluster.plugins.module_utils.probe.module import report_part


def main() -> None:
    report_part("dmesg", lambda timeout: kernel_log.probe("/", timeout), kernel_log.BLANK)


if __name__ == "__main__":
    main()
