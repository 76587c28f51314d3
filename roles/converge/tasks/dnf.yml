---
# The dnf module moves to the system's Python, and Kylin's is too old for it.
- name: Install packages with dnf
  ansible.builtin.command:
    argv: "{{ _converge_command + _converge_repositories + _accelops_work.packages }}"
  vars:
    _converge_command: [dnf, install, --assumeyes, --setopt=install_weak_deps=False]
    _converge_repositories: "{{ _accelops_work.repositories | map('regex_replace', '^', '--enablerepo=') | list }}"
  changed_when: true
