#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_arguments
short_description: Try kernel arguments for one boot, and keep them once they run
description:
  - Edits GRUB's files for the C(iommu_grub) role. It never reboots.
  - Arguments that undo the given ones are taken out, and all others stay.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Does not run C(grub-mkconfig)., support: full}
  diff_mode: {description: Leaves out the generated C(grub.cfg)., support: full}
options:
  state:
    description:
      - V(trial) makes the next boot, and no other, start with the arguments.
      - V(kept) gives them to every boot and ends the trial. It fails unless the kernel runs with them.
      - V(withdrawn) ends the trial. If it was of these arguments, the node remembers that it failed.
      - V(absent) undoes all that this module did.
    type: str
    choices: [trial, kept, withdrawn, absent]
    required: true
  arguments: {description: All of the collection's arguments., type: list, elements: str, default: []}
"""

EXAMPLES = r"""
- name: Try passthrough at the next boot
  accelops.cluster.kernel_arguments:
    state: trial
    arguments: [intel_iommu=on, iommu=pt]
"""

RETURN = r"""
files: {description: The files that changed., returned: success, type: list, elements: str}
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.boot import trial
from ansible_collections.accelops.cluster.plugins.module_utils.boot.apply import Editor
from ansible_collections.accelops.cluster.plugins.module_utils.boot.loader import find
from ansible_collections.accelops.cluster.plugins.module_utils.boot.script import BootError


def edit(module: AnsibleModule) -> list[tuple[str, str, str]]:
    state, arguments = module.params["state"], module.params["arguments"]
    loader = find()
    if not loader:
        if state in ("withdrawn", "absent"):
            return []
        raise BootError("There is no GRUB menu under /boot.")
    editor = Editor(loader, module.check_mode)
    if state == "trial":
        editor.arm(arguments)
        storage = loader.unwritable_on()
        if storage:
            module.warn(f"{os.uname().nodename}: {trial.no_way_back(storage)}.")
    elif state == "kept":
        editor.keep(arguments)
    elif state == "withdrawn":
        editor.withdraw(arguments)
    else:
        editor.remove()
    return editor.changes


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"choices": ["trial", "kept", "withdrawn", "absent"], "required": True},
            "arguments": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    try:
        changes = edit(module)
    except (BootError, OSError) as error:
        module.fail_json(msg=str(error))
    diff = [
        {
            "before_header": path,
            "after_header": path,
            "before": before.encode("utf-8", "replace").decode(),
            "after": after.encode("utf-8", "replace").decode(),
        }
        for path, before, after in changes
        if module._diff and not path.endswith(("/grub.cfg", ".json"))  # the first may hold a password's hash
    ]
    module.exit_json(changed=bool(changes), files=list(dict.fromkeys(change[0] for change in changes)), diff=diff)


if __name__ == "__main__":
    main()
