---
- name: Load the driver
  ansible.builtin.command:
    argv: [modprobe, "{{ _accelops_work.data.module }}"]
  changed_when: true

- name: Wait for the cards to start
  ansible.builtin.wait_for:
    path: "{{ _accelops_work.data.last_device }}"
    timeout: 60
  failed_when: false  # The next survey asks cnmon, which tells how many are missing.
