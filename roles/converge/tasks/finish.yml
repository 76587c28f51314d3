---
- name: Install software from archives
  ansible.builtin.include_tasks: trees.yml
  when: (_accelops_work.trees + _accelops_work.handed_trees) | length > 0

- name: Enable and start units
  ansible.builtin.systemd_service:
    name: "{{ item.name }}"
    state: "{{ item.state }}"
    enabled: true
    daemon_reload: true
  loop: "{{ _accelops_work.units }}"
  loop_control:
    label: "{{ item.name }}"
