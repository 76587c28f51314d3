---
- name: List the changes that a real run would make
  ansible.builtin.debug:
    msg: "{{ _accelops_work.changes }}"
  changed_when: true

- name: Show how files would change
  ansible.builtin.import_tasks: files.yml
