---
- name: Say which nodes a real run would reboot
  ansible.builtin.debug:
    msg: "A reboot is due: {{ _accelops_plan.reboot.reason }}"
  changed_when: true
  when: ansible_check_mode and _accelops_plan.reboot.pending

- name: Reboot, round by round
  ansible.builtin.include_tasks: round.yml
  when: not ansible_check_mode
