---
- name: Unpack CNToolkit's local repository
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: prepare
