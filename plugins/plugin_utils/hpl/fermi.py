"""hpl-2.0_FERMI_v15: its MKL, its Make.CUDA, the mending that today's tools need, and its launcher."""

from __future__ import annotations

import glob
from shlex import quote
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils import repositories
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.nvidia import LAUNCHERS
from ansible_collections.accelops.cluster.plugins.plugin_utils.ledger import Ledger
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.nvidia.choice import Cuda
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import mpi
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import BANNER, File, Package, Tree, Wanted, Watch

NAME, PROOF = "hpl-fermi", ("xhpl", "libdgemm.so.1")
MKL_PACKAGE, MKL_LIBRARY = "intel-oneapi-mkl-devel", "libmkl_intel_lp64.so"
MKL_HOMES = ("/opt/intel/oneapi/mkl/latest", "/opt/intel/mkl")
MAKE_CUDA = """SHELL = /bin/sh
CD = cd
CP = cp
LN_S = ln -fs
MKDIR = mkdir -p
RM = rm -f
TOUCH = touch
ARCH = CUDA
TOPdir = $(HPL_SOURCE)
INCdir = $(TOPdir)/include
BINdir = $(TOPdir)/bin/$(ARCH)
LIBdir = $(TOPdir)/lib/$(ARCH)
HPLlib = $(LIBdir)/libhpl.a
# libdgemm takes over dgemm_ and dtrsm_ by coming first. GNU's OpenMP spares Intel's compiler runtime.
LAlib = -L$(TOPdir)/src/cuda -Wl,--no-as-needed -ldgemm -lcuda -lcudart -lcublas \\
  -lmkl_intel_lp64 -lmkl_gnu_thread -lmkl_core -lgomp -lpthread -lm -ldl
F2CDEFS = -DAdd__ -DF77_INTEGER=int -DStringSunStyle
HPL_INCLUDES = -I$(INCdir) -I$(INCdir)/$(ARCH) -I$(CUDA_HOME)/include
HPL_LIBS = $(HPLlib) $(LAlib)
HPL_OPTS = -DCUDA
HPL_DEFS = $(F2CDEFS) $(HPL_OPTS) $(HPL_INCLUDES)
CC = mpicc
CCFLAGS = $(HPL_DEFS) -O3 -fopenmp
CCNOOPT = $(HPL_DEFS) -O0
LINKER = $(CC)
LINKFLAGS = $(CCFLAGS)
ARCHIVER = ar
ARFLAGS = r
RANLIB = ranlib
"""
# Open MPI 4 dropped the first two, and CUDA 13 the others.
RENAMED = {
    "MPI_Address": "MPI_Get_address",
    "MPI_Type_struct": "MPI_Type_create_struct",
    "cudaThreadSynchronize": "cudaDeviceSynchronize",
    "cudaThreadExit": "cudaDeviceReset",
}
# What GCC 10, 14 and 15 turned into errors.
OLD_C = (
    "-std=gnu11 -fcommon -Wno-implicit-function-declaration -Wno-implicit-int -Wno-int-conversion "
    "-Wno-incompatible-pointer-types"
)


def _mkl_folders(settings: dict[str, Any]) -> list[str]:
    homes = [given.rstrip("/")] if (given := settings["cuda_hpl_mkl_home"]) else MKL_HOMES
    return [f"{home}/{folder}" for home in homes for folder in ("lib", "lib/intel64")]


def watch(settings: dict[str, Any]) -> Watch:
    libraries = [f"{glob.escape(folder)}/{MKL_LIBRARY}" for folder in _mkl_folders(settings)]
    own = Watch(stats=libraries, packages=[MKL_PACKAGE, "make", "mpich*", "libmpich-dev"])
    return own + Tree.watch(NAME, PROOF) + repositories.WATCH + mpi.watch(settings)


def wanted(node: Node, source: Artifact, cuda: Cuda) -> Wanted:
    result = Wanted(packages=[Package("make")], disk_mib={"/opt": 100})
    if node.platform["arch"] != "x86_64":
        result.problems.append("The fermi flavour needs MKL, which is for x86_64 alone. Change cuda_hpl_flavour.")
    mkl = _add_mkl(node, result)
    if node.settings["cuda_hpl_mpi"] == "mpich":
        result.packages += [Package("mpich"), Package("libmpich-dev" if node.is_debian else "mpich-devel")]
        pattern = "/usr/bin/{}.mpich" if node.is_debian else "/usr/lib64/mpich/bin/{}"
        # EL's Open MPI, which is on the path, has a library of the same name.
        libraries = [mkl] if node.is_debian else ["/usr/lib64/mpich/lib", mkl]
        compiler, identity, form = pattern.format("mpicc"), "mpich", "fermi-mpich"
        start = f'ranks=$1\nshift 2\nexec {pattern.format("mpiexec")} -launcher fork -n "$ranks"'
    else:
        libraries, compiler, identity, form, start = (
            [mkl],
            "$(command -v mpicc)",
            mpi.choose(node).identity,
            "fermi",
            "exec",
        )
    search = quote(":".join([*libraries, f"{cuda.home}/lib64"]))
    tree = Tree(NAME, source, PROOF, _script(cuda, search, compiler), (identity,))
    launcher = (
        f"#!/bin/sh\n{BANNER}"
        f"export LD_LIBRARY_PATH={tree.path}:{search}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\n"
        "export MKL_DYNAMIC=FALSE\n"
        "export CUDA_DGEMM_SPLIT=${CUDA_DGEMM_SPLIT:-0.80} CUDA_DTRSM_SPLIT=${CUDA_DTRSM_SPLIT:-0.70}\n"
        f'{start} {tree.path}/xhpl "$@"\n'
    )
    result.trees.append(tree)
    result.files.append(File(LAUNCHERS[form], launcher, "0755"))
    return result


def _add_mkl(node: Node, result: Wanted) -> str:
    """Returns the folder of its libraries."""
    folders = _mkl_folders(node.settings)
    present = [folder for folder in folders if node.file(f"{folder}/{MKL_LIBRARY}")]
    if given := node.settings["cuda_hpl_mkl_home"]:
        if not present:
            result.problems.append(f"cuda_hpl_mkl_home is {given}, which has no {MKL_LIBRARY} in lib or lib/intel64.")
    elif not present or MKL_PACKAGE in Ledger.of(node, "cuda_hpl", "configure").packages:
        address = node.settings["cuda_hpl_mkl_repository"]
        address = address or f"https://{'apt' if node.is_debian else 'yum'}.repos.intel.com/oneapi"
        key = Artifact(node.settings["cuda_hpl_mkl_key"], "cuda_hpl_mkl_key")
        result.files += repositories.repository(node, "oneapi", address, key, "all", "main")
        result.packages.append(Package(MKL_PACKAGE))
        result.disk_mib = {"/opt": 5000, "/var": 1000}
    return (present or folders)[0]


def _script(cuda: Cuda, search: str, compiler: str) -> str:
    renames = " ".join(f"-e 's/\\b{old}\\b/{new}/g'" for old, new in RENAMED.items())
    # src/cuda/Makefile calls plain mpicc with flags of its own, so ours go into an mpicc that comes first.
    return f"""export HPL_SOURCE=$PWD CUDA_HOME={quote(cuda.home)}
export LIBRARY_PATH={search}:"$CUDA_HOME/lib64/stubs" LD_LIBRARY_PATH={search}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}
mkdir "$HOME/bin"
printf '#!/bin/sh\\nexec %s {OLD_C} "$@"\\n' "{compiler}" >"$HOME/bin/mpicc"
chmod +x "$HOME/bin/mpicc"
PATH=$HOME/bin:$PATH
printf %s {quote(MAKE_CUDA)} >Make.CUDA
find . -name Make.inc -type l -exec ln -sf "$PWD/Make.CUDA" {{}} \\;
find . \\( -name '*.o' -o -name '*.a' -o -name '*.grd' -o -name 'libdgemm.so*' -o -name xhpl \\) -delete
find . -name '*.[ch]' -type f -exec sed -i {renames} {{}} +
sed -i 's|/usr/local/cuda[-.0-9]*|$(CUDA_HOME)|g' src/cuda/Makefile
make -C src/cuda
make arch=CUDA
cp -L bin/CUDA/xhpl src/cuda/libdgemm.so.1 Make.CUDA "$DESTDIR$PREFIX"
"""
