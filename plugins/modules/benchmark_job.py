#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: benchmark_job
short_description: Start a staged benchmark job, wait for it, or read its log
description:
  - The job runs detached, under a supervisor that keeps its limits even if the connection drops.
  - The C(benchmark) role uses this module; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Is skipped., support: none}
  diff_mode: {description: Has no difference to show., support: none}
options:
  step: {description: What to do., type: str, choices: [start, wait, collect], required: true}
  folder: {description: The job's folder., type: path, required: true}
  account: {description: Whose job it is. Unset or unknown means the login's., type: str}
  order: {description: "For C(start), the job's peers and limits.", type: dict, default: {}}
  seconds: {description: How long C(wait) waits at most., type: int, default: 20}
"""

EXAMPLES = r"""
- name: Wait for a job
  accelops.cluster.benchmark_job:
    step: wait
    folder: /var/tmp/accelops-5f1c09aa-1-0-0
    account: accelops
"""

RETURN = r"""
status:
  description: What the job is C(doing), or its C(end) and the C(text) of its log.
  returned: success
  type: dict
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.launch import account, folder, supervisor


def take_step(given: dict[str, Any]) -> dict[str, Any]:
    if given["step"] == "start":
        supervisor.start(given["folder"], given["order"])
        return {}
    if given["step"] == "wait":
        return folder.wait(given["folder"], given["seconds"])
    return {"text": folder.read_log(given["folder"])}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"choices": ["start", "wait", "collect"], "required": True},
            "folder": {"type": "path", "required": True},
            "account": {},
            "order": {"type": "dict", "default": {}},
            "seconds": {"type": "int", "default": 20},
        }
    )
    try:
        status = account.call_as(module.params["account"], take_step, module.params)
    except OSError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, status=status)


if __name__ == "__main__":
    main()
