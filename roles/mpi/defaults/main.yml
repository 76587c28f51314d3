---
# Written from meta/argument_specs.yml by `make docs`.
mpi_flavour: auto
