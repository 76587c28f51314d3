---
- name: Ask dockerd, which can tell from release 23 on
  ansible.builtin.command:
    argv: [dockerd, --validate, --config-file=/dev/stdin]
    stdin: "{{ _accelops_work.data.settings | to_json }}"
  register: _container_runtime_valid
  changed_when: false
  failed_when: false

- name: Refuse settings with which Docker would not start
  ansible.builtin.fail:
    msg: "Docker refuses the new settings: {{ _container_runtime_said }} daemon.json is as it was before."
  vars:
    _container_runtime_said: "{{ _container_runtime_valid.stderr | default('') }} {{ _container_runtime_valid.stdout | default('') }}"
  when:
    - _container_runtime_valid.rc | default(0) != 0
    - "'unknown flag' not in _container_runtime_said"
