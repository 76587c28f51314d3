"""AMD's repositories for Ubuntu 22.04, which Debian 12 uses, and the sources that are built against ROCm."""

import tempfile
from pathlib import Path

from ... import debian
from ...cache import SOURCE, run
from ...packaging import Link, archive, deb, dkms, script, shared_library, signing_key, write_tree

HERE = Path(__file__).parent
DEBIAN_PACKAGES = ["cmake", "git", "python3-setuptools", "python3-wheel"]
# A release's folder, and its packages' code; then the same for its driver, and the module's version.
RELEASES = {
    "7.2.4": ("7.2.4", "70204", "30.30.4", "30300400", "6.16.13"),
    "5.3.0": ("5.3", "50300", "5.3", "50300", "5.18.2.22.40"),
}
ARCHITECTURES = {"7": "gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1100", "5": "gfx900 gfx906 gfx908 gfx90a"}
RCCL_TESTS = {
    "40b1b17901370a7880d4a56854b5361c89f8d324": "RELEASE := 2.14.1\nHIPCC = $(ROCM_PATH)/bin/amdclang++\n"
    "FLAGS = $(GPU_TARGETS:%=--offload-arch=%)\nHIPIFY = hipify-perl\n",
    "4c0ec7347ca6de4772b436452ee28a588b055eb6": "RELEASE := 2.13.0\nHIPCC = $(ROCM_HOME)/hip/bin/hipcc\n"
    "HIPIFY = true\n",
}
ROCHPL = {"v7.0.2": "OFF", "30d80ede0189b0aa594658c47ddc13dad1534d02": "ON"}  # To whether it needs a CPU BLAS.
MPICC = """#!/bin/sh
home=$(dirname "$(dirname "$(readlink -f "$0")")")
exec gcc -I"$home/include" "$@" -L"$home/lib" -Wl,-rpath,"$home/lib" -lmpi
"""


def _library(name, major, **functions):
    soname = f"lib{name}.so.{major}"
    return {f"lib/{soname}": shared_library(soname, **functions), f"lib/lib{name}.so": Link(soname)}


def _mathematics(name, release):
    """ROCm 6 dropped the headers outside the library's own folder."""
    files = _library(name, release[0], **{f"lab_{name}": release})
    files |= {
        f"include/{name}/{name}.h": f"const char *lab_{name}(void);\n",
        f"lib/cmake/{name}/{name}-config.cmake": "",
    }
    return files | ({f"include/{name}.h": Link(f"{name}/{name}.h")} if release < "6" else {})


def _parts(release):
    compiler = (HERE / "hipcc.sh").read_text().replace("@KNOWN@", ARCHITECTURES[release[0]])
    hip = _library("amdhip64", release[0], lab_runtime_library=release) | {
        "bin/hipcc": compiler,
        "bin/amdclang++": Link("hipcc"),
        "bin/rocm_agent_enumerator": script(HERE / "smi.py", TOOL="rocm_agent_enumerator"),
        "include/hip/hip_runtime.h": "const char *lab_runtime_library(void);\n",
        "include/hsa/hsa.h": "",
        "lib/cmake/hip/FindHIP.cmake": 'set(HIP_FOUND TRUE)\nset(HIP_HIPCC_EXECUTABLE "${ROCM_PATH}/bin/hipcc")\n',
    }
    if release < "6":
        hip |= {"hip/cmake": Link("../lib/cmake/hip"), "hip/bin": Link("../bin")}
        hip["share/rocm/cmake/ROCMCheckTargetIds.cmake"] = ""
    tools = ["rocm-smi", *(["amd-smi"] if release >= "6" else [])]
    return {
        "rocm-core": {".info/version": f"{release}\n"},
        "rocm-hip-runtime-dev": hip,
        "hipify-clang": {"bin/hipify-perl": "#!/bin/sh\n"},
        "openmp-extras-dev": {"include/omp.h": ""},
        "roctracer-dev": {"include/roctracer/roctx.h": ""},
        "rocblas-dev": _mathematics("rocblas", release),
        "rocrand-dev": _mathematics("rocrand", release),
        "rccl-dev": _library("rccl", 1, lab_collective_library=release) | {"include/rccl/rccl.h": ""},
        **{f"{tool}-lib": {f"bin/{tool}": script(HERE / "smi.py", TOOL=tool)} for tool in tools},
    }


def _rocm(folder, release, code):
    """Only the packages with the release in their names."""
    home, version = f"/opt/rocm-{release}", f"{release}.{code}-93~22.04"
    default = {
        "postinst": f"update-alternatives --install /opt/rocm rocm {home} {code}",
        "prerm": f"update-alternatives --remove rocm {home}",
    }
    for name, files in _parts(release).items():
        fields = {} if name == "rocm-core" else {"depends": f"rocm-core{release}, libdrm-amdgpu-amdgpu1"}
        placed = {f"{home}/{path}": content for path, content in files.items()}
        deb(folder, name + release, version, placed, None if fields else default, **fields)


def _driver(folder, code, module):
    version = f"1:{module}.{code}-2341068.22.04"
    files, scripts = dkms("amdgpu", module, {"amdgpu": {"pci": ["1002:"], "device_node": "/dev/kfd"}})
    deb(folder, "amdgpu-dkms-firmware", version, {"/lib/firmware/updates/amdgpu/aldebaran_sos.bin": ""})
    deb(folder, "amdgpu-dkms", version, files, scripts, depends=f"dkms, amdgpu-dkms-firmware (= {version})")


def _repositories(top):
    with signing_key() as key:
        write_tree(top, {"rocm/rocm.gpg.key": key.armored})
        for release, (name, code, driver, driver_code, module) in RELEASES.items():
            rocm, kernel = top / f"rocm/apt/{name}", top / f"amdgpu/{driver}/ubuntu"
            graphics = top / f"graphics/{name}/ubuntu" if release >= "7" else kernel
            _rocm(rocm, release, code)
            _driver(kernel, driver_code, module)
            deb(graphics, "libdrm-amdgpu-amdgpu1", f"1:2.4.125.{code}-2341068.22.04")
            for folder in {rocm, kernel, graphics}:
                key.publish_suite(folder, "jammy", "repo.radeon.com")


def _source(mirror, address, files):
    top = Path(address).name.removesuffix(".tar.gz")
    archive(mirror / address, {f"{top}/{path}": content for path, content in files.items()})


def _configure(name):
    return (HERE / "autoconf.sh").read_text() + (HERE / f"configure-{name}.sh").read_text()


def _open_mpi(mirror):
    """Its "build" installs the launcher and the headers of Debian's real one, whose libraries a node has."""
    files = {"configure": _configure("openmpi"), "built/bin/mpicc": MPICC, "built/bin/mpicxx": Link("mpicc")}
    with tempfile.TemporaryDirectory() as work:
        for package in debian.download(work, ["openmpi-bin", "libopenmpi-dev"]):
            run("dpkg-deb", "--extract", package, f"{work}/debs")
        usr = Path(work, "debs/usr")
        files |= {f"built/bin/{name}": usr / "bin" / name for name in ("orterun", "orted")}
        files |= {f"built/include/{path.name}": path for path in usr.glob("lib/*/openmpi/include/mpi*.h")}
        files["built/bin/mpirun"] = Link("orterun")
        _source(mirror, "download.open-mpi.org/release/open-mpi/v5.0/openmpi-5.0.8.tar.gz", files)


def _sources(mirror):
    program = {"program.c": HERE / "program.c"}
    release = '#!/bin/sh\nexec "$(dirname "$0")/../configure" --disable-logging --disable-debug "$@"\n'
    files = {"configure": _configure("ucx"), "contrib/configure-release": release}
    _source(mirror, "github.com/openucx/ucx/releases/download/v1.19.0/ucx-1.19.0.tar.gz", files)
    files = program | {"configure": _configure("osu"), "c/util/osu_util_mpi.c": "/* hipDeviceReset() */\n"}
    _source(mirror, "mvapich.cse.ohio-state.edu/download/mvapich/osu-micro-benchmarks-7.5.tar.gz", files)
    files = {"Makefile": HERE / "openblas.mk"}
    _source(mirror, "github.com/OpenMathLib/OpenBLAS/releases/download/v0.3.30/OpenBLAS-0.3.30.tar.gz", files)
    for commit, settings in RCCL_TESTS.items():
        files = {"Makefile": settings + (HERE / "rccl-tests.mk").read_text(), "common.cu": SOURCE / "node/collective.c"}
        _source(mirror, f"github.com/ROCm/rccl-tests/archive/{commit}/rccl-tests-{commit}.tar.gz", files)
    for revision, blas in ROCHPL.items():
        files = program | {"CMakeLists.txt": (HERE / "rochpl.cmake").read_text().replace("@NEEDS_BLAS@", blas)}
        _source(mirror, f"github.com/ROCm/rocHPL/archive/{revision}/rocHPL-{revision.lstrip('v')}.tar.gz", files)
    files = program | {"CMakeLists.txt": HERE / "hpl_gpu.cmake"}
    _source(mirror, "github.com/reger-men/HPL_GPU/archive/e35c3e3/HPL_GPU-e35c3e3.tar.gz", files)


def build(mirror, artifacts):
    _repositories(mirror / "repo.radeon.com")
    _open_mpi(mirror)
    _sources(mirror)
