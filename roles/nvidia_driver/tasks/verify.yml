---
- name: Start Fabric Manager and GPUDirect RDMA
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all
