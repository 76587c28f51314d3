#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: health
short_description: Judge the surveyed nodes
description:
  - Applies the health checks, the site's rules and its waivers to this run's survey, on the controller.
  - The C(health) role uses this action; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Changes nothing on nodes., support: full}
  diff_mode: {description: Has no difference to show., support: none}
options:
  verdict:
    description: Instead of judging all nodes, fail this one if it has a critical finding or a check could not run.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Judge the surveyed nodes
  accelops.cluster.health:
  run_once: true
"""

RETURN = r"""
judged: {description: How many nodes were judged., type: int, returned: without verdict}
checks: {description: The checks that applied to the node., type: list, elements: str, returned: with verdict}
findings: {description: The node's findings., type: list, elements: dict, returned: with verdict}
"""
