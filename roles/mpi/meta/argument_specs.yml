---
argument_specs:
  main:
    short_description: Provide the MPI that builds and launches the benchmarks
    description: The node's default C(mpirun) is never changed.
    options:
      mpi_flavour:
        description:
          - C(openmpi) is the distribution's Open MPI, and C(hpcx) NVIDIA's HPC-X.
          - C(rocm) builds UCX and Open MPI for ROCm on nodes with AMD GPUs. C(auto) does too, unless C(/usr/local) has them.
          - Elsewhere C(auto) takes HPC-X if its source is set, else an Open MPI in C(/usr/local), else the distribution's.
        type: str
        choices: [auto, openmpi, hpcx, rocm]
        default: auto
      mpi_home:
        description: The folder of an Open MPI that is already on the nodes, to use instead.
        type: str
      mpi_hpcx_source:
        description: The address, path or file name of an HPC-X archive.
        type: str
      mpi_hpcx_sha256:
        description: That archive's SHA-256.
        type: str
      mpi_ucx_source:
        description: The address, path or file name of UCX's release archive, for C(rocm).
        type: str
        default: https://github.com/openucx/ucx/releases/download/v1.19.0/ucx-1.19.0.tar.gz
      mpi_ucx_sha256:
        description: That archive's SHA-256.
        type: str
      mpi_openmpi_source:
        description: The address, path or file name of the release archive of Open MPI 4.1 or 5, for C(rocm).
        type: str
        default: https://download.open-mpi.org/release/open-mpi/v5.0/openmpi-5.0.8.tar.gz
      mpi_openmpi_sha256:
        description: That archive's SHA-256.
        type: str
