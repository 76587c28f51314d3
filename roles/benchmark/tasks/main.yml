---
- name: Install what the suites need
  ansible.builtin.include_role:
    name: accelops.cluster.bringup
    apply:
      tags: [always]
  vars:
    survey_roles: [benchmark]  # noqa: var-naming[no-role-prefix]
  tags: [always]

- name: Survey and check the nodes
  vars:
    survey_roles: [health, benchmark]  # noqa: var-naming[no-role-prefix]
  tags: [always]
  block:
    - name: Survey the node
      accelops.cluster.survey:

    - name: Check health
      ansible.builtin.import_role:
        name: accelops.cluster.health
        tasks_from: judge

- name: Run the suites
  ansible.builtin.import_tasks: suites.yml

- name: Report
  ansible.builtin.import_role:
    name: accelops.cluster.report
    tasks_from: write
  tags: [always]
