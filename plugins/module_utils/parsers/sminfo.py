"""`sminfo`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ansible_collections.accelops.cluster.plugins.module_utils.parsers.text import (
    first_match,
    lines,
    not_output_of,
    size_limited,
)

_ANSWER = re.compile(
    r"sm lid ([0-9]{1,5}) sm guid (0x[0-9a-fA-F]{1,16}), activity count [0-9]{1,20} "
    r"priority ([0-9]{1,3}) state [0-9]{1,3} SMINFO_(NOTACT|DISCOVER|STANDBY|MASTER)"
)
_COMPLAINT = re.compile(r"ibwarn:|iberror:|ibpanic:")


@dataclass
class SubnetManager:
    error: str | None = None
    lid: int | None = None
    guid: str | None = None  # padded to 16 digits, as ibstat prints it
    priority: int | None = None
    state: str | None = None  # master, standby, discover or notact


@size_limited(SubnetManager)
def parse(text: str) -> SubnetManager:
    answer = _ANSWER.search(text)
    if not answer:
        return SubnetManager(error=first_match(_COMPLAINT, lines(text)) or not_output_of("sminfo", text))
    lid, guid, priority, state = answer.groups()
    return SubnetManager(None, int(lid), f"{int(guid, 16):#018x}", int(priority), state.lower())
