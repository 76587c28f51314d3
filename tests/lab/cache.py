"""Where the lab keeps its files, and a cache of build results that is keyed by their inputs."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
ROOT = SOURCE.parents[1]
HOME = Path(os.environ.get("ACCELOPS_LAB_HOME", ROOT / ".lab")).resolve()
CACHE = HOME / "cache"


class LabError(Exception):
    """A problem that the user can act on; shown without a traceback."""


def run(*command, check=True, **options):
    words = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(words, capture_output=True, text=True, **options)
    if check and result.returncode:
        raise LabError(f"{' '.join(words)} failed:\n{(result.stdout + result.stderr)[-3000:]}")
    return result


def say(message):
    print(f"lab: {message}", file=sys.stderr, flush=True)


def digest(*inputs):
    """Hash files and folders by content, and anything else by its repr."""
    total = hashlib.sha256()
    for item in inputs:
        if not isinstance(item, Path):
            total.update(repr(item).encode())
            continue
        for path in sorted(item.rglob("*")) if item.is_dir() else [item]:
            if path.is_file() and "__pycache__" not in path.parts:
                total.update(path.relative_to(item.parent).as_posix().encode() + path.read_bytes())
    return total.hexdigest()[:12]


@contextmanager
def lock(name):
    (HOME / "locks").mkdir(parents=True, exist_ok=True)
    with (HOME / "locks" / name).open("w") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield


@contextmanager
def timed(what):
    start = time.monotonic()
    yield
    say(f"{what} ({time.monotonic() - start:.0f} s)")


def cached(name, inputs, build):
    """Return the folder that `build(folder)` fills, building it only when the inputs are new."""
    folder = CACHE / f"{name}-{digest(*inputs)}"
    with lock(name):
        if not folder.exists():
            partial = CACHE / f"{name}.partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            with timed(f"built {name}"):
                build(partial)
            partial.rename(folder)
    return folder
