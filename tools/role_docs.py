"""Writes each role's defaults, README and Galaxy metadata from its argument specs, so that none is typed twice.

Usage: python tools/role_docs.py [ROLE ...]
"""

from __future__ import annotations

import json
import re
import sys
from pathlib import Path
from typing import Any

import yaml

ROLES = Path(__file__).resolve().parents[1] / "roles"
NOTICE = "Written from meta/argument_specs.yml by `make docs`."
PLATFORMS = {"Debian": ["bookworm", "trixie"], "Ubuntu": ["jammy", "noble"], "EL": ["9"]}


class Indented(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def as_yaml(value: dict[str, Any]) -> str:
    body = yaml.dump(value, Dumper=Indented, sort_keys=False, width=1000, allow_unicode=True).replace("'", '"')
    return f"---\n# {NOTICE}\n{body}"


def prose(description: str | list[str]) -> str:
    text = description if isinstance(description, str) else " ".join(description)
    return re.sub(r"\b[CVOIU]\(([^)]*)\)", r"`\1`", " ".join(text.split())).replace("|", r"\|")


def rows(options: dict[str, Any], prefix: str = "") -> list[str]:
    found = []
    for name, option in options.items():
        kind = ", ".join(f"`{choice}`" for choice in option.get("choices", [])) or option.get("type", "str")
        default = option.get("default")
        shown = "" if default is None else f"`{default if isinstance(default, str) else json.dumps(default)}`"
        found.append(f"| `{prefix}{name}` | {kind} | {shown} | {prose(option['description'])} |")
        found += rows(option.get("options", {}), f"{prefix}{name}.")
    return found


def generated(role: Path) -> dict[Path, str]:
    spec = yaml.safe_load((role / "meta/argument_specs.yml").read_text(encoding="utf-8"))["argument_specs"]["main"]
    options = spec.get("options") or {}
    readme = [f"<!-- {NOTICE} -->", f"# accelops.cluster.{role.name}", ""]
    readme.append(f"{spec['short_description']}. {prose(spec.get('description', ''))}".strip())
    if options:
        readme += ["", "| Variable | Takes | Default | Meaning |", "|---|---|---|---|", *rows(options)]
    galaxy_info = {
        "author": "accelops.cluster maintainers",
        "description": spec["short_description"],
        "license": "Apache-2.0",
        "min_ansible_version": "2.16",
        "platforms": [{"name": name, "versions": versions} for name, versions in PLATFORMS.items()],
    }
    files = {
        role / "README.md": "\n".join(readme) + "\n",
        role / "meta/main.yml": as_yaml({"galaxy_info": galaxy_info}),
    }
    # The shared cluster_ variables belong to no one role, so the survey alone fills in their defaults.
    own = {
        name: one["default"] for name, one in options.items() if name.startswith(f"{role.name}_") and "default" in one
    }
    if own:
        files[role / "defaults/main.yml"] = as_yaml(own)
    return files


def main(names: list[str]) -> None:
    for role in [ROLES / name for name in names] or sorted(ROLES.iterdir()):
        (role / "defaults/main.yml").unlink(missing_ok=True)
        for path, text in generated(role).items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
