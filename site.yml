---
- name: Bring up, check and benchmark the cluster
  ansible.builtin.import_playbook: playbooks/site.yml
