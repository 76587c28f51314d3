---
- name: Share a folder from vm1, and raise the limits
  hosts: compute
  gather_facts: false
  roles:
    - role: accelops.cluster.bringup
      vars:
        survey_roles: [node_tuning, nfs_share]  # noqa: var-naming[no-role-prefix]
