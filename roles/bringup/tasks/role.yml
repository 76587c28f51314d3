---
# Check mode shows the plan instead, since a role's later tasks stand on what its earlier ones install.
- name: Apply {{ _bringup_role }}
  ansible.builtin.include_role:
    name: accelops.cluster.{{ 'converge' if ansible_check_mode else _bringup_role }}
    tasks_from: "{{ 'preview' if ansible_check_mode else _bringup_phase }}"
  vars:
    _accelops_work: "{{ _accelops_plan.work[_bringup_phase][_bringup_role] }}"  # noqa: var-naming[no-role-prefix]
  when: _bringup_role in _accelops_plan.work[_bringup_phase]

- name: Remove the uploaded archives
  ansible.builtin.file:
    path: /var/cache/accelops
    state: absent
  vars:
    _bringup_work: "{{ _accelops_plan.work[_bringup_phase][_bringup_role] | default({}) }}"
  when: (_bringup_work.transfers | default([]) + _bringup_work.handed_trees | default([])) | length > 0
