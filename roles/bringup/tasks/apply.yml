---
- name: Plan, with preflight
  accelops.cluster.plan:
  register: _accelops_plan  # noqa: var-naming[no-role-prefix]

- name: Work through the phases
  ansible.builtin.include_tasks: phases.yml
  when: _accelops_plan.anywhere
