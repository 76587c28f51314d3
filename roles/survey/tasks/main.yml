---
- name: Survey the node
  ansible.builtin.import_tasks: survey.yml
