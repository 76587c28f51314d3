"""`musa_version_query`: not one JSON document, but `name:` lines, each followed by an object."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    lines,
    not_output_of,
    size_limited,
    string,
)

_COMPONENT = re.compile(r"([\w.+-]{1,64})\s*:\s*(\{)?$")
_MEMBER = re.compile(r'"(version|commit id|build archs)"\s*:\s*"([^"]*)"')


@dataclass
class Versions:
    error: str | None = None
    versions: dict[str, str | None] = field(default_factory=dict)
    commits: dict[str, str | None] = field(default_factory=dict)
    architectures: dict[str, list[str]] = field(default_factory=dict)  # of the components that state theirs


@size_limited(Versions)
def parse(text: str) -> Versions:
    result = Versions()
    named = component = ""
    for line in lines(text):
        heading = _COMPONENT.match(line)
        named = heading.group(1) if heading else named
        if named and (line.startswith("{") or (heading and heading.group(2))):
            component, named = named, ""
            result.versions.setdefault(component, None)
        for key, value in _MEMBER.findall(line) if component else ():
            if key == "build archs":
                result.architectures[component] = re.findall(r"[0-9]+", value)
            else:
                (result.versions if key == "version" else result.commits)[component] = string(value)
        if line.endswith("}"):
            component = ""
    if not any(result.versions.values()) and not result.commits:
        return Versions(error=not_output_of("musa_version_query", text))
    return result
