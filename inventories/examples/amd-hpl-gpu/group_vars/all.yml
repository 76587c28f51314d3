---
# The set of a widely copied guide to HPL_GPU on one server. docs/amd.md maps its steps to these variables.
amdgpu_driver_rocm_version: "5.3"
rocm_hpl_flavour: hpl_gpu
benchmark_hpl_fill: 0.8
# To build and run Linpack in a container, as the guide does:
# rocm_hpl_image: rocm/rocm-terminal:5.3
