---
- name: Install MPI, and the environment that selects it
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
