---
- name: Write the environment, and upload the archives
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Install from the archives
  accelops.cluster.musa_parts:
    parts: "{{ _accelops_work.data.parts | default([]) }}"
    archives: "{{ _accelops_work.uploads }}"
    profile: "{{ _accelops_work.data.profile | default(omit) }}"
    container: "{{ _accelops_work.data.container or omit }}"
  when: _accelops_work.steps | length > 0
