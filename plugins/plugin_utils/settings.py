"""Every role's variables for one node: checked against the argument specs, converted, and with their defaults."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load

ROLES = Path(__file__).resolve().parents[2] / "roles"
Options = dict[str, dict[str, Any]]


def read_specs() -> dict[str, Options]:
    """The options of each role's main entry point."""
    return {
        path.parents[1].name: yaml_load(path.read_text(encoding="utf-8"))["argument_specs"]["main"].get("options") or {}
        for path in sorted(ROLES.glob("*/meta/argument_specs.yml"))
    }


def resolve(
    specs: dict[str, Options], variables: Mapping[str, Any], template: Callable[[Any], Any]
) -> tuple[dict[str, Any], list[str]]:
    """Returns the settings, and what is wrong with the variables."""
    options = {name: option for role in specs.values() for name, option in role.items()}
    settings = {name: option.get("default") for name, option in options.items()}
    prefixes = ("cluster_", *(f"{role}_" for role in specs))
    problems = []
    for name in sorted(name for name in variables if isinstance(name, str) and name.startswith(prefixes)):
        if name in options:
            try:
                settings[name] = _convert(name, options[name], template(variables[name]))
            except (ValueError, AnsibleError) as error:
                problems.append(f"{name} {error}")
        elif meant := _nearest(name, options, prefixes):
            problems.append(f"{name} is not a variable of this collection; did you mean {meant}?")
    return settings, problems


def _nearest(name: str, options: Options, prefixes: tuple[str, ...]) -> str | None:
    """Other projects use names such as cluster_name too, so only a near miss after the prefix counts."""
    for prefix in sorted((prefix for prefix in prefixes if name.startswith(prefix)), key=len, reverse=True):
        tails = [option.removeprefix(prefix) for option in options if option.startswith(prefix)]
        if close := get_close_matches(name.removeprefix(prefix), tails, n=1, cutoff=0.82):
            return prefix + close[0]
    return None


def _convert(name: str, option: dict[str, Any], value: Any) -> Any:
    kind = option.get("type", "str")
    if isinstance(value, str):
        value = value.strip()
    if value is None or (value == "" and (kind != "str" or "choices" in option)):
        return option.get("default")
    _refuse_lossy(kind, option, value)
    result = ArgumentSpecValidator({name: option}).validate({name: value})
    if result.error_messages:
        if "choices" in option:
            raise ValueError(f"must be one of {', '.join(map(str, option['choices']))}, not {value!r}.")
        if "options" in option or kind == "list":
            raise ValueError(f"is not valid: {'; '.join(result.error_messages)}")
        wanted = {"bool": "true or false", "int": "a whole number", "float": "a number", "dict": "a mapping"}
        raise ValueError(f"must be {wanted.get(kind, kind)}, not {value!r}.")
    converted = result.validated_parameters[name]
    if kind == "list":
        return [item.strip() if isinstance(item, str) else item for item in converted if item != ""]
    return converted


def _refuse_lossy(kind: str, option: dict[str, Any], value: Any) -> None:
    """Ansible would turn each of these into something that the user did not mean."""
    if kind in ("str", "path") and "choices" not in option:
        if isinstance(value, float):
            raise ValueError(
                f"was read as the number {value}, which loses trailing zeros (12.10 becomes 12.1). Put it in quotes."
            )
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError(f"must be text, not {value!r}.")
    if kind in ("int", "float") and isinstance(value, bool):
        raise ValueError(f"must be a number, not {value!r}.")
