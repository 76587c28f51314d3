---
- name: Install uploaded packages
  ansible.builtin.include_tasks: package_files.yml
  when: _accelops_work.package_files | length > 0

- name: Hold versions against upgrades
  ansible.builtin.dpkg_selections:
    name: "{{ item }}"
    selection: hold
  loop: "{{ _accelops_work.holds }}"
