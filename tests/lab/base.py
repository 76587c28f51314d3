"""The plain Debian system under every node, bootstrapped from this machine's own apt sources."""

import subprocess
import tempfile

from . import engine
from .cache import LabError, digest, lock, run, say, timed

SUITE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

SERVER = """
    systemd systemd-sysv dbus udev openssh-server sudo python3 python3-apt iproute2 kmod pciutils procps
    grub2-common build-essential gnupg ca-certificates curl netbase ucf
"""
# Unpacked once here instead of once on every node. The packages that need them are left for the roles.
HEAVY_DEPENDENCIES = """
    libopenmpi3 gfortran-12 libhwloc-dev libevent-dev libpmix-dev libibverbs-dev zlib1g-dev libjs-jquery-ui
    libibmad5 libibnetdisc5
"""
SIMULATOR = "ibsim-utils libumad2sim0"
PACKAGES = f"{SERVER} {HEAVY_DEPENDENCIES} {SIMULATOR}".split()

DPKG_OPTIONS = [
    "force-unsafe-io",
    *(f"path-exclude=/usr/share/{folder}/*" for folder in ("doc", "man", "info", "locale")),
    "path-exclude=/usr/lib/gcc/*/*/lib?san.a",
    "path-exclude=/usr/lib/gcc/*/*/lto1",
    "path-exclude=/usr/bin/*lto-dump*",
]


def sources():
    """This machine's Debian 12 sources; on another system, none, which means mmdebstrap's defaults."""
    targets = run("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE)", "Origin: Debian").stdout
    found = sorted({line for line in targets.splitlines() if line.split()[1].startswith(SUITE)})
    return [f"deb [signed-by={KEYRING}] {line} main" for line in found]


def has_image(tag):
    return engine.docker("image", "inspect", tag, check=False).returncode == 0


def image():
    tag = f"accelops-lab-{engine.OWNER}:base-{digest(PACKAGES, DPKG_OPTIONS)}"
    with lock("base"):
        if not has_image(tag):
            say("bootstrapping Debian for the nodes, once")
            with timed("built the base image"):
                _bootstrap(tag)
    return tag


def _bootstrap(tag):
    command = [
        "mmdebstrap",
        "--variant=apt",
        f"--include={','.join(PACKAGES)}",
        *(f"--dpkgopt={option}" for option in DPKG_OPTIONS),
        *(SUITE, "-", *sources()),
    ]
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log) as tar:
            engine.docker("import", f"--change=LABEL {engine.LABEL}", "-", tag, stdin=tar.stdout)
        if tar.returncode:
            engine.docker("image", "rm", tag)
            log.seek(0)
            raise LabError(f"mmdebstrap failed:\n{log.read()[-3000:]}")
