"""Cambricon's driver and Neuware in the lab's artifacts, and Paddle's indexes and source on its mirror.

The mirror also has a newer driver under sdk.cambricon.com, and under kylin/ what kylin.py makes rpms from.
"""

import json
import tempfile
from pathlib import Path

from ...cache import run
from ...packaging import archive, deb, dkms, index, script, write_tree
from . import wheels
from .wheels import HERE, NEUWARE

DEBIAN_PACKAGES = ["python3-packaging", "git", "cmake", "python3.11-dev"]
DRIVER = "5.10.22"
PARAMETERS = {"virtcon_en": 0, "sriov_en": 0, "inline_ecc_en": 0}
PREINST = """rm -f /var/lib/dpkg/lock /usr/bin/cnmon
line='APT::Sandbox::User "root";'
grep -qsF "$line" /etc/apt/apt.conf.d/99update-notifier || echo "$line" >>/etc/apt/apt.conf.d/99update-notifier"""
# An old module stays loaded. With none at all, `set -e` ends the script before its own message.
LOAD = "modprobe cambricon-drv || true\nlsmod | grep cambricon"
REMOVE = """rm -f /usr/bin/cnmon /usr/bin/cambricon-bug-report.sh /etc/modprobe.d/cambricon-drv.conf
rm -f /usr/lib/systemd/system-sleep/cambricon_mlu_sleep.sh"""


def _driver(name, version, module_version):
    main = {"pci": ["cabc:"], "driver": "cambricon-pci-drv", "device_node": "/dev/cambricon_dev0"}
    modules = {
        "cambricon-drv": main | {"version": module_version, "parameters": PARAMETERS},
        "cambricon-peermem": {"depends": ["cambricon_drv"]},
        "cambricon-gdrdrv": {"depends": ["cambricon_drv"]},
    }
    files, scripts = dkms(name, version, modules)
    source = f"/usr/src/{name}-{version}"
    files |= {f"{source}/{helper}": "#!/bin/sh\n" for helper in ("load_auto", "unload_auto")}
    files[f"{source}/cnmon"] = script(HERE / "cnmon.py", VERSION=module_version)
    files[f"{source}/dkms/cambricon-drv.conf"] = "options cambricon-drv virtcon_en=1\n"
    opening = f"name={name} version={version}\n{(HERE / 'postinst.sh').read_text()}"
    return files, {"postinst": f"{opening}{scripts['postinst']}\n{LOAD}", "prerm": f"{REMOVE}\n{scripts['prerm']}"}


def _driver_deb(folder, name, version, module_version):
    files, scripts = _driver(name, version, module_version)
    deb(folder, f"{name}-dkms", version, files, scripts | {"preinst": PREINST}, depends="dkms (>= 1.95)")


def _part(part):
    benchmark = {"/usr/local/neuware/bin/allreduce": script(HERE / "allreduce.py")} if part == "cncl" else {}
    return wheels.library(part) | benchmark


def _neuware(folder):
    def package(place, name, part, files, **fields):
        filename = f"{name}_{NEUWARE[part]}-1.ubuntu22.04_amd64.deb"
        deb(place, name, f"{NEUWARE[part]}-1.ubuntu22.04", files, filename=filename, **fields)

    home = f"/var/cntoolkit-{NEUWARE['cntoolkit']}"
    with tempfile.TemporaryDirectory() as repository:
        package(repository, "cnrt", "cntoolkit", _part("cntoolkit"))
        package(repository, "cntoolkit-cloud", "cntoolkit", {}, depends="cnrt")
        index(repository)
        files = {f"{home}/{path.name}": path for path in Path(repository).iterdir()}
        files[f"/etc/apt/sources.list.d/{Path(home).name}.list"] = f"deb [trusted=yes] file://{home} ./\n"
        package(folder, "cntoolkit", "cntoolkit", files)
    for part in list(NEUWARE)[1:]:
        package(folder, part, part, _part(part), depends="cnrt")


def _kylin(folder):
    """Each rpm's files, and the fields of its spec. The machine needs no rpm tools, since a node packs them."""
    files, scripts = _driver("cambricon-mlu-driver-kylinV10", DRIVER, DRIVER)
    driver = {"requires": "dkms >= 1.95, gcc, make, kernel-devel", "post": scripts["postinst"]}
    recipes = {"cambricon-mlu-driver-kylinV10": (DRIVER, files, driver | {"preun": scripts["prerm"]})}
    recipes["cntoolkit-cloud"] = (NEUWARE["cntoolkit"], _part("cntoolkit"), {})
    recipes |= {part: (NEUWARE[part], _part(part), {"requires": "cntoolkit-cloud"}) for part in list(NEUWARE)[1:]}
    for name, (_, files, _) in recipes.items():
        archive(folder / f"{name}.tar", files)
    listing = {name: {"version": version, **fields} for name, (version, _, fields) in recipes.items()}
    write_tree(folder, {"recipes.json": json.dumps(listing)})


def _source(target):
    """A bare git repository that a plain web server can serve."""
    with tempfile.TemporaryDirectory() as tree:
        write_tree(tree, {"backends/mlu/tools/compile.sh": HERE / "compile.sh"})
        wheels.wheel(Path(tree, "backends/mlu/prebuilt"), wheels.plugin("0.0.0"))
        git = ("git", "-C", tree, "-c", "user.name=Lab", "-c", "user.email=lab@example.org")
        run(*git, "init", "--initial-branch=release/3.0.0")
        run(*git, "add", "--force", ".")
        run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Stand-in")
        run("git", "clone", "--bare", "--no-local", tree, target)
    run("git", "-C", target, "update-server-info")


def build(mirror, artifacts):
    _driver_deb(artifacts / "cambricon/driver", "cambricon-mlu-driver-ubuntu20.04", DRIVER, DRIVER)
    _driver_deb(mirror / "sdk.cambricon.com", "cambricon-mlu-driver", "6.2.29", "6.5.52")
    _neuware(artifacts / "cambricon/neuware")
    _kylin(mirror / "kylin")
    stable, versions = mirror / "www.paddlepaddle.org.cn/packages/stable", ("3.0.0", "3.3.0")
    wheels.publish(stable / "cpu/paddlepaddle", *map(wheels.core, versions))
    wheels.publish(stable / "cpu/setuptools", wheels.setuptools())
    wheels.publish(stable / "mlu/paddle-custom-mlu", *map(wheels.plugin, versions))
    _source(mirror / "github.com/PaddlePaddle/PaddleCustomDevice")
