---
# Written from meta/argument_specs.yml by `make docs`.
mpi_flavour: auto
mpi_ucx_source: https://github.com/openucx/ucx/releases/download/v1.19.0/ucx-1.19.0.tar.gz
mpi_openmpi_source: https://download.open-mpi.org/release/open-mpi/v5.0/openmpi-5.0.8.tar.gz
