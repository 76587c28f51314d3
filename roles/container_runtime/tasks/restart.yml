---
# The survey may be minutes old. The client needs no Python library, unlike docker_host_info.
- name: List the containers that run now
  ansible.builtin.command:
    argv: [docker, ps, --quiet]
  register: _container_runtime_running
  changed_when: false

- name: Restart Docker, or only reload it under running containers
  ansible.builtin.systemd_service:
    name: docker.service
    state: "{{ 'restarted' if _container_runtime_running.stdout | default('unknown') == '' else 'reloaded' }}"

- name: Note that no restart is due, and drop the earlier settings
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ _accelops_work.data.marker }}", "{{ _accelops_work.data.kept }}"]
  when: _container_runtime_running.stdout | default('unknown') == ''
