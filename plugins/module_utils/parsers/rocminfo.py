"""`rocminfo`, which shows that the ROCm runtime can open the devices."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    check_count,
    first_match,
    integer,
    key_value,
    lines,
    not_output_of,
    size_limited,
    string,
)

_HEADING = re.compile(r"Agent ([0-9]{1,4})$")
_MODULE = re.compile(r"ROCk module version (\S{1,64}) is loaded")
_COMPLAINT = re.compile(r"NOT loaded|Unable to open|hsa api call failure|HSA_STATUS_ERROR")


@dataclass
class Agent:
    index: int
    name: str | None  # a GPU's is its architecture, such as gfx90a
    marketing_name: str | None
    type: str | None  # CPU or GPU; Hygon's is DCU
    uuid: str | None
    compute_units: int | None


@dataclass
class Agents:
    error: str | None = None
    driver_version: str | None = None
    agents: list[Agent] = field(default_factory=list)


@size_limited(Agents)
def parse(text: str) -> Agents:
    result = Agents()
    sections: list[tuple[int, dict[str, str]]] = []
    for line in lines(text):
        heading, module = _HEADING.match(line), _MODULE.match(line)
        if heading:
            sections.append((int(heading.group(1)), {}))
            check_count(sections)
        elif module:
            result.driver_version = module.group(1)
        elif sections:
            # An agent's instruction sets have a Name too, further down.
            sections[-1][1].setdefault(*key_value(line))
    for index, values in sections:
        name, marketing_name, kind, uuid = (
            string(values.get(key)) for key in ("name", "marketing name", "device type", "uuid")
        )
        result.agents.append(Agent(index, name, marketing_name, kind, uuid, integer(values.get("compute unit"))))
    # Where lsmod is missing, rocminfo says "NOT loaded" and then lists the agents all the same.
    if not result.agents:
        result.error = first_match(_COMPLAINT, lines(text)) or not_output_of("rocminfo", text)
    return result
