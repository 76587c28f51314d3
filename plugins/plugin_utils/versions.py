"""Version numbers, compared by their parts."""

from __future__ import annotations

import re


def numbers(version: str) -> tuple[int, ...]:
    """(550, 90, 7) for 550.90.07-1: the dotted numbers that come first."""
    found = re.search(r"[0-9]+(\.[0-9]+)*", version)
    return tuple(int(part) for part in found[0].split(".")) if found else ()
