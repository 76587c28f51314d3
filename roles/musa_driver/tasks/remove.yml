---
# The upload's checksum was compared already. This shows that the package can be read and its dependencies met.
- name: Try the new package without installing it
  ansible.builtin.command:
    argv: "{{ _musa_driver_trials[_accelops_work.manager] + _accelops_work.package_files }}"
  vars:
    _musa_driver_trials:
      apt: [apt-get, install, --simulate, --allow-downgrades, --allow-change-held-packages]
      dnf: [rpm, --upgrade, --test, --replacepkgs, --oldpackage]
  changed_when: false

- name: Unload mt_peermem, which holds mtgpu
  ansible.builtin.command:
    cmd: rmmod mt_peermem
    removes: /sys/module/mt_peermem

# The apt and dnf modules would also remove whatever depends on them.
- name: Remove the old packages, SmartIO first
  ansible.builtin.command:
    argv: "{{ (['dpkg', '--purge'] if _accelops_work.manager == 'apt' else ['rpm', '--erase']) + [item] }}"
  loop: "{{ _accelops_work.data.remove }}"
  changed_when: true
