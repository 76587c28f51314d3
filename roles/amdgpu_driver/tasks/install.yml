---
- name: Install the driver and ROCm
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
