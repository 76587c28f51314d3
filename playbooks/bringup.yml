---
- name: Check the inventory
  ansible.builtin.import_playbook: plays/inventory.yml

- name: Bring up the cluster
  hosts: "~^(compute|nfs_server|subnet_managers)$"  # A pattern, since naming an absent group draws a warning.
  gather_facts: false
  become: true
  strategy: linear
  ignore_unreachable: true  # The survey records a lost node, and the play goes on to its verdict.
  vars:
    survey_roles: [bringup]
  tasks:
    - name: Bring up
      ansible.builtin.import_role:
        name: accelops.cluster.bringup
