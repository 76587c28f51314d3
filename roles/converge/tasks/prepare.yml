---
# A role that must remove an old package first does so between the two.
- name: Write files, install from repositories and upload archives
  ansible.builtin.import_tasks: stage.yml

- name: Install what was uploaded, and hold versions
  ansible.builtin.import_tasks: uploaded.yml
