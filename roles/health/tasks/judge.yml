---
- name: Judge the nodes' health  # noqa: run-once[task]
  accelops.cluster.health:
  run_once: true
