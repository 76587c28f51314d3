---
- name: Load the RDMA modules, now and at boot
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
