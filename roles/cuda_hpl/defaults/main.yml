---
# Written from meta/argument_specs.yml by `make docs`.
cuda_hpl_flavour: auto
cuda_hpl_mpi: openmpi
cuda_hpl_mkl_key: https://apt.repos.intel.com/intel-gpg-keys/GPG-PUB-KEY-INTEL-SW-PRODUCTS.PUB
