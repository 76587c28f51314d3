---
- name: Survey, plan and apply this role alone
  ansible.builtin.include_role:
    name: accelops.cluster.bringup
  vars:
    survey_roles: [rocm_hpl]  # noqa: var-naming[no-role-prefix]
