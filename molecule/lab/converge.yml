---
- name: Install what the tests need, by hand
  hosts: compute
  become: true
  gather_facts: false
  tasks:
    - name: Install the fabric's packages
      ansible.builtin.apt:
        name: [rdma-core, opensm, perftest]
        update_cache: true
        policy_rc_d: 101

    - name: Check that a node's variable arrives as written
      ansible.builtin.assert:
        that: note == 'two "quoted" words'
      when: inventory_hostname == 'gpu1'
