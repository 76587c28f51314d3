"""Runs tools and probes against a deadline. A wedged driver can block either for good."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from typing import Any, Callable, Generic, NamedTuple, Sequence, TypeVar

T = TypeVar("T")

# sudo's PATH has none of the vendors' folders, and a user's has no sbin.
FOLDERS = (
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
    "/usr/local/nvidia/bin",
    "/usr/local/cuda/bin",
    "/opt/rocm/bin",
    "/usr/local/musa/bin",
    "/usr/local/neuware/bin",
    "/opt/slurm/bin",
    "/opt/slurm/sbin",
    "/cm/shared/apps/slurm/current/bin",
    "/cm/shared/apps/slurm/current/sbin",
)


class Result(NamedTuple):
    rc: int | None  # None if it did not start or did not end
    stdout: str
    stderr: str
    error: str | None  # None only if rc is 0


def search_path() -> str:
    return os.pathsep.join([*filter(None, os.environ.get("PATH", "").split(os.pathsep)), *FOLDERS])


def which(tool: str) -> str | None:
    return shutil.which(tool, path=search_path())


def run(argv: Sequence[str], timeout: float = 30, cwd: str | None = None) -> Result:
    """Never raises. A process that outlives SIGKILL is left behind, holding none of our descriptors."""
    tool = os.path.basename(argv[0])
    try:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            # amd-smi and rocm-smi are Python, and would leave bytecode in /opt/rocm.
            env={**os.environ, "LC_ALL": "C", "PATH": search_path(), "PYTHONDONTWRITEBYTECODE": "1"},
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError) and not which(argv[0])
        return Result(None, "", "", f"{tool} is not installed" if missing else f"{tool} could not start: {error}")
    try:
        stdout, stderr = map(_text, process.communicate(timeout=timeout))
    except subprocess.TimeoutExpired as late:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        return Result(None, _text(late.stdout), _text(late.stderr), f"{tool} did not answer within {timeout:g} s")
    if process.returncode == 0:
        return Result(0, stdout, stderr, None)
    complaint = " ".join((stderr.strip() or stdout)[-300:].split())
    return Result(process.returncode, stdout, stderr, f"{tool} exited {process.returncode}: {complaint}".rstrip(": "))


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8", "replace")


class Job(Generic[T]):
    """A call that starts at once, in a thread that does not hold up the exit."""

    def __init__(self, function: Callable[..., T], *arguments: Any) -> None:
        self._value: T
        self._error: Exception | None = None
        self._started = time.monotonic()
        self._thread = threading.Thread(target=self._work, args=(function, arguments), daemon=True)
        self._thread.start()

    def _work(self, function: Callable[..., T], arguments: Sequence[Any]) -> None:
        try:
            self._value = function(*arguments)
        except Exception as error:
            self._error = error

    def result(self, timeout: float | None = None) -> T:
        """Raises what the call raised, or TimeoutError that many seconds after its start."""
        self._thread.join(None if timeout is None else max(0.0, self._started + timeout - time.monotonic()))
        if self._thread.is_alive():
            raise TimeoutError(f"no answer within {timeout:g} s")
        if self._error:
            raise self._error
        return self._value


def settle(job: Job[Any], timeout: float, blank: dict[str, Any]) -> Any:
    """The job's result, else the blank with an error, so that one part never costs the others."""
    try:
        return job.result(timeout)
    except Exception as error:
        return {**blank, "error": f"{type(error).__name__}: {error}"}


def patience(timeout: float) -> float:
    """The deadline of a whole probe, which may run a few tools in turn and then has to parse."""
    return 3 * timeout + 30
