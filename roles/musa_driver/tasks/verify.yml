---
# A driver that waited for its kernel is installed in this phase.
- name: Install what is due, and load the driver
  ansible.builtin.import_tasks: install.yml

- name: Let users open the GPUs
  ansible.builtin.user:
    name: "{{ item }}"
    groups: "{{ _accelops_work.data.groups }}"
    append: true
  loop: "{{ _accelops_work.data.users | default([]) }}"

# The docker_container module would need the requests package on the node.
- name: Restart the containers that had the old driver
  ansible.builtin.command:
    argv: [docker, restart, "{{ item }}"]
  loop: "{{ _accelops_work.data.containers | default([]) }}"
  register: _musa_driver_restart
  changed_when: _musa_driver_restart.rc == 0
  failed_when: _musa_driver_restart.rc != 0 and 'No such container' not in _musa_driver_restart.stderr

- name: End the update
  ansible.builtin.file:
    path: "{{ _accelops_work.data['update'] }}"
    state: absent
  when: "'updated' in _accelops_work.steps"
