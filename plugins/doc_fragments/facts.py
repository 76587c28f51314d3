# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  timeout:
    description: Seconds that each tool may take. One that takes longer is killed, and its part has an C(error).
    type: float
    default: 30
attributes:
  check_mode: {description: Changes nothing on the node., support: full}
  diff_mode: {description: Has no difference to show., support: none}
  facts: {description: Sets C(ansible_facts)., support: full}
notes:
  - A tool that is missing, hangs, prints rubbish or lacks permission gives an C(error) in the facts, not a failed task.
  - Unknown values are null. Some need root.
"""
