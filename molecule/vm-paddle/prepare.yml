---
- name: Give the guest two MLUs, and make Paddle's images
  hosts: compute
  gather_facts: false
  vars_files: [vars.yml]
  tasks:
    - name: Make the images
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.vm.paddle_image, "{{ cluster_artifacts_dir }}"]
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      changed_when: true

    - name: Upload the registry's files
      ansible.builtin.copy:
        src: "{{ cluster_artifacts_dir }}/registry.tar"
        dest: /root/registry.tar
        mode: "0644"

    - name: Set the guest up
      ansible.builtin.script:
        cmd: setup
        creates: /root/registry
