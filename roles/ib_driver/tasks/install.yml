---
- name: Install the RDMA stack
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
