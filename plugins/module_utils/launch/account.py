"""Does a job's work as the benchmark account, so that root never follows a path that the account controls."""

from __future__ import annotations

import json
import os
import pwd
import resource
from contextlib import suppress
from typing import Any, Callable

# Those of the login through which Ansible came.
FOREIGN = ("SUDO_", "SSH_", "XDG_", "DBUS_", "MAIL", "TMP", "KRB5CCNAME")


def find(name: str | None) -> pwd.struct_passwd | None:
    """None where jobs run as the present user: there is no such account, or no right to become it."""
    if name and os.geteuid() == 0:
        with suppress(KeyError):
            return pwd.getpwnam(name)
    return None


def call_as(name: str | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """In a child process. What goes wrong there is raised here as an OSError."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.close(reading)
            try:
                _become(find(name))
                answer = {"value": function(*arguments)}
            except Exception as error:
                answer = {"error": f"{type(error).__name__}: {error}"}
            with os.fdopen(writing, "w") as pipe:
                pipe.write(json.dumps(answer) + "\n")
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = json.loads(pipe.readline() or '{"error": "the process was killed"}')
    os.waitpid(child, 0)
    if "error" in answer:
        raise OSError(answer["error"])
    return answer["value"]


def _become(user: pwd.struct_passwd | None) -> None:
    # No PAM session sets the limits here, and RDMA pins its memory.
    for limit in (resource.RLIMIT_MEMLOCK, resource.RLIMIT_NOFILE):
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (hard, hard) if limit == resource.RLIMIT_MEMLOCK else (min(hard, 1 << 20), hard))
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    os.chdir("/")
    if user:
        os.initgroups(user.pw_name, user.pw_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)
        for variable in [variable for variable in os.environ if variable.startswith(FOREIGN)]:
            del os.environ[variable]
        os.environ.update(HOME=user.pw_dir, USER=user.pw_name, LOGNAME=user.pw_name, SHELL=user.pw_shell)
