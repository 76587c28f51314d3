---
- name: Install the benchmark programs
  ansible.builtin.include_role:
    name: accelops.cluster.converge
    tasks_from: all
