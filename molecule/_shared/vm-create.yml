---
- name: Start the scenario's guests
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot fresh guests, with the options in VM_OPTIONS
      ansible.builtin.command: >-
        {{ ansible_playbook_python | quote }} -m tests.vm up
        --name=molecule-{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}
        {{ lookup('ansible.builtin.env', 'VM_OPTIONS') }}
      args:
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
