#!/usr/bin/python
# SPDX-License-Identifier: Apache-2.0

from __future__ import annotations

DOCUMENTATION = r"""
module: benchmark
short_description: Take a node through one step of the benchmarks
description:
  - The first node to reach C(prepare) judges the last round and plans the next for the whole cluster.
  - It never fails; what befalls a node goes into the report.
  - The C(benchmark) role uses this action; it is not meant for playbooks.
author: accelops.cluster maintainers (@accelops)
attributes:
  check_mode: {description: Runs nothing., support: full}
  diff_mode: {description: Has no difference to show., support: none}
options:
  step:
    description: The step.
    type: str
    choices: [select, prepare, start, wait, collect]
    required: true
  suite:
    description: The suite that C(select) adds to the run.
    type: str
    choices: [fabric, collective, hpl]
"""

EXAMPLES = r"""
- name: Select the fabric suite
  accelops.cluster.benchmark:
    step: select
    suite: fabric
"""

RETURN = r"""
more: {description: Whether a round is under way., returned: for C(prepare), type: bool}
slurm: {description: Whether the round has a Slurm job., returned: for C(prepare), type: bool}
"""
