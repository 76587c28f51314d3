"""Refuses a bad rule or waiver before any node is touched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.checks.site import mistake_in
from ansible_collections.accelops.cluster.plugins.plugin_utils.health import TITLES

NUMBERS = (
    "expected_accelerators",
    "expected_ports",
    "temperature_limit",
    "corrected_ecc_limit",
    "port_error_limit",
    "previous_boot_days",
)


def _rules(rules: list[dict[str, Any]]) -> Iterator[str]:
    taken = set(TITLES)
    for rule in rules:
        name = rule["name"] or ""
        if not re.fullmatch(r"[\w.-]{1,64}", name):
            yield f"health_rules: the name {name!r} must be up to 64 letters, digits, dots, dashes and underscores."
        elif name in taken:
            yield f"health_rules: another rule or a built-in check is already named {name}."
        taken.add(name)
        for key in ("assert", "when") if rule.get("when") else ("assert",):
            if mistake := mistake_in(rule[key] or ""):
                yield f"health_rules: `{key}` of {name} does not compile: {mistake}"


def _waivers(waivers: list[dict[str, Any]], names: list[str]) -> Iterator[str]:
    for waiver in waivers:
        name = waiver["check"] or ""
        if name not in names:
            close = get_close_matches(name, names, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the checks are {', '.join(sorted(names))}."
            yield f"health_waivers: no check is named {name!r}; {hint}"
        if not (waiver["reason"] or "").strip():
            yield f"health_waivers: the waiver of {name} needs a reason."
        if waiver.get("nodes") == []:
            yield f"health_waivers: the waiver of {name} lists no node. Leave `nodes` out to waive it everywhere."


def check(settings: dict[str, Any]) -> list[str]:
    rules = settings["health_rules"]
    return [
        *_rules(rules),
        *_waivers(settings["health_waivers"], [*TITLES, *(rule["name"] or "" for rule in rules)]),
        *(f"health_{name} cannot be negative." for name in NUMBERS if (settings[f"health_{name}"] or 0) < 0),
    ]
