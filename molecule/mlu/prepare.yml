---
- name: Make one node present itself as Kylin V10
  hosts: kylin1
  gather_facts: false
  vars:
    ansible_python_interpreter: /usr/bin/python3.11
  tasks:
    - name: Install the rpm tools, and what a site's newer Python would have
      ansible.builtin.apt:
        name: [dnf, rpm, createrepo-c, python3-venv, python3-packaging]
        install_recommends: false
        update_cache: true

    - name: Pack the rpms, and change the system's name
      ansible.builtin.command:
        cmd: python3.11 -IB /opt/lab/vendors/cambricon/kylin.py
        creates: /root/cambricon

    - name: List Cambricon's rpms
      ansible.builtin.find:
        paths: /root/cambricon
      register: rpms

    - name: Put them among the artifacts
      ansible.builtin.fetch:
        src: "{{ item }}"
        dest: "{{ cluster_artifacts_dir }}/cambricon/kylin/"
        flat: true
      loop: "{{ rpms.files | map(attribute='path') }}"
