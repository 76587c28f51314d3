"""Paddle's `paddle.utils.run_check()`, and the `version()` of a device plug-in."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    lines,
    not_output_of,
    size_limited,
)

_WORKS = re.compile(r"PaddlePaddle works well on ([0-9]{1,4}) (\w{1,32})\.")
_VERSION = re.compile(r"(version|commit|cn[a-z_]{2,16}|mluops) ?: (\S{1,64})$")
_COMPLAINT = re.compile(
    r"^[\w.]{0,64}(?:Error|Exception)\b|successfully ONLY for|meets some problem|Segmentation fault"
)


@dataclass
class PaddleCheck:
    error: str | None = None
    ok: bool = False  # true for an installation that sees only the CPU too: look at device_type
    device_type: str | None = None
    device_count: int | None = None
    versions: dict[str, str] = field(default_factory=dict)  # those that the plug-in was built with


@size_limited(PaddleCheck)
def parse(text: str) -> PaddleCheck:
    check = PaddleCheck()
    started = False
    for line in lines(text):
        works, version = _WORKS.search(line), _VERSION.match(line)
        if works:
            check.device_count, kind = int(works.group(1)), works.group(2).lower()
            check.device_type = kind[:-1] if check.device_count > 1 and kind.endswith("s") else kind
        elif version:
            check.versions[version.group(1)] = version.group(2)
        elif "Running verify PaddlePaddle" in line:
            started, check.ok = True, False
        elif "PaddlePaddle is installed successfully!" in line:
            check.ok = check.device_count is not None
        elif _COMPLAINT.search(line):
            check.error = check.error or line[:MAX_VALUE]
    if check.ok:
        # Paddle logs errors that it recovers from, and withholds its verdict after any other.
        check.error = None
    elif not check.error and (started or check.device_count):
        check.error = "Paddle's check ended without its verdict"
    elif not check.error and not {"version", "commit"} <= set(check.versions):
        return PaddleCheck(error=not_output_of("Paddle's check", text))
    return check
