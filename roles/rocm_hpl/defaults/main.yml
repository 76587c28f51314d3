---
# Written from meta/argument_specs.yml by `make docs`.
rocm_hpl_flavour: rochpl
rocm_hpl_architectures: []
rocm_hpl_openblas_source: https://github.com/OpenMathLib/OpenBLAS/releases/download/v0.3.30/OpenBLAS-0.3.30.tar.gz
rocm_hpl_osu: true
rocm_hpl_osu_source: https://mvapich.cse.ohio-state.edu/download/mvapich/osu-micro-benchmarks-7.5.tar.gz
