"""`clinfo`, whole or filtered with grep."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    MAX_VALUE,
    lines,
    not_output_of,
    size_limited,
)

_FIELD = re.compile(r"(Number of platforms|Platform Name|Driver [Vv]ersion):?(?:\s\s|\t|(?<=:) )\s*([^\s:].*)")


@dataclass
class Platforms:
    error: str | None = None
    platforms: list[str] = field(default_factory=list)
    driver_version: str | None = None


@size_limited(Platforms)
def parse(text: str) -> Platforms:
    result = Platforms()
    names: dict[str, None] = {}
    for match in filter(None, map(_FIELD.match, lines(text))):
        key, value = match.group(1), match.group(2)[:MAX_VALUE]
        if key == "Platform Name":
            names[value] = None
        elif key != "Number of platforms":
            result.driver_version = result.driver_version or value
        elif value == "0":
            # clinfo exits 0 here, also when it only lacks access to /dev/dri.
            result.error = "clinfo finds no OpenCL platform"
    result.platforms = list(names)
    if result == Platforms():
        result.error = not_output_of("clinfo", text)
    return result
