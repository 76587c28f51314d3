#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: musa_parts
short_description: Install the MUSA toolkit and its libraries from their archives
description:
  - Unpacks all archives first, then runs each one's install script, and checks that it left its main file.
  - The collection's roles use this module; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Reports a change without making it., support: full}
  diff_mode: {description: Shows no difference., support: none}
options:
  parts:
    description: What to install, in order.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: Its key in O(archives) and in the toolkit's C(.accelops.json)., type: str, required: true}
      origin: {description: Its archive's name., type: str, required: true}
      script: {description: The install script in the archive., type: str}
      arguments: {description: The script's arguments., type: list, elements: str, default: []}
      proof: {description: A file that the script must leave under C(/usr/local/musa)., type: str}
      uninstall: {description: Run the script with C(-u) first., type: bool, default: false}
      dest: {description: Where a part without a script is unpacked., type: str}
      python: {description: An interpreter whose pip installs the part's wheel., type: str}
  archives: {description: Each part's archive on the node., type: dict, default: {}}
  profile: {description: The login profile to write; an empty one is removed., type: str}
  container: {description: A running Docker container to install into instead of the host., type: str}
  timeout: {description: Seconds that one script may take., type: int, default: 3600}
"""

EXAMPLES = r"""
- name: Install muDNN
  accelops.cluster.musa_parts:
    parts:
      - {name: mudnn, origin: mudnn_rc2.7.0.tar.gz, script: install_mudnn.sh, arguments: [-i], proof: lib/libmudnn.so}
    archives:
      mudnn: /var/cache/accelops/mudnn_rc2.7.0.tar.gz
"""

RETURN = r"""#"""

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.accelops.cluster.plugins.module_utils.musa.installer import install
from ansible_collections.accelops.cluster.plugins.module_utils.trees import TreeError

PART = {
    "name": {"type": "str", "required": True},
    "origin": {"type": "str", "required": True},
    "script": {"type": "str"},
    "arguments": {"type": "list", "elements": "str", "default": []},
    "proof": {"type": "str"},
    "uninstall": {"type": "bool", "default": False},
    "dest": {"type": "str"},
    "python": {"type": "str"},
}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "parts": {"type": "list", "elements": "dict", "default": [], "options": PART},
            "archives": {"type": "dict", "default": {}},
            "profile": {"type": "str"},
            "container": {"type": "str"},
            "timeout": {"type": "int", "default": 3600},
        },
        supports_check_mode=True,
    )
    params = module.params
    if not module.check_mode:
        parts = [{**part, "archive": params["archives"][part["name"]]} for part in params["parts"]]
        try:
            install(parts, params["profile"], params["container"], params["timeout"])
        except (TreeError, OSError) as error:
            module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
