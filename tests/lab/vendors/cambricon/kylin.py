"""Run on a node that has Debian's dnf, rpm and createrepo-c, this makes it present itself as Kylin V10.

The node gets a repository of system packages, and a `python3` that is too old for modules. Cambricon's rpms are left
in /root/cambricon.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import urlopen, urlretrieve

sys.path.insert(0, "/opt/lab/node")
from labnode.state import Node, write

SYSTEM, VENDOR = Path("/srv/kylin"), Path("/root/cambricon")
RELEASE = 'NAME="Kylin Linux Advanced Server"\nID="kylin"\nVERSION_ID="V10"'
# The lab's own tools, and dnf, are scripts that name this interpreter.
OLD_PYTHON = """#!/bin/sh
case "${1:-}" in
-V | --version) echo "Python 3.7.9" ;;
"" | *AnsiballZ*) echo "SyntaxError: invalid syntax" >&2; exit 1 ;;
*) exec /usr/bin/python3.11 "$@" ;;
esac"""


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def rpm(folder, name, version, tree=None, release="1.ky10", **fields):
    lines = [f"Name: {name}", f"Version: {version}", f"Release: {release}", "Summary: lab stand-in", "License: none"]
    lines += [
        "AutoReqProv: no",
        *(f"{key.title()}: {fields[key]}" for key in ("requires", "provides") if key in fields),
    ]
    lines += ["%description", "A stand-in.", "%install", f"cp -a {tree}/. %{{buildroot}}" if tree else ""]
    lines += [f"%{key}\n{fields[key]}" for key in ("post", "preun") if key in fields]
    files = [path for path in Path(tree).rglob("*") if path.is_symlink() or path.is_file()] if tree else []
    lines += ["%files", *(f"/{path.relative_to(tree)}" for path in files)]
    macros = {"_rpmdir": folder, "_rpmfilename": "%%{NVRA}.rpm", "__os_install_post": "%{nil}"}
    macros |= {"_build_id_links": "none", "_topdir": scratch / "build"}
    write(scratch, {"stand-in.spec": "\n".join(lines)})
    defines = [f"--define={key} {value}" for key, value in macros.items()]
    run("rpmbuild", "--quiet", "-bb", *defines, scratch / "stand-in.spec")


def repository(name, path):
    return f"[{name}]\nname={name}\nbaseurl=file://{path}\ngpgcheck=0"


def system(node):
    write("/etc", {"rpm/macros": "%_dbpath /var/lib/rpm", "dnf/vars/releasever": "10"})
    rpm(scratch / "base", "kylin-release", "10", provides="/bin/sh, gcc, make")
    for name in ("gcc", "make", "libgomp"):
        rpm(scratch / "base", name, "7.3.0")
    run("rpm", "--force-debian", "--install", *(scratch / "base").iterdir())
    run("apt-get", "-qq", "download", "dkms", f"linux-headers-{node.kernel}", cwd=scratch)
    for name, stem in (("dkms", "dkms"), ("kernel-devel", "linux-headers")):
        run("dpkg-deb", "--extract", next(scratch.glob(f"{stem}*.deb")), scratch / name)
    rpm(SYSTEM, "dkms", "2.6.1", scratch / "dkms")
    version, _, release = node.kernel.partition("-")
    # The lab's kernel has a dash too many for an rpm's release.
    provides = f"kernel-devel-{node.kernel}"
    rpm(SYSTEM, "kernel-devel", version, scratch / "kernel-devel", release.replace("-", "."), provides=provides)
    run("createrepo_c", "--quiet", SYSTEM)
    write("/etc/yum.repos.d", {"kylin.repo": repository("kylin", SYSTEM)})


def vendor(node):
    address, toolkit = f"http://{node.lab['services']}/kylin", scratch / "cntoolkit"
    recipes = json.load(urlopen(f"{address}/recipes.json"))
    version = recipes["cntoolkit-cloud"]["version"]
    home = f"var/cntoolkit-{version}"
    for name, recipe in recipes.items():
        (scratch / name).mkdir()
        run("tar", "-C", scratch / name, "-xf", urlretrieve(f"{address}/{name}.tar", scratch / "files.tar")[0])
        rpm(toolkit / home if name == "cntoolkit-cloud" else VENDOR, name, tree=scratch / name, **recipe)
    run("createrepo_c", "--quiet", toolkit / home)
    write(toolkit, {"etc/yum.repos.d/cntoolkit.repo": repository("cntoolkit", f"/{home}")})
    rpm(VENDOR, "cntoolkit", version, toolkit)


with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    system(Node())
    vendor(Node())
for path in ("/etc/os-release", "/usr/bin/python3"):
    Path(path).unlink()
write("/", {"etc/os-release": RELEASE, "usr/bin/python3": OLD_PYTHON})
Path("/usr/bin/python3").chmod(0o755)
