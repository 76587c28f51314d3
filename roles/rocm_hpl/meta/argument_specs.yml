---
argument_specs:
  main:
    short_description: Build Linpack, rccl-tests and the OSU benchmarks for AMD GPUs
    description: Each source is an address, a path on the controller, or a file name in C(cluster_artifacts_dir).
    options:
      rocm_hpl_flavour:
        description: C(rochpl) is AMD's rocHPL, and C(hpl_gpu) the older reger-men/HPL_GPU.
        type: str
        choices: [rochpl, hpl_gpu]
        default: rochpl
      rocm_hpl_source:
        description: Its source. Unset, rocHPL 7.0.2 (commit 30d80ed on ROCm 5), or HPL_GPU's last commit.
        type: str
      rocm_hpl_sha256:
        description: That archive's SHA-256.
        type: str
      rocm_hpl_architectures:
        description: What to compile for, such as C([gfx90a]). Unset, the node's own GPUs.
        type: list
        elements: str
        default: []
      rocm_hpl_image:
        description:
          - A ROCm image in which to build and run Linpack, such as C(rocm/dev-ubuntu-22.04:6.4.3-complete).
          - Linpack then runs on each node alone.
        type: str
      rocm_hpl_image_archive:
        description: That image as C(docker save) wrote it, for nodes that cannot pull.
        type: str
      rocm_hpl_openblas_source:
        description: OpenBLAS's source, for HPL_GPU and for rocHPL before 7.
        type: str
        default: https://github.com/OpenMathLib/OpenBLAS/releases/download/v0.3.30/OpenBLAS-0.3.30.tar.gz
      rocm_hpl_openblas_sha256:
        description: That archive's SHA-256.
        type: str
      rocm_hpl_rccl_tests_source:
        description: rccl-tests' source. Unset, commit 40b1b17 (4c0ec73 on ROCm 5).
        type: str
      rocm_hpl_rccl_tests_sha256:
        description: That archive's SHA-256.
        type: str
      rocm_hpl_osu:
        description: Build the OSU benchmarks, and run their bandwidth test.
        type: bool
        default: true
      rocm_hpl_osu_source:
        description: Their source.
        type: str
        default: https://mvapich.cse.ohio-state.edu/download/mvapich/osu-micro-benchmarks-7.5.tar.gz
      rocm_hpl_osu_sha256:
        description: That archive's SHA-256.
        type: str
