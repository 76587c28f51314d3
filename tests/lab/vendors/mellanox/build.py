"""DOCA-OFED's repository, and an HPC-X archive that holds Debian's real Open MPI."""

import tempfile
from pathlib import Path

from ... import debian
from ...cache import run
from ...packaging import Link, deb, dkms, signing_key, write_tree

HERE = Path(__file__).parent
DOCA, OFED = "2.9.3", "24.10-3.2.5"
HPCX = "hpcx-v2.17.1-gcc-mlnx_ofed-ubuntu22.04-cuda12-x86_64"

OPENIBD_UNIT = """[Unit]
Description=openibd - configure Mellanox devices
Before=network.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/etc/init.d/openibd start
ExecStop=/etc/init.d/openibd stop

[Install]
WantedBy=multi-user.target
"""
OPENIBD = """#!/bin/sh
case $1 in
start) modprobe -a mlx5_core mlx5_ib ib_umad ib_ipoib rdma_cm rdma_ucm ;;
stop) modprobe -r rdma_ucm rdma_cm ib_cm ib_ipoib ib_umad mlx5_ib ib_uverbs ib_core mlx5_core ;;
restart) "$0" stop && "$0" start ;;
status) grep -q '^mlx5_ib ' /proc/modules && echo "  HCA driver loaded" ;;
*) echo "Usage: openibd {start|stop|restart|status}" >&2; exit 1 ;;
esac
"""
MPICC = """#!/bin/sh
home=$(dirname "$(dirname "$(readlink -f "$0")")")
exec gcc -I"$home/include" "$@" -L"$home/lib" -Wl,-rpath,"$home/lib" -lmpi
"""


def _doca(mirror):
    top = mirror / "linux.mellanox.com/public/repo/doca"
    folder = top / DOCA / "debian12/x86_64"
    modules = {name: data | {"version": OFED} for name, data in debian.MODULES.items() if name != "nouveau"}
    files, scripts = dkms("mlnx-ofed-kernel", OFED, modules)
    files["/usr/src/ofa_kernel/default/Module.symvers"] = "ib_register_peer_memory_client\n"
    deb(folder, "mlnx-ofed-kernel-dkms", OFED, files, scripts, depends="dkms")
    files = {
        "/etc/init.d/openibd": OPENIBD,
        "/lib/systemd/system/openibd.service": OPENIBD_UNIT,
        "/etc/infiniband/openib.conf": "ONBOOT=yes\n",
    }
    scripts = {"postinst": "SYSTEMCTL_SKIP_SYSV=1 systemctl enable openibd.service"}
    deb(folder, "mlnx-ofed-kernel-utils", OFED, files, scripts)
    deb(folder, "ofed-scripts", OFED, {"/usr/bin/ofed_info": f"#!/bin/sh\necho 'OFED-internal-{OFED}:'\n"})
    depends = "mlnx-ofed-kernel-dkms, mlnx-ofed-kernel-utils, ofed-scripts"
    depends += ", rdma-core, ibverbs-providers, ibverbs-utils, infiniband-diags, perftest"
    deb(folder, "doca-ofed", f"{DOCA}-0.2.2", depends=depends)
    with signing_key() as key:
        key.publish(folder, "NVIDIA", "DOCA")
        for place in (top, folder):
            write_tree(place, {"GPG-KEY-Mellanox.pub": key.armored})


def _hpcx(mirror):
    target = mirror / f"content.mellanox.com/hpc/hpc-x/v2.17.1rc2/{HPCX}.tbz"
    target.parent.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as work:
        for package in debian.download(work, ["openmpi-bin", "openmpi-common", "libopenmpi3", "libopenmpi-dev"]):
            run("dpkg-deb", "--extract", package, f"{work}/debs")
        ompi = Path(work, HPCX, "ompi")
        ompi.parent.mkdir()
        Path(work, "debs/usr").rename(ompi)
        run("rm", "-rf", *(ompi / part for part in ("include", "share/doc", "share/man")), *ompi.glob("lib/*/fortran"))
        libraries = "x86_64-linux-gnu"
        files = {
            "bin/mpirun": Link("orterun"),
            "bin/mpiexec": Link("orterun"),
            "bin/mpicc": MPICC,
            "include": Link(f"lib/{libraries}/openmpi/include"),
            "lib/libmpi.so": Link(f"{libraries}/libmpi.so.40"),
            "lib/libmpi.so.40": Link(f"{libraries}/libmpi.so.40"),
            "../hpcx-init.sh": HERE / "hpcx-init.sh",
            "../VERSION": "HPC-X v2.17.1\n",
        }
        write_tree(ompi, files)
        for link in [path for path in ompi.rglob("*") if path.is_symlink()]:
            if link.readlink().is_absolute() or not link.exists():
                link.unlink()
        run("tar", "--owner=0", "--group=0", "-C", work, "-cjf", target, HPCX)


def build(mirror, artifacts):
    _doca(mirror)
    _hpcx(mirror)
