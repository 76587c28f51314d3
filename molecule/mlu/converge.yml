---
- name: Install the driver and Paddle, or Docker
  hosts: compute:!bare1
  gather_facts: false
  roles:
    - role: accelops.cluster.bringup
      survey_roles: [mlu_driver, container_runtime, mlu_paddle]
