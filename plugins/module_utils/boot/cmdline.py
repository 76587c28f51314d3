"""Kernel arguments as the kernel reads them, and the least change that brings ours into effect.

An option is the smallest thing that can be set: `pci=noaer,disable_acs_redir=A;B` holds `pci=noaer`,
`pci=disable_acs_redir=A` and `pci=disable_acs_redir=B`.
"""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple, Sequence

LONGEST = 2047  # on x86 and arm64; the rest is dropped without a word
ACS = "pci=disable_acs_redir="
LISTS = ("intel_iommu", "amd_iommu", "iommu", "pci")  # these take options separated by commas
PASSTHROUGH = "iommu.passthrough"
_DISABLING = ("iommu=off", "iommu=soft", "amd_iommu=off")
CONFLICTS = {
    "intel_iommu=on": ("intel_iommu=off", "iommu=off", "iommu=soft"),
    "intel_iommu=off": ("intel_iommu=on",),
    "amd_iommu=off": ("amd_iommu=on", "amd_iommu=force_enable", "amd_iommu=force_isolation"),
    "iommu=pt": ("iommu=nopt", f"{PASSTHROUGH}=0", *_DISABLING),
    f"{PASSTHROUGH}=1": ("iommu=nopt", f"{PASSTHROUGH}=0", *_DISABLING),
    f"{PASSTHROUGH}=0": ("iommu=pt", f"{PASSTHROUGH}=1", *_DISABLING),
    "pci=realloc=off": ("pci=realloc", "pci=realloc=on"),
}


class Change(NamedTuple):
    replaced: dict[str, str]  # a word, and what becomes of it; nothing where it goes
    added: list[str]

    def apply(self, words: Sequence[str]) -> list[str]:
        own = kernel_part(words)
        return [*filter(None, (self.replaced.get(word, word) for word in own)), *self.added, *words[len(own) :]]


def split(line: str) -> list[str]:
    """The words of /proc/cmdline."""
    return [word.replace('"', "") for word in re.findall(r'(?:[^\s"]|"[^"]*"?)+', line)]


def kernel_part(words: Sequence[str]) -> Sequence[str]:
    """What follows a double dash is for init."""
    return words[: words.index("--")] if "--" in words else words


def _parts(word: str) -> list[str]:
    """A word of several comma-separated parts as several words, each spelt in one way."""
    name, equals, value = word.partition("=")
    name = name.replace("-", "_")
    if equals and name == PASSTHROUGH and value:
        return [f"{name}={int(value.lower().startswith(('1', 'y', 't', 'on')))}"]
    return [f"{name}={part}" for part in value.split(",")] if equals and name in LISTS else [word]


def _devices(part: str) -> list[str]:
    return list(filter(None, part[len(ACS) :].split(";")))


def options(words: Sequence[str]) -> list[str]:
    """Those in effect. Of several lists of bridges, the kernel reads only the last."""
    parts = [part for word in kernel_part(words) for part in _parts(word)]
    lists = [part for part in parts if part.startswith(ACS)]
    bridges = [ACS + device.lower() for last in lists[-1:] for device in _devices(last)]
    return [part for part in parts if not part.startswith(ACS)] + bridges


def acs_devices(words: Sequence[str]) -> list[str]:
    return [option[len(ACS) :] for option in options(words) if option.startswith(ACS)]


def iommu_options(words: Sequence[str]) -> list[str]:
    return [option for option in options(words) if option.partition("=")[0] in (*LISTS[:3], PASSTHROUGH)]


def _rewritten(word: str, unwanted: set[str], bridges: Sequence[str] = ()) -> str:
    """The word without the unwanted options, and with more bridges in its last list."""
    parts = _parts(word)
    last = max((index for index, part in enumerate(parts) if part.startswith(ACS)), default=None)
    kept = []
    for index, part in enumerate(parts):
        if part.startswith(ACS) and _devices(part):
            devices = [device for device in _devices(part) if ACS + device.lower() not in unwanted]
            if devices != _devices(part):
                part = ACS + ";".join(devices) if devices else ""
        if index == last and bridges:
            part = ACS + ";".join([*_devices(part), *bridges])
        if part and part not in unwanted:
            kept.append(part)
    if kept == parts:
        return word
    return word.partition("=")[0] + "=" + ",".join(part.partition("=")[2] for part in kept) if kept else ""


def change(words: Sequence[str], arguments: Sequence[str], retired: Iterable[str] = ()) -> Change:
    """`retired` holds options that we once added; they go unless they are still wanted."""
    wanted = [option for argument in arguments for option in options([argument])]
    unwanted = {*retired, *(other for option in wanted for other in CONFLICTS.get(option, ()))} - set(wanted)
    own = kernel_part(words)
    becomes = {word: _rewritten(word, unwanted) for word in own}
    present = set(options([becomes[word] for word in own]))
    missing = [option for option in dict.fromkeys(wanted) if option not in present]
    added = [option for option in missing if not option.startswith(ACS)]
    bridges = [option[len(ACS) :] for option in missing if option.startswith(ACS)]
    holders = [word for word in own if any(part.startswith(ACS) for part in _parts(becomes[word]))]
    if bridges and holders:
        becomes[holders[-1]] = _rewritten(becomes[holders[-1]], set(), bridges)
    elif bridges:
        added.append(ACS + ";".join(bridges))
    return Change({old: new for old, new in becomes.items() if old != new}, added)


def satisfies(words: Sequence[str], arguments: Sequence[str]) -> bool:
    return change(words, arguments) == ({}, [])


def lacking(words: Sequence[str], arguments: Sequence[str]) -> list[str]:
    """The arguments that are absent, or undone by another."""
    return [argument for argument in arguments if not satisfies(words, [argument])]
