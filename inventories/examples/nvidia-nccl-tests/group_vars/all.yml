---
# The set of a widely copied guide to nccl-tests on several nodes. docs/nvidia.md maps its steps to these variables.
nvidia_driver_version: "550.90.07"
cuda_nccl_runfile: https://developer.download.nvidia.com/compute/cuda/12.5.0/local_installers/cuda_12.5.0_555.42.02_linux.run
cuda_nccl_tests_version: "2.13.9"
mpi_hpcx_source: https://content.mellanox.com/hpc/hpc-x/v2.17.1rc2/hpcx-v2.17.1-gcc-mlnx_ofed-ubuntu22.04-cuda12-x86_64.tbz
nfs_share_path: /share
node_tuning_smt: "off"
