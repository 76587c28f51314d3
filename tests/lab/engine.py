"""The Docker engine: the one that answers, or else a private one for this clone."""

import functools
import os
import subprocess
import time
from pathlib import Path

from .cache import HOME, LabError, digest, lock, run, say

# Labels all that this clone's labs create, so that cleaning touches nothing else.
OWNER = digest(str(HOME))[:8]
LABEL = f"accelops.lab={OWNER}"

# Outside the clone: a socket's path is limited to about 100 bytes, and linters must not walk into image layers.
PRIVATE = Path(f"/var/tmp/accelops-lab-{OWNER}")
PRIVATE_ENV = {"DOCKER_HOST": f"unix://{PRIVATE}/docker.sock"}
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


def _answers(env):
    return run("docker", "version", env=os.environ | env, check=False).returncode == 0


def running():
    """The environment that reaches a running engine, or None."""
    return next((env for env in (PRIVATE_ENV, {}) if _answers(env)), None)


@functools.cache
def environment():
    with lock("engine"):
        env = running()
        return os.environ | (_start_private() if env is None else env)


def docker(*arguments, **options):
    return run("docker", *arguments, env=environment(), **options)


def _start_private():
    say(f"starting a private Docker engine in {PRIVATE}")
    PRIVATE.mkdir(mode=0o711, exist_ok=True)
    if PRIVATE.lstat().st_uid != os.geteuid():
        raise LabError(f"{PRIVATE} belongs to another user")
    (PRIVATE / "daemon.json").write_text("{}")
    command = [
        *AS_ROOT,
        "dockerd",
        *("--iptables=false", "--ip-masq=false", "--ip-forward=false", "--bridge=none"),
        f"--config-file={PRIVATE}/daemon.json",
        f"--data-root={PRIVATE}/data",
        f"--exec-root={PRIVATE}/run",
        f"--pidfile={PRIVATE}/pid",
        f"--host={PRIVATE_ENV['DOCKER_HOST']}",
        f"--group={os.getgid()}",
        f"--containerd-namespace=accelops-{OWNER}",
    ]
    with (PRIVATE / "log").open("w") as log:
        daemon = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", start_new_session=not AS_ROOT
        )
    deadline = time.monotonic() + 90
    while not _answers(PRIVATE_ENV):
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise LabError(f"dockerd did not start:\n{(PRIVATE / 'log').read_text()[-2000:]}")
        time.sleep(0.2)
    return PRIVATE_ENV


def remove_private():
    if _answers(PRIVATE_ENV):
        run(*AS_ROOT, "kill", (PRIVATE / "pid").read_text())
        deadline = time.monotonic() + 60
        while (PRIVATE / "pid").exists() and time.monotonic() < deadline:
            time.sleep(0.2)
    if PRIVATE.exists():
        mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()]
        for mount in sorted((m for m in mounts if m.startswith(f"{PRIVATE}/")), reverse=True):
            run(*AS_ROOT, "umount", mount)
        run(*AS_ROOT, "rm", "-rf", "--one-file-system", PRIVATE)
