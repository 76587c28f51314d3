---
argument_specs:
  main:
    short_description: Install an HPL for NVIDIA GPUs
    description: With no archive and no image it installs nothing, and the benchmark runs the per-GPU Linpack.
    options:
      cuda_hpl_flavour:
        description:
          - C(hpc_benchmarks) is NVIDIA's current HPL, C(fermi) is hpl-2.0_FERMI_v15, and C(cusolver) the per-GPU Linpack.
          - C(auto) takes the first for which there is an image or an archive, also one in C(cluster_artifacts_dir).
        type: str
        choices: [auto, hpc_benchmarks, fermi, cusolver]
        default: auto
      cuda_hpl_source:
        description: The address, path or file name of the C(nvidia_hpc_benchmarks_openmpi) or C(hpl-2.0_FERMI) archive.
        type: str
      cuda_hpl_sha256:
        description: That archive's SHA-256.
        type: str
      cuda_hpl_image:
        description: NVIDIA's image, such as C(nvcr.io/nvidia/hpc-benchmarks:25.04). It runs on each node alone.
        type: str
      cuda_hpl_image_archive:
        description: That image as C(docker save) wrote it, for nodes that cannot pull.
        type: str
      cuda_hpl_mpi:
        description: The MPI for C(fermi). C(openmpi) is the role C(mpi)'s. With C(mpich) it runs on each node alone.
        type: str
        choices: [openmpi, mpich]
        default: openmpi
      cuda_hpl_mkl_home:
        description: The folder of the MKL for C(fermi). Unset, one under C(/opt/intel) is kept, or oneMKL is installed.
        type: str
      cuda_hpl_mkl_repository:
        description: The address of Intel's oneAPI package repository. Unset, Intel's own for apt or dnf.
        type: str
      cuda_hpl_mkl_key:
        description: The address, path or file name of that repository's key.
        type: str
        default: https://apt.repos.intel.com/intel-gpg-keys/GPG-PUB-KEY-INTEL-SW-PRODUCTS.PUB
