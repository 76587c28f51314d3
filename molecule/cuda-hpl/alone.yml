---
- name: Run the role alone
  hosts: compute
  gather_facts: false
  become: true
  roles:
    - accelops.cluster.cuda_hpl
