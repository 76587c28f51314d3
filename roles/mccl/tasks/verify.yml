---
- name: Upload SmartIO
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: stage

- name: Unload the old mt_peermem
  ansible.builtin.command:
    cmd: rmmod mt_peermem
    removes: /sys/module/mt_peermem
  when: "'unload' in _accelops_work.steps"

- name: Install SmartIO
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: uploaded

- name: Load mt_peermem now and at every boot
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: finish

- name: Load mt_peermem for this boot alone
  ansible.builtin.command:
    cmd: modprobe mt_peermem
    creates: /sys/module/mt_peermem
  when: "'load' in _accelops_work.steps"
