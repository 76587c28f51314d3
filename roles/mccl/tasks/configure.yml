---
- name: Install MCCL into the toolkit
  ansible.builtin.import_role:
    name: accelops.cluster.musa_toolkit
    tasks_from: configure
