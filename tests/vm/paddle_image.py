"""Writes stand-ins for Paddle's image into a folder: this machine's Python and shell, and the lab's Paddle.

paddle.tar is a whole image, as `docker save` writes it. registry.tar holds what a registry serves for one that lacks
libmluops.
"""

import gzip
import hashlib
import io
import json
import re
import shutil
import sys
import tarfile
from pathlib import Path

from tests.lab.cache import run
from tests.lab.vendors.cambricon import wheels

NAME = "paddle-mlu:stand-in"
PYTHON = "/usr/bin/python3"
PROGRAMS = ("bash", "sh", "timeout", "sleep", "ls", "env")
MODULES = (
    "import ctypes, encodings.ascii, glob, os, sys, types\n"
    "for module in list(sys.modules.values()):\n"
    "    print(getattr(module, '__file__', ''), getattr(module, '__cached__', ''))"
)
TYPE = "application/vnd.docker"


def _tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as bundle:
        for name, content in files.items():
            data = content.read_bytes() if isinstance(content, Path) else content
            data = data.encode() if isinstance(data, str) else data
            member = tarfile.TarInfo(name.lstrip("/"))
            member.size, member.mode = len(data), 0o755
            member.mtime = int(content.stat().st_mtime) if isinstance(content, Path) else 0  # keeps bytecode valid
            bundle.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _base():
    files = {f"/bin/{name}": Path(shutil.which(name)) for name in PROGRAMS} | {"/usr/bin/python": Path(PYTHON)}
    files |= {path: Path(path) for path in run(PYTHON, "-ISc", MODULES).stdout.split() if Path(path).is_file()}
    binaries = [path for path in files.values() if path.suffix not in (".py", ".pyc")]
    files |= {path: Path(path) for path in re.findall(r"(/\S+) \(0x", run("ldd", *binaries).stdout)}
    paddle = wheels.core("3.0.0") | wheels.plugin("3.0.0")
    files |= {f"/usr/lib/python3/dist-packages/{name}": content for name, content in paddle.items()}
    for part in wheels.LIBRARIES.keys() - {"mluops"}:
        files |= wheels.library(part)
    return _tar(files)


def _config(layers):
    variables = ["PATH=/usr/bin:/bin", f"LD_LIBRARY_PATH={wheels.LIB64}"]
    root = {"type": "layers", "diff_ids": [_digest(layer) for layer in layers]}
    return json.dumps({"architecture": "amd64", "os": "linux", "config": {"Env": variables}, "rootfs": root}).encode()


def _served(layer):
    def described(kind, data):
        return {"mediaType": f"{TYPE}.{kind}", "size": len(data), "digest": _digest(data)}

    config, packed = _config([layer]), gzip.compress(layer, 1)
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{TYPE}.distribution.manifest.v2+json",
        "config": described("container.image.v1+json", config),
        "layers": [described("image.rootfs.diff.tar.gzip", packed)],
    }
    text = json.dumps(manifest).encode()
    files = {f"v2/paddle-mlu/manifests/{name}": text for name in ("no-mluops", _digest(text))}
    return files | {f"v2/paddle-mlu/blobs/{_digest(data)}": data for data in (config, packed)}


def main(folder):
    layers = {"base/layer.tar": _base(), "mluops/layer.tar": _tar(wheels.library("mluops"))}
    manifest = [{"Config": "config.json", "RepoTags": [NAME], "Layers": list(layers)}]
    saved = layers | {"config.json": _config(layers.values()), "manifest.json": json.dumps(manifest)}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "paddle.tar").write_bytes(_tar(saved))
    (folder / "registry.tar").write_bytes(_tar(_served(layers["base/layer.tar"])))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
