"""Tools for building stand-in packages, archives and repositories.

Wherever `files` is taken, it maps paths to text, bytes, a Path to copy, or a Link. A file that starts
with "#!" is executable.
"""

import email.utils
import hashlib
import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from .cache import run

PYTHON = "#!/usr/bin/python3 -ISB\nimport sys\n\nsys.path.insert(0, '/opt/lab/node')\n"


class Link(str):
    """A symbolic link to this target."""


def write_tree(root, files):
    for name, content in files.items():
        path = Path(root, name.lstrip("/"))
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content)
            continue
        data = content.read_bytes() if isinstance(content, Path) else content
        data = data.encode() if isinstance(data, str) else data
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644)


def script(source, **constants):
    """A program for nodes, from a Python file that may import labnode. Constants fill its `NAME = None` lines."""
    text = Path(source).read_text()
    for name, value in constants.items():
        assert f"\n{name} = None" in text, f"{source} has no line '{name} = None'"
        text = text.replace(f"\n{name} = None", f"\n{name} = {value!r}", 1)
    return PYTHON + text


def compiled(soname, source, *flags):
    """A shared library from C source."""
    with tempfile.TemporaryDirectory() as folder:
        run("gcc", "-shared", "-fPIC", f"-Wl,-soname,{soname}", *flags, "-xc", "-", "-o", f"{folder}/so", input=source)
        return Path(folder, "so").read_bytes()


def shared_library(soname, **functions):
    """A real shared library whose functions return fixed strings."""
    source = "".join(f"const char *{name}(void) {{ return {json.dumps(text)}; }}\n" for name, text in functions.items())
    return compiled(soname, source, "-nostdlib")


def deb(folder, name, version, files=None, scripts=None, filename=None, **fields):
    """Build a package in `folder`. `scripts` maps postinst and the like to shell code; `fields` go to control."""
    control = {"package": name, "version": version, "architecture": "amd64", "maintainer": "Lab <lab@example.org>"}
    control |= fields | {"description": f"lab stand-in for {name}"}
    meta = {"DEBIAN/control": "".join(f"{key.replace('_', '-').title()}: {text}\n" for key, text in control.items())}
    meta |= {f"DEBIAN/{kind}": f"#!/bin/sh\nset -e\n{code}\n" for kind, code in (scripts or {}).items()}
    target = Path(folder, filename or f"{name}_{version.split(':')[-1]}_{control['architecture']}.deb")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as tree:
        write_tree(tree, (files or {}) | meta)
        Path(tree).chmod(0o755)
        run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z1", "--build", tree, target)
    return target


def dkms(name, version, modules, build=None):
    """The files and maintainer scripts of a DKMS package. `modules` maps names to what their .ko files say."""
    source = f"/usr/src/{name}-{version}"
    files = {f"{source}/{module}.ko": json.dumps({"version": version} | data) for module, data in modules.items()}
    files[f"{source}/dkms.conf"] = f'PACKAGE_NAME="{name}"\nPACKAGE_VERSION="{version}"\nAUTOINSTALL="yes"\n'
    if build:
        files[f"{source}/build"] = build
    postinst = f"""dkms add {name}/{version}
for kernel in $(ls /lib/modules); do
    if [ -e "/lib/modules/$kernel/build" ]; then
        dkms install {name}/{version} -k "$kernel"
    else
        echo "Module build for kernel $kernel was skipped: its headers do not seem to be installed."
    fi
done"""
    return files, {"postinst": postinst, "prerm": f"dkms remove {name}/{version} --all"}


def archive(target, files):
    """Pack a tar archive, compressed as its name says."""
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as tree:
        write_tree(tree, files)
        tops = sorted(path.name for path in Path(tree).iterdir())
        run("tar", "--owner=0", "--group=0", "-C", tree, "-caf", target, *tops)


def index(folder):
    """Make a flat apt repository of the packages in `folder`."""
    stanzas = []
    for path in sorted(Path(folder).rglob("*.deb")):
        data = path.read_bytes()
        stanzas.append(
            f"{run('dpkg-deb', '--field', path).stdout}Filename: ./{path.relative_to(folder)}\n"
            f"Size: {len(data)}\nSHA256: {hashlib.sha256(data).hexdigest()}\n"
        )
    packages = "\n".join(stanzas).encode()
    release = f"Date: {email.utils.formatdate(946684800, usegmt=True)}\nArchitectures: amd64\nSHA256:\n"
    release += f" {hashlib.sha256(packages).hexdigest()} {len(packages)} Packages\n"
    write_tree(folder, {"Packages": packages, "Release": release})


class Key:
    """A throw-away signing key: `binary` and `armored` are its public part."""

    def __init__(self, home):
        self._gpg = ["gpg", "--homedir", home, "--batch", "--quiet"]
        run(*self._gpg, "--passphrase", "", "--quick-generate-key", "Lab <lab@example.org>", "rsa2048", "sign", "never")
        run(*self._gpg, "--output", f"{home}/public", "--export")
        self.binary = Path(home, "public").read_bytes()
        self.armored = run(*self._gpg, "--armor", "--export").stdout

    def publish(self, folder, origin, label=None):
        """Index and sign a flat apt repository."""
        index(folder)
        release = Path(folder, "Release")
        release.write_text(f"Origin: {origin}\nLabel: {label or origin}\n{release.read_text()}")
        run(*self._gpg, "--clearsign", "--output", Path(folder, "InRelease"), release)

    def publish_suite(self, folder, suite, origin):
        """Index and sign `folder` as a repository with one suite, whose component is main."""
        index(folder)
        packages, name = Path(folder, "Packages").read_bytes(), "main/binary-amd64/Packages"
        release = Path(folder, "Release").read_text().replace(" Packages\n", f" {name}\n")
        place = Path(folder, "dists", suite)
        head = f"Origin: {origin}\nSuite: {suite}\nCodename: {suite}\nComponents: main\n"
        write_tree(place, {name: packages, "Release": head + release})
        run(*self._gpg, "--clearsign", "--output", place / "InRelease", place / "Release")


@contextmanager
def signing_key():
    home = tempfile.mkdtemp()
    try:
        yield Key(home)
    finally:
        run("gpgconf", "--homedir", home, "--kill", "all")
        shutil.rmtree(home, ignore_errors=True)
