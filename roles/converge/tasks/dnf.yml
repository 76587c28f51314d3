---
- name: Install packages with dnf
  ansible.builtin.dnf:
    name: "{{ _accelops_work.packages }}"
    enablerepo: "{{ _accelops_work.repositories }}"
    install_weak_deps: false
    allow_downgrade: true
    lock_timeout: 900
