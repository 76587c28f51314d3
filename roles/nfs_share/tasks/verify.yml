---
- name: Make the shared folder, which every user may add to
  ansible.builtin.file:
    path: "{{ _accelops_work.data.path }}"
    state: directory
    mode: "1777"
  when: "'folder' in _accelops_work.steps"

- name: Serve it to the members
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Put the exports into effect
  ansible.builtin.command: exportfs -ra
  changed_when: true
  when: "'export' in _accelops_work.steps"
