#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: benchmark_node
short_description: Clear away a node's last benchmark job, and make it ready for the next
description:
  - Ends what is left of the last job and removes its folder. Then stages the next job's files, unless the node is busy.
  - The C(benchmark) role uses this module; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Is skipped., support: none}
  diff_mode: {description: Has no difference to show., support: none}
options:
  account: {description: The benchmark account., type: str, required: true}
  last: {description: The folder of the job to clear away., type: path}
  folder: {description: The folder of the next job., type: path}
  files: {description: "Its files' texts, by name.", type: dict, default: {}}
  as_root: {description: Whether the next job keeps the rights of the login., type: bool, default: false}
  slurm: {description: Whether the next job will queue behind any Slurm job here., type: bool, default: false}
  vendors: {description: Whose accelerators must be idle., type: list, elements: str, default: []}
  timeout: {description: Seconds that a vendor's tool may take., type: int, default: 60}
"""

EXAMPLES = r"""
- name: Clear away a job
  accelops.cluster.benchmark_node:
    account: accelops
    last: /var/tmp/accelops-5f1c09aa-1-0-0
"""

RETURN = r"""
busy: {description: Why the node may not be disturbed., returned: success, type: list, elements: str}
stuck: {description: Processes of the last job that could not be ended., returned: success, type: list, elements: int}
"""

import os
import shutil

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.launch import account, folder, processes
from ansible_collections.accelops.cluster.plugins.module_utils.probe import accelerators, busy, pci
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import VENDORS


def clear(last: str, name: str) -> list[int]:
    user = account.find(name)
    stuck = processes.end(last, [os.getuid(), *([user.pw_uid] if user else [])])
    if os.path.lexists(last):
        account.call_as(name if os.lstat(last).st_uid else None, shutil.rmtree, last)
    return stuck


def other_work(vendors: list[str], slurm: bool, timeout: int) -> list[str]:
    running = busy.processes("/")
    work = busy.other_work("/", running, timeout)
    if slurm and any(reason.startswith("Slurm job") for reason in work):
        return []
    bus = pci.probe("/") if vendors else {}
    for vendor in (VENDORS[key] for key in vendors):
        work += busy.accelerator_work("/", vendor, accelerators.probe("/", vendor, bus, timeout), running)
    return work


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "account": {"required": True},
            "last": {"type": "path"},
            "folder": {"type": "path"},
            "files": {"type": "dict", "default": {}},
            "as_root": {"type": "bool", "default": False},
            "slurm": {"type": "bool", "default": False},
            "vendors": {"type": "list", "elements": "str", "default": []},
            "timeout": {"type": "int", "default": 60},
        }
    )
    given = module.params
    try:
        stuck = clear(given["last"], given["account"]) if given["last"] else []
        work = other_work(given["vendors"], given["slurm"], given["timeout"]) if given["folder"] else []
        if given["folder"] and not work and not stuck:
            owner = None if given["as_root"] else given["account"]
            account.call_as(owner, folder.stage, given["folder"], given["files"])
    except OSError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, busy=work, stuck=stuck)


if __name__ == "__main__":
    main()
