---
- name: Start the scenario's lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the bare nodes of lab.yml
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -m
          - tests.lab
          - up
          - "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}/lab.yml"
          - --name=molecule-{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
