"""Moore Threads' SDK folders, laid out as they are downloaded, and its container toolkit.

rc3.1.0 (for S4000) and 5.2.0 (for S5000) lie in the lab's artifacts. 4.0.0 lies in `spare`, for tests of upgrades.
"""

import io
import json
import re
import tempfile
import zipfile
from collections import namedtuple
from pathlib import Path

from ...cache import SOURCE, run
from ...packaging import Link, archive, deb, dkms, script, shared_library, write_tree

HERE = Path(__file__).parent
LIB = "/usr/lib/x86_64-linux-gnu/musa"
DEBIAN_PACKAGES = ["libgbm1", "libglapi-mesa"]

Sdk = namedtuple("Sdk", "release driver package reported gmi mudnn mccl triton archs")
SDKS = [
    Sdk("rc3.1.0", "2.7.0-rc3-0822", "{}_Ubuntu", "2.7.0", "1.14.0", "_rc2.7.0", "_rc1.7.0", "1.0.0", "21;22"),
    Sdk(
        "rc4.0.0", "3.0.0-rc4.0.0-server", "{}", "3.0.0-rc4.0.0-server", "2.0.0", "_rc2.8.0", "_rc1.8.0", "1.1.0", "22"
    ),
    Sdk("5.2.0", "5.2.0-server", "{}", "5.2.0-server", "2.3.2", ".3.4.0.PH1", ".2.4.0.PH1", None, "22;31"),
]
OLD_KERNELS_ONLY = """#!/bin/sh
case "$1" in 5.4.* | 5.15.0-105-*) ;; *) echo "error: implicit declaration of function" >&2 && exit 2 ;; esac
"""
# The DKMS hook loads a module that drives nothing, and removing the package clears the user's settings.
DRIVER_POSTINST = """
[ -e /etc/modprobe.d/mtgpu.conf ] || echo 'options mtgpu display=dummy' >/etc/modprobe.d/mtgpu.conf
[ -e /sys/module/mtgpu ] || modprobe mtgpu disable_driver=1 || true"""
DRIVER_POSTRM = "rm -f /etc/modprobe.d/mtgpu.conf"
DRIVER_PRERM = """if [ -e /sys/module/mt_peermem ]; then echo 'Module mtgpu is in use by: mt_peermem' >&2; exit 1; fi
"""


def _number(text):
    return re.search(r"[0-9]+\.[0-9]+\.[0-9]+", text)[0]


def _driver(folder, sdk):
    version = _number(sdk.release)
    parameters = {"disable_driver": 0, "display": "dummy", "enable_mtlink": 0}
    if version >= "5":
        parameters |= {"mtlink_timer_expires": 25000, "tp_pci_ob_enable": 0, "tp_pci_vender_id": 0}
    ids = ["1ed5:03"] + (["1ed5:04"] if "31" in sdk.archs else [])
    module = {"pci": ids, "device_node": "/dev/mtgpu.0", "parameters": parameters, "sdk": version}
    files, scripts = dkms("mtgpu", sdk.reported, {"mtgpu": module}, OLD_KERNELS_ONLY if version < "4" else None)
    files |= {
        "/usr/bin/mthreads-gmi": script(HERE / "gmi.py", VERSION=sdk.gmi, DRIVER=sdk.reported),
        f"{LIB}/libMTOCL.so": shared_library("libMTOCL.so", lab_driver_version=sdk.reported),
        "/etc/OpenCL/vendors/MT.icd": "libMTOCL.so\n",
    }
    scripts = {
        "postinst": scripts["postinst"] + DRIVER_POSTINST,
        "prerm": DRIVER_PRERM + scripts["prerm"],
        "postrm": DRIVER_POSTRM,
    }
    name = f"MT_Linux_Driver_{_number(sdk.driver)}/musa_{sdk.package.format(sdk.driver)}_amd64.deb"
    deb(folder, "musa", sdk.driver, files, scripts, filename=name)


def _component(name, version, archs=None):
    said = {"version": version} | ({"build archs": archs} if archs else {})
    return {f"share/versions/{name}.json": json.dumps(said)}


def _pack(target, top, own, payload):
    files = own | {f"payload/{path}": content for path, content in payload.items()}
    archive(target, {f"{top}/{path}": content for path, content in files.items()})


def _toolkit(folder, sdk):
    version = _number(sdk.release)
    tools = ["musaInfo", "musa_version_query"] + (["driver_version_query"] if version < "5" else [])
    payload = {f"bin/{tool}": script(HERE / "toolkit_tools.py", SDK=version) for tool in tools}
    payload["lib/libmusart.so"] = shared_library("libmusart.so", lab_runtime_library=version)
    payload["version.json"] = json.dumps({"musa_toolkits": {"version": version}})
    for name in ("musa_toolkits", "mcc", "musa_runtime"):
        payload |= _component(name, version)
    payload |= _component("mublas", "1.6.0", sdk.archs.replace(";", ",")) | _component("mufft", "1.6.0", sdk.archs)
    own = {"install.sh": HERE / "install_toolkit.sh", "version": version}
    target = folder / f"MUSA_Toolkits_{sdk.release}/musa_toolkits_{sdk.release}.tar.gz"
    _pack(target, "musa_toolkits_install", own, payload)


def _library(name, content):
    return {f"lib/lib{name}.so.2": content, f"lib/lib{name}.so": Link(f"lib{name}.so.2")}


def _mudnn(folder, sdk):
    version = _number(sdk.mudnn)
    payload = _library("mudnn", shared_library("libmudnn.so.2", lab_version=version)) | _component("mudnn", version)
    own = {"install_mudnn.sh": HERE / "install_library.sh", "flag": "-i"}
    _pack(folder / f"muDNN_{version}/mudnn{sdk.mudnn}.tar.gz", "mudnn", own, payload)


def _collective_tests():
    symbols = re.findall(r"\b(ompi_\w+)\[|int (MPI_\w+)\(", (HERE / "mpi.h").read_text())
    stubs = {
        "libmpi.so": shared_library("libmpi.so.40", **{data or function: "" for data, function in symbols}),
        "libmccl.so": shared_library("libmccl.so.2", lab_collective_library=""),
        "libmusart.so": shared_library("libmusart.so", lab_runtime_library=""),
    }
    programs = {}
    with tempfile.TemporaryDirectory() as folder:
        write_tree(folder, stubs)
        for operation in ("all_reduce", "all_gather"):
            names = {"VENDOR": "moore_threads", "RELEASE": "2.13.0", "EXTRA_FLAGS": "", "TARGETS": ""}
            defines = [f'-D{name}="{value}"' for name, value in (names | {"OPERATION": operation}).items()]
            output = Path(folder, f"{operation}_perf")
            link = [f"-L{folder}", "-lmpi", "-lmccl", "-lmusart"]
            run(
                "gcc",
                "-fPIC",
                "-DMPI_SUPPORT",
                f"-I{HERE}",
                *defines,
                SOURCE / "node/collective.c",
                *link,
                "-o",
                output,
            )
            programs[f"mccl_test/{output.name}"] = output.read_bytes()
    return programs


def _mccl(folder, sdk, tests):
    version, arch = _number(sdk.mccl), "31" if "PH1" in sdk.mccl else "22"
    payload = _library("mccl", shared_library("libmccl.so.2", lab_collective_library=f"{version} {arch}"))
    payload |= _component("mccl", "2.11.4", arch) | tests  # The same number in every release.
    own = {"install.sh": HERE / "install_library.sh", "flag": "-i" if version < "2" else ""}
    _pack(folder / f"MCCL_{version}/mccl{sdk.mccl}.tar.gz", "mccl", own, payload)


def _zip(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as bundle:
        for name, text in files.items():
            bundle.writestr(name, text)
    return data.getvalue()


def _triton(folder, sdk):
    """What the real archive holds is not published."""
    info = "triton-2.1.0.dist-info"
    wheel = {
        "triton/__init__.py": f'__version__ = "2.1.0+musa{sdk.triton}"\n',
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: triton\nVersion: 2.1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    target = folder / f"muTriton_rc{sdk.triton}/triton_rc{sdk.triton}.tar.gz"
    archive(target, {"triton/triton-2.1.0-py3-none-any.whl": _zip(wheel)})


def _smartio(folder):
    files, scripts = dkms("mt-peermem", "1.2", {"mt_peermem": {"depends": ["mtgpu", "ib_core"]}})
    deb(folder / "SmartIO_1.2", "mt-peermem", "1.2", files, scripts, depends="musa")


def _container_toolkit(folder):
    mtml = {"/usr/lib/libmtml.so": shared_library("libmtml.so", lab_version="2.0.0")}
    deb(folder, "mtml", "2.0.0-linux", mtml, filename="mtml_2.0.0-linux-R_amd64.deb")
    deb(folder, "sgpu-dkms", "1.2.1", *dkms("sgpu", "1.2.1", {"sgpu_km": {}}), depends="dkms, mtml")
    files = {
        "/usr/bin/musa/docker": script(HERE / "docker_setup.py"),
        "/usr/bin/musa/mthreads-container-runtime": '#!/bin/sh\nexec runc "$@"\n',
    }
    deb(folder, "mt-container-toolkit", "2.0.0-1", files, depends="mtml, sgpu-dkms")


def debian_stand_ins(folder):
    """The real clinfo would need a real OpenCL driver, and the real lightdm an X server."""
    deb(folder, "clinfo", "3.0.23.01.25-1", {"/usr/bin/clinfo": script(HERE / "clinfo.py")})
    unit = "[Service]\nExecStart=/bin/sleep infinity\n"
    asks = "grep -qs lightdm /etc/X11/default-display-manager || echo /usr/sbin/gdm3 >/etc/X11/default-display-manager"
    files = {"/lib/systemd/system/lightdm.service": unit, "/etc/X11/lightdm": ""}
    deb(folder, "lightdm", "1.26.0-8", files, {"postinst": asks})


def build(mirror, artifacts):
    tests, spare = _collective_tests(), artifacts.with_name("spare")
    for sdk in SDKS:
        folder = (spare if sdk.release == "rc4.0.0" else artifacts) / f"MUSA SDK {sdk.release}"
        write_tree(folder, {f"MUSA SDK {sdk.release} 发布说明.pdf": "stand-in\n"})
        for make in (_driver, _toolkit, _mudnn):
            make(folder, sdk)
        _mccl(folder, sdk, tests)
        if sdk.triton:
            _triton(folder, sdk)
            _smartio(folder)
    _container_toolkit(artifacts / "mt-container-toolkit-2.0.0")
    write_tree(artifacts, {"video_firmware.zip": _zip({"video_firmware/mthreads/mtvpu.bin": "stand-in\n"})})
