---
- name: Install the driver and Fabric Manager at one version, and hold them
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Rebuild the initramfs without nouveau
  ansible.builtin.command:
    argv: "{{ _accelops_work.data.initramfs }}"
  changed_when: true
  when: "'initramfs' in _accelops_work.steps"
