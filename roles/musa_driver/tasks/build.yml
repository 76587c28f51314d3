---
- name: Build the modules for the pinned kernel
  ansible.builtin.command:
    argv: [dkms, autoinstall, -k, "{{ _accelops_work.data.kernel }}"]
  register: _musa_driver_build
  changed_when: true
  failed_when: false  # Its exit code also speaks of other modules, so the next task decides.

- name: Look for mtgpu in that kernel
  ansible.builtin.command:
    argv: [modinfo, -k, "{{ _accelops_work.data.kernel }}", mtgpu]
  register: _musa_driver_built
  changed_when: false
  failed_when: false

- name: Stop before a kernel without the driver is chosen
  ansible.builtin.fail:
    msg: >-
      mtgpu did not build for kernel {{ _accelops_work.data.kernel }}. Read make.log under /var/lib/dkms.
      {{ _musa_driver_build.stderr | default('') or _musa_driver_build.msg | default('') }}
  when: _musa_driver_built.rc | default(1) != 0
