---
- name: Survey the node
  ansible.builtin.import_role:
    name: accelops.cluster.survey
  vars:
    survey_roles: [health]

- name: Judge the nodes
  ansible.builtin.import_tasks: judge.yml

- name: Require a healthy node
  accelops.cluster.health:
    verdict: true
