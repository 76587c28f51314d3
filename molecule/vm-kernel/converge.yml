---
- name: Set the kernel's arguments
  hosts: compute
  gather_facts: false
  vars:
    cluster_reboot: when_idle
  roles:
    - accelops.cluster.iommu_grub
