---
- name: Turn NUMA balancing off where the GPUs need that
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Let users open the GPUs
  ansible.builtin.user:
    name: "{{ item }}"
    groups: "{{ _accelops_work.data.groups }}"
    append: true
  loop: "{{ _accelops_work.data.users | default([]) }}"
