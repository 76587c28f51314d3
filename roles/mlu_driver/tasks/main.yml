---
- name: Survey, plan and apply this role alone
  ansible.builtin.include_role:
    name: accelops.cluster.bringup
  vars:
    survey_roles: [mlu_driver]  # noqa: var-naming[no-role-prefix]
