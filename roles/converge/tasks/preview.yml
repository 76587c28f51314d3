---
- name: List the changes that a real run would make
  ansible.builtin.debug:
    msg: "{{ _accelops_work.changes }}"
  changed_when: true

- name: Show how files would change
  ansible.builtin.import_tasks: files.yml

- name: Show what the role's own steps would change
  ansible.builtin.include_role:
    name: accelops.cluster.{{ _bringup_role }}
    tasks_from: "{{ _bringup_phase }}"
  when: _accelops_work.previews
