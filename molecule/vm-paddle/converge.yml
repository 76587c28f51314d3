---
- name: Run Paddle in a container
  hosts: compute
  gather_facts: false
  vars_files: [vars.yml]
  roles:
    - accelops.cluster.mlu_paddle
