---
- name: Take the example inventory's variables
  hosts: compute
  gather_facts: false
  tasks:
    - name: Read them
      ansible.builtin.include_vars: ../../inventories/examples/nvidia-nccl-tests/group_vars/all.yml

- name: Bring the cluster up
  ansible.builtin.import_playbook: accelops.cluster.bringup
