---
argument_specs:
  main:
    short_description: Provide the MPI that builds and launches the benchmarks
    description: The node's default C(mpirun) is never changed.
    options:
      mpi_flavour:
        description:
          - C(openmpi) is the distribution's Open MPI, and C(hpcx) NVIDIA's HPC-X.
          - C(auto) takes HPC-X if its source is set, else an Open MPI in C(/usr/local), else the distribution's.
        type: str
        choices: [auto, openmpi, hpcx]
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
