---
- name: Check the inventory
  hosts: all,localhost  # so that it runs with an empty inventory, and under --limit too
  gather_facts: false
  become: false
  tags: [always]
  tasks:
    - name: Require nodes in the group compute
      ansible.builtin.fail:
        msg: >-
          The inventory has no host in the group [compute]. Check the path after -i, and list the nodes
          under [compute], one a line.
      when: groups.compute | default([]) | length == 0
      run_once: true  # noqa: run-once[task]
