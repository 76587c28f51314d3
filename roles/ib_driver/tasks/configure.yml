---
- name: Give the ports their IPoIB addresses
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
