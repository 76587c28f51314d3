---
- name: Keep the arguments that the node came back with, or withdraw their trial
  ansible.builtin.import_tasks: install.yml
