---
- name: Report on all that this run has checked
  ansible.builtin.import_tasks: write.yml
