"""Recipes for what is built against ROCm, on the node itself or in an image."""

from __future__ import annotations

import re
from dataclasses import dataclass
from shlex import quote

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import AMD
from ansible_collections.accelops.cluster.plugins.plugin_utils.amd.choice import Release
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import PREFIX, Tree, Watch

OSU_BW = "libexec/osu-micro-benchmarks/mpi/pt2pt/osu_bw"
# UCX's configure only warns where it cannot use ROCm, so its module for that is the proof.
PROOFS = {
    "ucx": ("lib/libucp.so", "lib/ucx/libuct_rocm.so"),
    "openmpi-rocm": ("bin/mpirun", "bin/mpicc"),
    "openblas": ("lib/libopenblas.so",),
    "osu": (OSU_BW,),
    "rccl-tests": ("all_reduce_perf",),
    "rochpl": ("rochpl",),
    "hpl_gpu": ("xhplhip",),
}
IN_IMAGE = "image-"
# A repository, and its commit or tag for ROCm 5 and for later ones.
REVISIONS = {
    "rochpl": ("ROCm/rocHPL", "30d80ede0189b0aa594658c47ddc13dad1534d02", "v7.0.2"),
    "hpl_gpu": ("reger-men/HPL_GPU", "e35c3e3", "e35c3e3"),
    "rccl-tests": (
        "ROCm/rccl-tests",
        "4c0ec7347ca6de4772b436452ee28a588b055eb6",
        "40b1b17901370a7880d4a56854b5361c89f8d324",
    ),
}
INSTALL = 'make -j"$JOBS"\nmake install DESTDIR="$DESTDIR"\n'
# Older sources name headers without their folder, which ROCm 6 no longer allows.
OLD_HEADERS = "for part in rocblas rocrand roctracer; do export CPATH=$ROCM_PATH/include/$part${CPATH:+:$CPATH}; done\n"


def watch(*names: str) -> Watch:
    return sum((Tree.watch(name, PROOFS[name.removeprefix(IN_IMAGE)]) for name in names), Watch())


@dataclass(frozen=True)
class Builder:
    node: Node
    release: Release
    rocm_home: str
    image: str | None = None
    mpi_identity: str = ""  # of the node's MPI; an image gets one of its own

    def path(self, name: str) -> str:
        return f"{PREFIX}/{IN_IMAGE if self.image else ''}{name}"

    def source(self, variable: str, name: str = "") -> Artifact:
        """`variable` lacks its ending. Unset, the source is the revision that REVISIONS has for `name`."""
        address = self.node.settings[f"{variable}_source"]
        if not address:
            repository, older, newer = REVISIONS[name]
            revision = older if self.release[0] == 5 else newer
            file = f"{repository.partition('/')[2]}-{revision.removeprefix('v')}.tar.gz"
            address = f"https://github.com/{repository}/archive/{revision}/{file}"
        return Artifact(address, f"{variable}_source", self.node.settings[f"{variable}_sha256"])

    def _tree(self, name: str, source: Artifact, script: str, *against: str) -> Tree:
        environment = f'export ROCM_PATH={quote(self.rocm_home)}\nexport PATH="$ROCM_PATH/bin:$PATH"\n'
        if self.image:
            environment += f'export MPI_HOME={self.path("openmpi-rocm")}\nexport PATH="$MPI_HOME/bin:$PATH"\n'
        folder = self.path(name).removeprefix(f"{PREFIX}/")
        return Tree(folder, source, PROOFS[name], environment + script, (str(self.release), *against), self.image)

    def _targets(self) -> str:
        """Sets $targets. For a model that we do not know, the driver says."""
        known = self.node.settings["rocm_hpl_architectures"] or [one.architecture for one in self.node.models(AMD)]
        if None in known:
            return "targets=$(rocm_agent_enumerator | grep -v gfx000 | sort -u | xargs)\n"
        return f"targets={quote(' '.join(sorted(set(known))))}\n"

    def mpi(self) -> list[Tree]:
        ucx, openmpi = self.source("mpi_ucx"), self.source("mpi_openmpi")
        verbs = "with" if self.node.platform["adapters"] and not self.image else "without"
        # An earlier build's libraries must not be linked in.
        start, places = "unset LD_LIBRARY_PATH\n", '--prefix="$PREFIX" --libdir="$PREFIX/lib"'
        ucx_script = (
            f'{start}contrib/configure-release {places} --with-rocm="$ROCM_PATH" --{verbs}-verbs --enable-mt '
            f"--without-rdmacm --without-cuda --without-knem --without-java --without-go\n{INSTALL}"
        )
        # With its own hwloc, libevent and PMIx it runs on nodes that lack the builder's copies.
        openmpi_script = (
            f"{start}if grep -q -e --with-prrte configure; then\n"
            '    own=(--with-rocm="$ROCM_PATH" --with-prrte=internal --disable-sphinx)\n'
            "else\n    own=(--without-verbs --enable-mpirun-prefix-by-default)\nfi\n"
            f'./configure {places} --with-ucx={self.path("ucx")} "${{own[@]}}" --with-hwloc=internal '
            "--with-libevent=internal --with-pmix=internal --enable-mca-no-build=btl-uct --disable-mpi-fortran "
            f"--disable-oshmem\n{INSTALL}"
        )
        return [self._tree("ucx", ucx, ucx_script), self._tree("openmpi-rocm", openmpi, openmpi_script, ucx.name)]

    def osu(self) -> Tree:
        # It resets the device after MPI has ended, which can crash a run that went well.
        script = (
            "find . -name osu_util_mpi.c -exec sed -i s/hipDeviceReset/hipDeviceSynchronize/ {} +\n"
            './configure --prefix="$PREFIX" --enable-rocm --with-rocm="$ROCM_PATH" CC=mpicc CXX=mpicxx '
            f'CPPFLAGS=-D__HIP_PLATFORM_AMD__ LDFLAGS="-L$ROCM_PATH/lib" LIBS=-lamdhip64\n{INSTALL}'
        )
        return self._tree("osu", self.source("rocm_hpl_osu"), script, self.mpi_identity)

    def rccl_tests(self) -> Tree:
        # Older revisions read ROCM_HOME, and leave the targets to hipcc.
        script = (
            f'{self._targets()}export HCC_AMDGPU_TARGET="${{targets// /,}}"\n'
            'make -j"$JOBS" MPI=1 MPI_HOME="$MPI_HOME" ROCM_HOME="$ROCM_PATH" GPU_TARGETS="$targets"\n'
            'cp build/*_perf "$DESTDIR$PREFIX"\n'
        )
        return self._tree("rccl-tests", self.source("rocm_hpl_rccl_tests", "rccl-tests"), script, self.mpi_identity)

    def linpack(self) -> list[Tree]:
        flavour = self.node.settings["rocm_hpl_flavour"]
        source, blas = self.source("rocm_hpl", flavour), self.path("openblas")
        version = re.search(r"([0-9]+)\.[0-9]+\.[0-9]+", source.name)
        # From version 7 on, rocHPL factorises its panels on the GPU too.
        needed = [] if flavour == "rochpl" and version and int(version[1]) >= 7 else [self._openblas()]
        cmake = 'cmake -S . -B "$HOME/out" -DCMAKE_BUILD_TYPE=Release -DROCM_PATH="$ROCM_PATH" '
        if flavour == "rochpl":
            # install.sh refuses Rocky, Alma and Kylin, and CMakeLists.txt has no option for the targets.
            script = (
                'sed -i "s/foreach(target \\${TARGETS})/foreach(target $targets)/" CMakeLists.txt\n'
                f'{cmake}-DROCBLAS_PATH="$ROCM_PATH" -DHPL_MPI_DIR="$MPI_HOME" -DHPL_BLAS_DIR={blas}/lib\n'
            )
        else:
            # It was last changed for ROCm 5.2.
            script = (
                'modules=$ROCM_PATH/lib/cmake/hip\n[ -e "$modules/FindHIP.cmake" ] || modules=$ROCM_PATH/hip/cmake\n'
                "sed -i -E -e '/include.*ROCMCheckTargetIds/d' -e 's/--amdgpu-target/--offload-arch/' "
                """-e "s#[^ (\\"]*/hip/cmake#$modules#" -e 's#/opt/rocm([/")])#${ROCM_PATH}\\1#' CMakeLists.txt\n"""
                f'{cmake}-DCMAKE_PREFIX_PATH="$ROCM_PATH" -DCMAKE_MODULE_PATH="$modules" -DMPI_DIR="$MPI_HOME" '
                f'-DBLAS_DIR={blas} -DBLAS_LIBRARIES={blas}/lib/libopenblas.so -DTARGETS="${{targets// /;}}"\n'
            )
        product = "bin/rochpl" if flavour == "rochpl" else "xhplhip"
        script += f'cmake --build "$HOME/out" -j "$JOBS"\ncp -L "$HOME/out/{product}" "$DESTDIR$PREFIX"\n'
        # Both compile with -march=native, so a build suits one processor model.
        against = (
            self.mpi_identity,
            self.node.platform["cpu"].get("model") or "",
            *(one.source.name for one in needed),
        )
        return [*needed, self._tree(flavour, source, self._targets() + OLD_HEADERS + script, *against)]

    def _openblas(self) -> Tree:
        """It picks its kernels when it starts, and with OpenMP it may be called from HPL's own threads."""
        options = "DYNAMIC_ARCH=1 TARGET=GENERIC USE_OPENMP=1 NUM_THREADS=256 NOFORTRAN=1 NO_LAPACK=1 NO_STATIC=1"
        script = f'make -j"$JOBS" {options}\nmake {options} PREFIX="$PREFIX" DESTDIR="$DESTDIR" install\n'
        return self._tree("openblas", self.source("rocm_hpl_openblas"), script)
