"""What the benchmark role's variables must satisfy beyond their types."""

from __future__ import annotations

import re
import shlex
from typing import Any

SIZE = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?([KMG]?)(?:I?B)?")
POSITIVE = ("timeout", "silence", "iterations", "slurm_queue_timeout")


def size_bytes(text: str) -> int:
    """Units are binary, as in the tests. 0 for what is no size."""
    found = SIZE.fullmatch(text.upper())
    return int(float(found[1]) * 1024 ** " KMG".index(found[2] or " ")) if found else 0


def environment(settings: dict[str, Any]) -> dict[str, str]:
    given = settings["benchmark_environment"]
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in given.items()}


def check(settings: dict[str, Any]) -> list[str]:
    given = {
        name.removeprefix("benchmark_"): value for name, value in settings.items() if name.startswith("benchmark_")
    }
    problems = [f"benchmark_{name} must be 1 or more, not {given[name]}." for name in POSITIVE if given[name] < 1]
    sizes = {name: size_bytes(given[name]) for name in ("min_size", "max_size") if given[name] or name == "min_size"}
    problems += [
        f"benchmark_{name} must be a size such as 16M or 8G, not {given[name]!r}." for name in sizes if not sizes[name]
    ]
    if 0 < sizes.get("max_size", 0) < sizes["min_size"]:
        problems.append(f"benchmark_max_size ({given['max_size']}) is below benchmark_min_size ({given['min_size']}).")
    if not given["collectives"]:
        problems.append("benchmark_collectives is empty. To leave the suite out, use --skip-tags collective.")
    for name, value in given["environment"].items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            problems.append(f"benchmark_environment has {name!r}, which is no variable's name.")
        elif not isinstance(value, str | int | float):
            problems.append(f"benchmark_environment.{name} must be text or a number, not {value!r}.")
    for name in ("collective_arguments", "fabric_arguments", "hpl_arguments", "mpirun_arguments"):
        try:
            shlex.split(given[name])
        except ValueError as error:
            problems.append(f"benchmark_{name} cannot be split into words: {error}.")
    if not re.fullmatch(r"/[\w./+-]*", given["work_dir"]):
        problems.append(f"benchmark_work_dir must be an absolute path of plain characters, not {given['work_dir']!r}.")
    for name in ("slurm_partition", "slurm_account", "slurm_gres"):
        if given[name] and not re.fullmatch(r"[\w.,:=+/-]+", given[name]):
            problems.append(f"benchmark_{name} must be one word, not {given[name]!r}.")
    for option in given["slurm_options"]:
        if not re.fullmatch(r"-[^\r\n]+", option):
            problems.append(f"benchmark_slurm_options takes options such as --qos=high, one an item, not {option!r}.")
    return problems
