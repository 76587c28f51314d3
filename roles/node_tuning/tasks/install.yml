---
- name: Set the limits, the governor and SMT
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
