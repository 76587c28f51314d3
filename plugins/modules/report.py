#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: report
short_description: Write the run's report, and fail the nodes that did not pass
description:
  - Works on the controller alone, with no connection to a node.
  - The C(report) role uses this action; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Judges and sums up but writes no file., support: full}
  diff_mode: {description: Has no difference to show., support: none}
options:
  step:
    description:
      - V(verdict) writes the report once, and fails each node that did not pass.
      - V(summary) then prints the summary and sets the run's statistics.
    type: str
    choices: [verdict, summary]
    required: true
"""

EXAMPLES = r"""
- name: Write the report
  accelops.cluster.report:
    step: verdict
"""

RETURN = r"""#"""
