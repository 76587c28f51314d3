---
- name: Stop units that are no longer wanted
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: stopped
    enabled: false
  loop: "{{ _accelops_work.retired_units }}"

- name: Manage files
  ansible.builtin.import_tasks: files.yml

# Pins and masks are among the files, so nothing is installed if the connection dropped while writing them.
- name: Install packages
  ansible.builtin.include_tasks: "{{ _accelops_work.manager }}.yml"
  when:
    - _accelops_work.packages | length > 0
    - _converge_entries is reachable and _converge_files is reachable

- name: Upload archives
  ansible.builtin.include_tasks: archives.yml
  when: (_accelops_work.transfers + _accelops_work.handed_trees) | length > 0
