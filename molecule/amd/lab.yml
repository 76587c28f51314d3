---
vars:
  cluster_skip_roles: ib_driver,ib_opensm,nfs_share
nodes:
  - {name: new1, accelerator: MI300X, count: 4}
  - name: old1
    accelerator: MI210
    count: 2
    vars:  # as in inventories/examples/amd-hpl-gpu
      amdgpu_driver_rocm_version: "5.3"
      rocm_hpl_flavour: hpl_gpu
      benchmark_hpl_fill: 0.8
