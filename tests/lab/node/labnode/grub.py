"""Choose a menu entry from grub.cfg as GRUB does, and give the command line that it passes on."""

import re
import subprocess
from collections import namedtuple
from itertools import pairwise
from pathlib import Path

Entry = namedtuple("Entry", "title id linux children")
TOKEN = re.compile(r"""\#[^\n]*|[;\n]|(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;'"\\])+""", re.DOTALL)
PIECE = re.compile(r"""\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"|\$\{?(\w+)\}?""", re.DOTALL)
IN_QUOTES = re.compile(r"""\\([$"\\])|\$\{?(\w+)\}?""")


def commands(script, variables):
    """Split a script into lists of words. A bare semicolon ends a command, as a new line does."""

    def expand(match):
        if match[3] is not None:
            return IN_QUOTES.sub(lambda inner: inner[1] or variables.get(inner[2], ""), match[3])
        return variables.get(match[4], "") if match[4] else (match[1] or match[2]).replace("\n", "")

    words = []
    for token in TOKEN.findall(script + "\n"):
        if token in (";", "\n"):
            if words:
                yield words
            words = []
        elif not token.startswith("#") and (word := PIECE.sub(expand, token)):
            words.append(word)


def _block(stream):
    entries, linux = [], None
    for words in stream:
        if words[0] == "}":
            break
        if words[0] == "linux":
            linux = words[1:]
        elif words[-1] == "{":
            children, line = _block(stream)
            ids = [b for a, b in pairwise(words) if a == "--id"]
            ids += [word.removeprefix("--id=") for word in words if word.startswith("--id=")]
            if words[0] in ("menuentry", "submenu") and words[1] != "UEFI Firmware Settings":
                entries.append(Entry(words[1], ids[0] if ids else None, line, children))
    return entries, linux


def choose(config, custom, environment):
    """Return the words of the `linux` command that boots."""
    variables = {"menuentry_id_option": "--id", **environment}
    script = config + (custom if "custom.cfg" in config else "")
    entries, _ = _block(commands(script, variables))
    defaults = [w[1][8:] for w in commands(config, variables) if w[0] == "set" and w[1].startswith("default=")]
    level, entry = entries, None
    for name in (environment.get("next_entry") or defaults[-1]).split(">"):
        entry = next((e for n, e in enumerate(level) if name in (str(n), e.id, e.title)), None)
        level = entry.children if entry else []
    return entry.linux if entry and entry.linux else entries[0].linux


def boot():
    folder = Path("/boot/grub")
    lines = (folder / "grubenv").read_text().splitlines() if (folder / "grubenv").exists() else []
    environment = dict(line.split("=", 1) for line in lines if not line.startswith("#"))
    custom = (folder / "custom.cfg").read_text() if (folder / "custom.cfg").exists() else ""
    image, *arguments = choose((folder / "grub.cfg").read_text(), custom, environment)
    if environment.get("next_entry"):
        subprocess.run(["grub-editenv", folder / "grubenv", "set", "next_entry="], check=True)
    if not Path(image).exists():
        raise SystemExit(f"error: file `{image}' not found.")
    return image, [f'"{word}"' if " " in word else word for word in arguments]
