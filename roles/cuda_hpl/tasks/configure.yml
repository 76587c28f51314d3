---
- name: Install HPL and its launcher
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
