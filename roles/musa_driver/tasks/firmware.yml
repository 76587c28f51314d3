---
- name: Unpack the video firmware
  ansible.builtin.unarchive:
    src: "{{ _accelops_work.uploads.firmware }}"
    dest: "{{ _accelops_work.uploads.firmware | dirname }}"
    remote_src: true
    owner: root
    group: root
    mode: u=rwX,go=rX

- name: Copy it into /lib/firmware
  ansible.builtin.copy:
    src: "{{ _accelops_work.uploads.firmware | dirname }}/video_firmware/"
    dest: /lib/firmware/
    remote_src: true
    mode: preserve
