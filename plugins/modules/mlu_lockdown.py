#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: mlu_lockdown
short_description: Close what Cambricon's driver package leaves open
description:
  - Takes write access to C(cnmon) and the package's scripts from everyone but their owner.
  - Removes the line by which the package turns off apt's sandbox for downloads.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Reports a change without making it., support: full}
  diff_mode: {description: Shows no difference., support: none}
options: {}
"""

EXAMPLES = r"""
- name: Close what the driver's package left open
  accelops.cluster.mlu_lockdown:
"""

RETURN = r"""
paths:
  description: The files that were open.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.mlu_lockdown import lock_down


def main() -> None:
    module = AnsibleModule(argument_spec={}, supports_check_mode=True)
    try:
        paths = lock_down(module.check_mode)
    except OSError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=bool(paths), paths=paths)


if __name__ == "__main__":
    main()
