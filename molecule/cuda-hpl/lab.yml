---
packages: [mpich, libmpich-dev]
vars:
  cluster_skip_roles: iommu_grub,node_tuning,ib_driver,ib_opensm,nfs_share
nodes:
  - name: gpu1
    accelerator: H100
    count: 2
    vars: &current
      cuda_hpl_source: "https://developer.download.nvidia.com/compute/nvidia-hpc-benchmarks/redist/\
        nvidia_hpc_benchmarks_openmpi/linux-x86_64/nvidia_hpc_benchmarks_openmpi-linux-x86_64-26.02.02-archive.tar.xz"
  - {name: gpu2, accelerator: H100, count: 2, vars: *current}
  - name: old1
    accelerator: A800
    count: 2
    vars:
      cuda_hpl_source: https://developer.download.nvidia.com/assets/hpl-2.0_FERMI_v15.tgz
