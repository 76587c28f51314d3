#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: settle
short_description: Wait until a node has finished booting and its InfiniBand ports are up
description:
  - SSH answers before services have started and links have trained, and a survey then would find false faults.
  - Running out of time is no failure here. The next survey judges the node.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Changes nothing., support: full}
  diff_mode: {description: Has no difference to show., support: none}
options:
  linked_ports: {description: How many ports must have a link., type: int, default: 0}
  active_guids: {description: Ports that must be Active., type: list, elements: str, default: []}
  timeout: {description: Seconds to wait at most., type: int, default: 300}
"""

EXAMPLES = r"""
- name: Wait for eight links
  accelops.cluster.settle:
    linked_ports: 8
"""

RETURN = r"""
settled: {description: Whether all came true in time., returned: always, type: bool}
"""

import time

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import ibstat
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run


def is_settled(linked_ports: int, active_guids: list[str]) -> bool:
    if run(["systemctl", "is-system-running"]).stdout.strip() in ("initializing", "starting"):
        return False
    ports = ibstat.parse(run(["ibstat"]).stdout).ports
    if not ports and not active_guids:
        return not linked_ports or run(["ibstat", "--version"]).rc != 0  # without the tool, there is no telling
    active = {int(port.guid, 16) for port in ports if port.guid and port.state == "Active"}
    linked = sum(port.physical_state == "LinkUp" for port in ports)
    return linked >= linked_ports and all(int(guid, 16) in active for guid in active_guids)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "linked_ports": {"type": "int", "default": 0},
            "active_guids": {"type": "list", "elements": "str", "default": []},
            "timeout": {"type": "int", "default": 300},
        },
        supports_check_mode=True,
    )
    deadline = time.monotonic() + module.params["timeout"]
    while not is_settled(module.params["linked_ports"], module.params["active_guids"]):
        if time.monotonic() > deadline:
            module.exit_json(changed=False, settled=False)
        time.sleep(1)
    module.exit_json(changed=False, settled=True)


if __name__ == "__main__":
    main()
