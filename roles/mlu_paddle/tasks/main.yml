---
- name: Survey, plan and apply this role alone
  ansible.builtin.include_role:
    name: accelops.cluster.bringup
  vars:
    survey_roles: [container_runtime, mlu_paddle]  # noqa: var-naming[no-role-prefix]
