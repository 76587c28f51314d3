---
# Between `stage` and `uploaded`: removes the packages in data.remove, in their order.
# The upload's checksum was compared already. This shows that the package can be read and its dependencies met.
- name: Try the new package without installing it
  ansible.builtin.command:
    argv: "{{ _converge_trials[_accelops_work.manager] + _accelops_work.package_files }}"
  vars:
    _converge_trials:
      apt: [apt-get, install, --simulate, --allow-downgrades, --allow-change-held-packages]
      dnf: [rpm, --upgrade, --test, --replacepkgs, --replacefiles, --oldpackage]
  changed_when: false

- name: Unload the modules that hold the old driver
  ansible.builtin.command:
    argv: [rmmod, "{{ item }}"]
    removes: /sys/module/{{ item }}
  loop: "{{ _accelops_work.data.unload | default([]) }}"

# The apt and dnf modules would also remove whatever depends on them.
- name: Remove the old packages
  ansible.builtin.command:
    argv: "{{ (['dpkg', '--purge'] if _accelops_work.manager == 'apt' else ['rpm', '--erase']) + [item] }}"
  loop: "{{ _accelops_work.data.remove }}"
  changed_when: true
