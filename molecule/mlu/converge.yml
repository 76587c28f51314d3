---
- name: Install the driver and Paddle, or Docker
  hosts: compute:!bare1
  gather_facts: false
  roles:
    - role: accelops.cluster.bringup
      vars:
        survey_roles: [mlu_driver, container_runtime, mlu_paddle]  # noqa: var-naming[no-role-prefix]
