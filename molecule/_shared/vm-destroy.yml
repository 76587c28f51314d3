---
- name: Remove the scenario's guests
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Pull their plugs and remove their disks
      ansible.builtin.command: >-
        {{ ansible_playbook_python | quote }} -m tests.vm down
        --name=molecule-{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}
      args:
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
