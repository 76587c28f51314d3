---
- name: Let the members know and trust each other
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
