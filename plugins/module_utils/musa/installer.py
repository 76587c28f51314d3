"""Runs the install scripts in the MUSA SDK's archives, on the host or in a container."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.trees import TreeError, call, unpack

HOME = "/usr/local/musa"
RECORD = f"{HOME}/.accelops.json"  # goes when the toolkit does
UNFINISHED = "/var/lib/accelops/musa-unfinished-"  # and the part's name
PROFILE = "/etc/profile.d/accelops-musa.sh"
STAGE = "/var/tmp"  # in a container


def inside(container: str | None, argv: list[str]) -> list[str]:
    return ["docker", "exec", "--user=0", container, *argv] if container else argv


class Target:
    def __init__(self, container: str | None, timeout: int) -> None:
        self.container, self.timeout = container, timeout

    def run(self, *argv: str, title: str | None = None, folder: str = "/") -> None:
        start = ["sh", "-c", 'cd "$0" && umask 022 && exec "$@"', folder, "timeout", str(self.timeout)]
        call(inside(self.container, [*start, *argv]), title or argv[0])

    def read(self, *argv: str) -> str | None:
        done = subprocess.run(inside(self.container, list(argv)), capture_output=True, text=True, check=False)
        return None if done.returncode else done.stdout

    def write(self, path: str, text: str) -> None:
        self.run("sh", "-c", 'mkdir -p "${0%/*}" && printf %s "$1" >"$0.new" && mv "$0.new" "$0"', path, text)


def install(parts: list[dict[str, Any]], profile: str | None, container: str | None, timeout: int) -> None:
    """Every archive is unpacked, and seen to hold its script, before anything is removed."""
    os.umask(0o022)
    target = Target(container, timeout)
    if parts:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(parts[0]["archive"]), prefix="accelops-musa-") as scratch:
            folders = [_prepare(part, Path(scratch, part["name"])).relative_to(scratch) for part in parts]
            staged = f"{STAGE}/{os.path.basename(scratch)}" if container else scratch
            try:
                if container:
                    call(["docker", "cp", scratch, f"{container}:{staged}"])
                for part, folder in zip(parts, folders):
                    _install(target, part, f"{staged}/{folder}")
            finally:
                if container:
                    target.read("rm", "-rf", staged)
    if profile:
        target.write(PROFILE, profile)
    elif profile is not None:
        target.run("rm", "-f", PROFILE)


def _prepare(part: dict[str, Any], folder: Path) -> Path:
    """Returns the folder to install from."""
    if part["archive"].endswith(".whl"):
        folder.mkdir()
        os.link(part["archive"], folder / os.path.basename(part["archive"]))
        return folder
    top = unpack(part["archive"], folder)
    sought = part["script"] or (part["python"] and "*.whl")
    if not sought:
        return top
    found = min(top.rglob(sought), key=lambda path: len(path.parts), default=None)
    if not found:
        raise TreeError(f"{part['origin']} holds no {sought}, so nothing was changed.")
    return found.parent


def _install(target: Target, part: dict[str, Any], folder: str) -> None:
    name, origins = part["name"], {part["name"]: part["origin"]}
    target.write(UNFINISHED + name, "")
    if part["script"]:
        _run_script(target, part, folder)
    else:
        target.run("sh", "-c", 'rm -rf "$1" && mkdir -p "${1%/*}" && cp -R "$0" "$1"', folder, part["dest"])
    if part["python"]:
        pip = [part["python"], "-m", "pip", "install", "--no-index", "--no-deps", "--force-reinstall", "--pre"]
        target.run(*pip, "--find-links", folder, name, title=f"Installing {part['origin']} with pip")
        origins[f"{name} python"] = part["python"]
    try:
        earlier = {} if name == "toolkit" else json.loads(target.read("cat", RECORD) or "")["parts"]
    except (ValueError, KeyError):
        earlier = {}
    target.write(RECORD, json.dumps({"format": 1, "parts": {**earlier, **origins}}) + "\n")
    target.run("rm", UNFINISHED + name)


def _run_script(target: Target, part: dict[str, Any], folder: str) -> None:
    """The scripts' exit codes are not published, so the file that a part must leave behind decides as well."""
    script, proof = f"./{part['script']}", f"{HOME}/{part['proof']}"
    if part["uninstall"]:
        target.run("bash", script, "-u", folder=folder, title="Removing the old toolkit")
    target.run("rm", "-f", proof)
    title = f"{part['script']} of {part['origin']}"
    target.run("bash", script, *part["arguments"], folder=folder, title=title)
    if part["name"] == "toolkit" and target.read("test", "-e", HOME) is None:
        newest = (target.read("sh", "-c", f"ls -dt {HOME}-*/{part['proof']}") or "").partition("\n")[0]
        if newest:
            target.run("ln", "--symbolic", "--force", newest[: -len(part["proof"]) - 1], HOME)
    if target.read("test", "-e", proof) is None:
        raise TreeError(f"{title} ended without an error, but left no {proof}.")
