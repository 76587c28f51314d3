#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: plan
short_description: Give a node its plan
description:
  - Compares the survey with what each role wants, does the preflight, and returns the work that is due.
  - The collection's roles use this action; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Changes nothing on nodes., support: full}
  diff_mode: {description: Has no difference to show., support: none}
options:
  after:
    description: The last stage that has run.
    type: str
    choices: [survey, install, reboot, verify, configure]
    default: survey
  strict: {description: Fail a node that is not as planned., type: bool, default: false}
"""

EXAMPLES = r"""
- name: Give a node its plan
  accelops.cluster.plan:
"""

RETURN = r"""#"""
