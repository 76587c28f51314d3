#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: paddle_proof
short_description: Run Paddle's checks, and keep what they print
description:
  - A check that fails does not fail the task. The next plan reads the record and judges it.
  - The collection's roles use this module; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Reports a change without making it., support: full}
  diff_mode: {description: Shows no difference., support: none}
options:
  commands: {description: "Lists of arguments, by name.", type: dict, required: true}
  subject: {description: Names the installation that is checked., type: str, required: true}
  dest: {description: The record to write., type: path, required: true}
  timeout: {description: Seconds that each command may take., type: int, default: 600}
"""

EXAMPLES = r"""
- name: Run Paddle's check
  accelops.cluster.paddle_proof:
    commands:
      check: [python3, -c, import paddle; paddle.utils.run_check()]
    subject: the system's Python
    dest: /var/lib/accelops/paddle-proof.json
"""

RETURN = r"""#"""

import json
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run

KEPT = 1 << 16  # characters, from the end of each output


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "commands": {"type": "dict", "required": True},
            "subject": {"type": "str", "required": True},
            "dest": {"type": "path", "required": True},
            "timeout": {"type": "int", "default": 600},
        },
        supports_check_mode=True,
    )
    if not module.check_mode:
        results = {}
        for name, argv in module.params["commands"].items():
            done = run(argv, module.params["timeout"], cwd="/")
            results[name] = {"stdout": done.stdout[-KEPT:], "stderr": done.stderr[-KEPT:], "error": done.error}
        record = Path(module.params["dest"])
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps({"format": 1, "subject": module.params["subject"], "results": results}, indent=2))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
