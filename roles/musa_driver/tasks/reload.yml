---
- name: Stop lightdm, which holds mtgpu
  ansible.builtin.systemd_service:
    name: lightdm
    state: stopped
  when: _accelops_work.data.display_manager

- name: Unload the modules
  ansible.builtin.command:
    argv: [rmmod, "{{ item }}"]
    removes: /sys/module/{{ item }}
  loop: [mt_peermem, mtgpu]

- name: Load them again
  ansible.builtin.command:
    argv: [modprobe, "{{ item }}"]
    creates: /sys/module/{{ item }}
  loop: "{{ _accelops_work.data.modules }}"

- name: Start lightdm
  ansible.builtin.systemd_service:
    name: lightdm
    state: started
    daemon_reload: true
  when: _accelops_work.data.display_manager
