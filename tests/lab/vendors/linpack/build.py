"""NVIDIA's HPC benchmarks archive, hpl-2.0_FERMI_v15, and Intel's repository with oneMKL.

The archives are on the mirror, not among the artifacts, where cuda_hpl would take them by itself.
"""

from pathlib import Path

from ...packaging import Link, archive, compiled, deb, signing_key, write_tree

HERE = Path(__file__).parent
NVIDIA = "developer.download.nvidia.com"
CURRENT = "nvidia_hpc_benchmarks_openmpi-linux-x86_64-{}-archive"
RELEASES = {"25.04.01": [""], "26.02.02": ["cuda12/", "cuda13/"]}
ENVIRONMENT = 'export LD_LIBRARY_PATH="$(dirname "${BASH_SOURCE[0]}")/lib/nvshmem:$LD_LIBRARY_PATH"\n'

SHIPPED_MAKE_CUDA = """ARCH = CUDA
TOPdir = /home/someone/hpl-2.0_FERMI_v15
LAlib = -L$(TOPdir)/src/cuda -ldgemm -lcuda -lcudart -lcublas -lmkl_intel_lp64 -lmkl_intel_thread -lmkl_core -liomp5
CC = mpicc
CCFLAGS = -O3 -axS -openmp
"""
TOP_MAKEFILE = """install:
\ttest -f Make.$(arch)
\tmkdir -p testing/ptest/$(arch) lib/$(arch) bin/$(arch)
\tcp makes/Make.ptest testing/ptest/$(arch)/Makefile
\t$(MAKE) -f Make.top arch=$(arch)
"""
MAKE_TOP = """include Make.$(arch)
build:
\t$(CD) testing/ptest/$(ARCH) && $(LN_S) $(TOPdir)/Make.$(ARCH) Make.inc
\t$(MAKE) -C src/cuda
\t$(MAKE) -C testing/ptest/$(ARCH)
"""
MAKE_PTEST = """include Make.inc
$(BINdir)/xhpl: ../HPL_pddriver.c
\t$(CC) -o HPL_pddriver.o -c $(CCFLAGS) $<
\t$(ARCHIVER) $(ARFLAGS) $(HPLlib) HPL_pddriver.o
\t$(RANLIB) $(HPLlib)
\t$(LINKER) $(LINKFLAGS) -o $@ HPL_pddriver.o $(HPL_LIBS)
"""
CUDA_MAKEFILE = """libdgemm.so.1.0.1: cuda_dgemm.c
\tmpicc -O0 -c -fPIC -DMPI $< -I/usr/local/cuda/include
\tmpicc -shared -Wl,-soname,libdgemm.so.1 -o $@ cuda_dgemm.o -L/usr/local/cuda/lib64 -lcudart -lcuda
\tln -sf $@ libdgemm.so.1
\tln -sf libdgemm.so.1 libdgemm.so
"""
# As in MKL, no layer names the one below it: the program must link all three.
MKL = {
    "intel_lp64": "int mkl_blas_dgemm(void); int dgemm_(void) { return mkl_blas_dgemm(); }",
    "gnu_thread": "int mkl_serv(void), omp_in_parallel(void); int mkl_blas_dgemm(void) { return mkl_serv() * omp_in_parallel(); }",  # noqa: E501
    "intel_thread": "int __kmpc_fork_call(void); int mkl_blas_dgemm(void) { return __kmpc_fork_call(); }",
    "core": "int mkl_serv(void) { return 0; }",
}


def _current(mirror):
    files = {
        "hpc-benchmarks-gpu-env.sh": ENVIRONMENT,
        "hpl-linux-x86_64/hpl.sh": HERE / "hpl.sh",
        "hpl-linux-x86_64/xhpl": HERE / "xhpl.sh",
    }
    folder = mirror / NVIDIA / "compute/nvidia-hpc-benchmarks/redist/nvidia_hpc_benchmarks_openmpi/linux-x86_64"
    for release, homes in RELEASES.items():
        name = CURRENT.format(release)
        archive(folder / f"{name}.tar.xz", {f"{name}/{home}{path}": files[path] for home in homes for path in files})


def _fermi(mirror):
    files = {
        "Makefile": TOP_MAKEFILE,
        "Make.top": MAKE_TOP,
        "Make.CUDA": SHIPPED_MAKE_CUDA,
        "makes/Make.ptest": MAKE_PTEST,
        "testing/ptest/HPL_pddriver.c": HERE / "driver.c",
        "src/cuda/Makefile": CUDA_MAKEFILE,
        "src/cuda/cuda_dgemm.c": HERE / "cuda_dgemm.c",
    }
    name = "hpl-2.0_FERMI_v15"
    archive(mirror / NVIDIA / f"assets/{name}.tgz", {f"{name}/{path}": content for path, content in files.items()})


def _mkl(mirror):
    site, home = mirror / "apt.repos.intel.com", "/opt/intel/oneapi/mkl"
    runtime = {f"{home}/2025.2/lib/libmkl_{name}.so.2": compiled(f"libmkl_{name}.so.2", MKL[name]) for name in MKL}
    deb(site / "oneapi", "intel-oneapi-mkl", "2025.2.0-628", runtime | {f"{home}/latest": Link("2025.2")})
    links = {f"{home}/2025.2/lib/libmkl_{name}.so": Link(f"libmkl_{name}.so.2") for name in MKL}
    deb(site / "oneapi", "intel-oneapi-mkl-devel", "2025.2.0-628", links, depends="intel-oneapi-mkl")
    with signing_key() as key:
        key.publish_suite(site / "oneapi", "all", "Intel Corporation")
        write_tree(site, {"intel-gpg-keys/GPG-PUB-KEY-INTEL-SW-PRODUCTS.PUB": key.armored})


def build(mirror, artifacts):
    _current(mirror)
    _fermi(mirror)
    _mkl(mirror)
