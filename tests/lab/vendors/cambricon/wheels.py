"""Paddle's packages, as wheels and as loose files, and the Neuware libraries that its plug-in links against."""

import tempfile
import zipfile
from pathlib import Path

from ...packaging import compiled, shared_library, write_tree

HERE = Path(__file__).parent
LIBRARIES = {"cntoolkit": "cnrt", "cnnl": "cnnl", "cnnlextra": "cnnl_extra", "cncl": "cncl", "mluops": "mluops"}
NEUWARE = {"cntoolkit": "3.10.1", "cnnl": "1.25.1", "cnnlextra": "1.8.1", "cncl": "1.16.0", "mluops": "1.1.1"}
LIB64 = "/usr/local/neuware/lib64"


def library(part):
    name = f"lib{LIBRARIES[part]}.so"
    return {f"{LIB64}/{name}": shared_library(name, **{f"{LIBRARIES[part]}_version": NEUWARE[part]})}


def _metadata(name, version):
    return {
        f"{name}-{version}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{name}-{version}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }


def core(version):
    return {"paddle/__init__.py": (HERE / "paddle.py").read_text()} | _metadata("paddlepaddle", version)


def plugin(version):
    with tempfile.TemporaryDirectory() as folder:
        for part in LIBRARIES:
            write_tree(folder, library(part))
        links = [f"-L{folder}{LIB64}", "-Wl,--no-as-needed", *(f"-l{name}" for name in LIBRARIES.values())]
        binary = compiled("libpaddle-custom-mlu.so", "int InitPlugin;", "-nostdlib", *links)
    built = {"version": version, "commit": "0" * 40} | {k.replace("lextra", "l_extra"): v for k, v in NEUWARE.items()}
    text = "\n".join(f"{name}: {value}" for name, value in built.items())
    return {
        "paddle_custom_device/__init__.py": "from . import mlu\n",
        "paddle_custom_device/mlu.py": f"def version():\n    print({text!r})\n",
        "paddle_custom_device/libpaddle-custom-mlu.so": binary,
    } | _metadata("paddle_custom_mlu", version)


def setuptools():
    return {"setuptools/__init__.py": ""} | _metadata("setuptools", "75.0.0")


def wheel(folder, files):
    stem = next(name for name in files if name.endswith("/WHEEL")).removesuffix(".dist-info/WHEEL")
    record = f"{stem}.dist-info/RECORD"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as bundle:
        for name, content in (files | {record: "".join(f"{name},,\n" for name in [*files, record])}).items():
            bundle.writestr(name, content)


def publish(folder, *wheels):
    """One project's page in a package index."""
    for files in wheels:
        wheel(folder, files)
    links = "".join(f'<a href="{path.name}">{path.name}</a>\n' for path in sorted(folder.glob("*.whl")))
    (folder / "index.html").write_text(f"<!DOCTYPE html>\n<html><body>\n{links}</body></html>\n")
