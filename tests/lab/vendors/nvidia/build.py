"""NVIDIA's repository for Debian 12, the CUDA 12.5 runfile, and nccl-tests."""

import base64
import json
import tempfile
from pathlib import Path

from ...cache import SOURCE
from ...packaging import Link, archive, compiled, deb, dkms, script, shared_library, signing_key, write_tree

HERE = Path(__file__).parent
HOST = "developer.download.nvidia.com"
REPOSITORY = f"{HOST}/compute/cuda/repos/debian12/x86_64"
LIB = "/usr/lib/x86_64-linux-gnu"

DRIVERS = {"550.90.07": "12.4", "580.178.04": "13.0", "595.91.07": "13.2"}  # To the newest CUDA that each runs.
TOOLKITS = {"12.4.1": "12.4.131", "12.5.1": "12.5.82", "12.9.1": "12.9.86", "13.0.2": "13.0.88"}  # To their nvcc.
NCCL = [
    ("2.21.5", "12.4"),
    ("2.22.3", "12.4"),
    ("2.22.3", "12.5"),
    ("2.27.5", "12.9"),
    ("2.27.7", "12.9"),
    ("2.27.7", "13.0"),
    ("2.28.9", "13.0"),
]
NCCL_TESTS = {
    "2.13.9": {"EXTRA_FLAGS": "", "STANDARD": "c++11", "ARCHS": "60 61 70 80", "ARCHS_13": "60 61 70 80"},
    "2.19.6": {"EXTRA_FLAGS": "N:R:", "STANDARD": "c++17", "ARCHS": "60 61 70 80 90", "ARCHS_13": "75 80 90 100 120"},
}

BLACKLIST = "blacklist nouveau\n"
PEERMEM_BUILD = """#!/bin/sh
# Without OFED's peer-memory symbols, this module compiles to a stub.
[ -d /usr/src/ofa_kernel ] || sed -i 's/^{/{"refuses": "Invalid argument", /' nvidia-peermem.ko
"""
FABRIC_MANAGER_UNIT = """[Unit]
Description=NVIDIA fabric manager service
After=systemd-modules-load.service

[Service]
Type=forking
ExecStart=/usr/bin/nv-fabricmanager -c /usr/share/nvidia/nvswitch/fabricmanager.cfg
RuntimeDirectory=nvidia-fabricmanager

[Install]
WantedBy=multi-user.target
"""
PERSISTENCED_UNIT = """[Unit]
Description=NVIDIA Persistence Daemon

[Service]
Type=oneshot
RemainAfterExit=yes
RuntimeDirectory=nvidia-persistenced
ExecStart=/usr/bin/test -e /dev/nvidiactl

[Install]
WantedBy=multi-user.target
"""
RELOAD = "[ ! -d /run/systemd/system ] || systemctl daemon-reload"


def _modules(is_open):
    main = {
        "pci": ["10de:"],
        "device_node": "/dev/nvidia0",
        "license": "Dual MIT/GPL" if is_open else "NVIDIA",
        "parameters": {"NVreg_EnableGpuFirmware": 18, "NVreg_RestrictProfilingToAdminUsers": 1},
    }
    others = {f"nvidia-{name}": {"depends": ["nvidia"]} for name in ("uvm", "modeset", "drm", "peermem")}
    return {"nvidia": main} | others


def _libraries(name, version):
    return {
        f"{LIB}/{name}.so.{version}": shared_library(f"{name}.so.1", lab_driver_version=version),
        f"{LIB}/{name}.so.1": Link(f"{name}.so.{version}"),
    }


def _driver(folder, version, cuda):
    branch, release = version.partition(".")[0], f"{version}-1"

    def same(*names):
        return ", ".join(f"{name} (= {release})" for name in names)

    deb(folder, "firmware-nvidia-gsp", release, {f"/lib/firmware/nvidia/{version}/gsp_ga10x.bin": ""})
    for package, library in (("libcuda1", "libcuda"), ("libnvidia-ml1", "libnvidia-ml")):
        deb(folder, package, release, _libraries(library, version), {"postinst": "ldconfig"})
    flavours = ("nvidia-kernel-open-dkms", "nvidia-kernel-dkms")
    for package, other in (flavours, reversed(flavours)):
        files, scripts = dkms("nvidia", version, _modules("open" in package), PEERMEM_BUILD)
        files["/etc/modprobe.d/nvidia-blacklists-nouveau.conf"] = BLACKLIST
        depends = f"dkms, {same('firmware-nvidia-gsp')}"
        deb(folder, package, release, files, scripts, depends=depends, conflicts=other, replaces=other)
    files = {
        "/usr/bin/nvidia-smi": script(HERE / "nvidia_smi.py", VERSION=version, CUDA=cuda),
        "/lib/systemd/system/nvidia-persistenced.service": PERSISTENCED_UNIT,
    }
    depends = f"{same('libcuda1', 'libnvidia-ml1')}, {same(flavours[1])} | {same(flavours[0])}"
    deb(folder, "nvidia-driver-cuda", release, files, depends=depends)
    deb(folder, "cuda-drivers", release, depends=same("nvidia-driver-cuda", flavours[1]))
    deb(folder, "nvidia-open", release, depends=same("nvidia-driver-cuda", flavours[0]))

    suffix = f"-{branch}" if int(branch) < 580 else ""
    files = {
        "/usr/bin/nv-fabricmanager": script(HERE / "fabric_manager.py", VERSION=version),
        "/usr/share/nvidia/nvswitch/fabricmanager.cfg": "LOG_LEVEL=4\n",
        "/lib/systemd/system/nvidia-fabricmanager.service": FABRIC_MANAGER_UNIT,
    }
    scripts = {"postinst": RELOAD, "prerm": "systemctl stop nvidia-fabricmanager || true"}
    for name, content, hooks in (
        ("nvidia-fabricmanager", files, scripts),
        ("libnvidia-nscq", _libraries("libnvidia-nscq", version), None),
    ):
        deb(folder, name + suffix, release, content, hooks, provides=name, conflicts=name, replaces=name)
    for wanted in (branch, version) if int(branch) >= 580 else ():
        pin = f"Package: *nvidia* libcuda* cuda-drivers*\nPin: version {wanted}*\nPin-Priority: 1000\n"
        files, name = {"/etc/apt/preferences.d/nvidia-driver-pin": pin}, "nvidia-driver-pinning"
        deb(folder, f"{name}-{wanted}", f"{wanted}-1", files, architecture="all", provides=name, conflicts=name)


def _toolkit_files(version, nvcc):
    short, major = version.rpartition(".")[0], version.partition(".")[0]
    target = "targets/x86_64-linux"
    versions = {"cuda": {"name": "CUDA SDK", "version": version}, "cuda_nvcc": {"name": "CUDA NVCC", "version": nvcc}}
    flags = "-O1", f'-DRELEASE="{short}"', '-DPROBE="/opt/lab/node/tool linpack.cuda_devices"'
    runtime = compiled(f"libcudart.so.{major}", (HERE / "toolkit.c").read_text(), *flags)
    mathematics = "libcublas.so", f"libcublas.so.{major}", f"libcusolver.so.{int(major) - 1}", "libcurand.so.10"
    return {
        "bin/nvcc": script(HERE / "nvcc.py", VERSION=nvcc),
        "version.json": json.dumps(versions, indent=3),
        f"{target}/include/cuda_runtime.h": "/* stand-in */\n",
        f"{target}/lib/libcudart.so.{major}": runtime,
        **{f"{target}/lib/{name}": Link(f"libcudart.so.{major}") for name in mathematics},
        f"{target}/lib/stubs/libcuda.so": shared_library("libcuda.so.1"),
        f"{target}/lib/libcudart.so": Link(f"libcudart.so.{major}"),
        "include": Link(f"{target}/include"),
        "lib64": Link(f"{target}/lib"),
    }


def _toolkit(folder, version, nvcc):
    major, minor, _ = version.split(".")
    home, name = f"/usr/local/cuda-{major}.{minor}", f"cuda-toolkit-{major}-{minor}"
    files = {f"{home}/{path}": content for path, content in _toolkit_files(version, nvcc).items()}
    files[f"/etc/ld.so.conf.d/gds-{major}-{minor}.conf"] = f"{home}/targets/x86_64-linux/lib\n"
    scripts = {
        # The newest toolkit takes /usr/local/cuda over, unless the alternative was set by hand.
        "postinst": f"update-alternatives --install /usr/local/cuda cuda {home} {major}{minor}\nldconfig",
        "prerm": f"update-alternatives --remove cuda {home}",
    }
    deb(folder, name, f"{version}-1", files, scripts, depends="build-essential")
    deb(folder, f"cuda-{major}-{minor}", f"{version}-1", depends=f"{name}, cuda-drivers")
    deb(folder, "cuda-toolkit", f"{version}-1", depends=name)
    deb(folder, "cuda", f"{version}-1", depends=f"cuda-{major}-{minor}")


def _nccl(folder, version, cuda):
    release = f"{version}-1+cuda{cuda}"
    library = shared_library("libnccl.so.2", lab_collective_library=f"{version} {cuda}")
    files = {f"{LIB}/libnccl.so.{version}": library, f"{LIB}/libnccl.so.2": Link(f"libnccl.so.{version}")}
    deb(folder, "libnccl2", release, files, {"postinst": "ldconfig"})
    parts = zip(("MAJOR", "MINOR", "PATCH"), version.split("."), strict=True)
    header = "".join(f"#define NCCL_{part} {number}\n" for part, number in parts)
    files = {"/usr/include/nccl.h": header, f"{LIB}/libnccl.so": Link("libnccl.so.2")}
    deb(folder, "libnccl-dev", release, files, depends=f"libnccl2 (= {release})")


def _keyring(folder, key):
    keyring = "/usr/share/keyrings/cuda-archive-keyring.gpg"
    files = {
        keyring: key.binary,
        "/etc/apt/sources.list.d/cuda-debian12-x86_64.list": f"deb [signed-by={keyring}] https://{REPOSITORY}/ /\n",
        "/etc/apt/preferences.d/cuda-repository-pin-600": "Package: *\nPin: release l=NVIDIA CUDA\nPin-Priority: 600\n",
    }
    deb(folder, "cuda-keyring", "1.1-1", files, architecture="all")
    write_tree(folder, {"cuda-archive-keyring.gpg": key.binary, "3bf863cc.pub": key.armored})


def _runfile(mirror):
    version = "555.42.02"
    driver = {f"modules/{name}.ko": json.dumps({"version": version} | data) for name, data in _modules(False).items()}
    driver |= {f"root{path}": content for path, content in _libraries("libcuda", version).items()}
    driver["root/usr/bin/nvidia-smi"] = script(HERE / "nvidia_smi.py", VERSION=version, CUDA="12.5")
    driver["root/etc/modprobe.d/nvidia-installer-disable-nouveau.conf"] = BLACKLIST
    toolkit = {f"toolkit/{path}": content for path, content in _toolkit_files("12.5.0", "12.5.40").items()}
    with tempfile.TemporaryDirectory() as folder:
        archive(f"{folder}/payload.tar.gz", driver | toolkit)
        payload = base64.encodebytes(Path(folder, "payload.tar.gz").read_bytes())
    address = f"{HOST}/compute/cuda/12.5.0/local_installers/cuda_12.5.0_{version}_linux.run"
    write_tree(mirror, {address: (HERE / "runfile.sh").read_bytes() + payload})


def _nccl_tests(mirror):
    for release, settings in NCCL_TESTS.items():
        lines = "".join(f"{name} := {value}\n" for name, value in (settings | {"RELEASE": release}).items())
        files = {
            "Makefile": "BUILDDIR ?= build\ndefault all src.build:\n\t$(MAKE) -C src BUILDDIR=$(abspath $(BUILDDIR))\n"
            "clean src.clean:\n\trm -rf $(BUILDDIR)\n",
            "src/Makefile": lines + (HERE / "nccl-tests.mk").read_text(),
            "src/common.cu": SOURCE / "node/collective.c",
        }
        target = mirror / f"github.com/NVIDIA/nccl-tests/archive/refs/tags/v{release}.tar.gz"
        archive(target, {f"nccl-tests-{release}/{path}": content for path, content in files.items()})


def build(mirror, artifacts):
    folder = mirror / REPOSITORY
    for make, versions in ((_driver, DRIVERS.items()), (_toolkit, TOOLKITS.items()), (_nccl, NCCL)):
        for pair in versions:
            make(folder, *pair)
    with signing_key() as key:
        _keyring(folder, key)
        key.publish(folder, "NVIDIA", "NVIDIA CUDA")
    _runfile(mirror)
    _nccl_tests(mirror)
