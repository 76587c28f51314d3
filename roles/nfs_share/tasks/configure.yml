---
- name: Install the NFS client
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Mount the share, now and at boot
  ansible.posix.mount:
    path: "{{ _accelops_work.data.path }}"
    src: "{{ _accelops_work.data.source }}"
    fstype: nfs
    opts: "{{ _accelops_work.data.options }}"
    state: "{{ _accelops_work.data.state }}"
  when: "'mount' in _accelops_work.steps"
