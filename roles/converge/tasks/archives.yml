---
- name: Make the upload folder
  ansible.builtin.file:
    path: /var/cache/accelops
    state: directory
    mode: "0755"

- name: Upload archives
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "0644"
    decrypt: false
  loop: "{{ _accelops_work.transfers }}"
  loop_control:
    label: "{{ item.dest }}"
