---
- name: Bring the cluster up
  ansible.builtin.import_playbook: accelops.cluster.bringup
