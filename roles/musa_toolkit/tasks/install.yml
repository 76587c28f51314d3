---
- name: Give the toolkit its usual path, on the host or in the container
  ansible.builtin.command:
    argv: "{{ _accelops_work.data.link }}"
  changed_when: true
