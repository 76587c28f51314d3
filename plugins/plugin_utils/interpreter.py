"""Chooses a node's Python. Kylin V10 ships 3.7, on which a current ansible-core runs no module."""

from __future__ import annotations

import re
from shlex import quote

from ansible.module_utils import basic

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal

_NEEDED = getattr(basic, "_PY_MIN", None)  # in ansible-core 2.16, a bool
OLDEST: tuple[int, int] = _NEEDED if isinstance(_NEEDED, tuple) else (3, 7)
# The system's own comes first, since the distribution's libraries serve no other.
PLACES = (
    "/usr/bin/python3",
    *(f"python3.{minor}" for minor in range(14, 7, -1)),
    "python3",
    "/usr/local/bin/python3.?",
    "/usr/local/bin/python3.??",
    "/usr/local/*/bin/python3",
    "/opt/*/bin/python3",
)


def script(first: str = "", places: tuple[str, ...] = PLACES) -> str:
    """Shell that lists Pythons until one will do. Modules run as root, so it takes only root's or the login's own."""
    return (
        f'for name in {quote(first) if first else ""} {" ".join(places)}; do path=$(command -v "$name") || continue; '
        '[ -O "$path" ] || [ "$(stat -Lc %u "$path")" = 0 ] || continue; '
        'said=$("$path" -V 2>&1) || continue; echo "FOUND $path $said"; minor=${said#Python 3.}; '
        f'[ "${{minor%%.*}}" -ge {OLDEST[1]} ] 2>/dev/null && break; done; true'
    )


def _read(output: str) -> dict[str, tuple[int, int]]:
    found = re.findall(r"^FOUND (/\S+) Python ([0-9])\.([0-9]{1,3})", output, re.MULTILINE)
    return {path: (int(major), int(minor)) for path, major, minor in found}


def _too_old(path: str, version: tuple[int, int]) -> str:
    return "{} is Python {}.{}, and modules need {}.{} or newer with this ansible-core.".format(path, *version, *OLDEST)


def choose(output: str) -> str | None:
    """None where the script found no Python at all, which leaves it to Ansible's own discovery."""
    found = _read(output)
    usable = next((path for path, version in found.items() if version >= OLDEST), None)
    if found and not usable:
        raise Refusal(
            f"{_too_old(*next(iter(found.items())))} Install a newer Python beside it, with the libraries requests and "
            "packaging, and name it in ansible_python_interpreter unless it is on the PATH. Or run the playbook with "
            "ansible-core 2.16 or 2.17, which take 3.7."
        )
    return usable


def judge_own(output: str) -> None:
    """After a module has failed on the user's own choice, which the script tried first."""
    usable = choose(output)
    for path, version in list(_read(output).items())[:1]:
        if version < OLDEST:
            raise Refusal(f"{_too_old(path, version)} Set ansible_python_interpreter to {usable}, or leave it unset.")
