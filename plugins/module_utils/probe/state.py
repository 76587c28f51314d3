"""The real state of the files, packages, units and accounts that the roles manage."""

from __future__ import annotations

import fnmatch
import glob
import grp
import hashlib
import os
import pwd
import re
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.probe import fabric
from ansible_collections.accelops.cluster.plugins.module_utils.probe.run import run

LARGEST_TEXT = 16 << 20
FOLDERS = ("/", "/boot", "/opt", "/usr", "/usr/local", "/var", "/var/lib/docker")
UNITS = "/etc/systemd/system"


def probe(watch: dict[str, Any]) -> dict[str, Any]:
    patterns = watch["paths"] + watch["texts"]
    summed = set(_expand(patterns))
    others = [*watch["stats"], *(os.path.dirname(pattern) for pattern in patterns + watch["stats"])]
    described = {path: describe(path, path in summed) for path in sorted(summed.union(_expand(others)))}
    paths = {path: found for path, found in described.items() if found}
    unit_files = [os.path.basename(path) for path in paths if os.path.dirname(path) == UNITS and "." in path]
    with ThreadPoolExecutor(max_workers=16) as pool:
        answers = pool.submit(commands, watch["commands"])
        packages = pool.submit(_packages, watch["packages"])
        units = pool.submit(_units, sorted({*watch["units"], *unit_files}))
        ports = pool.submit(fabric.probe, **watch["fabric"]) if watch["fabric"] else None
    return {
        "paths": paths,
        "texts": {path: _text(path) for path in _expand(watch["texts"]) if os.path.isfile(path)},
        "packages": packages.result(),
        "units": units.result(),
        "users": {name: _user(name) for name in watch["users"]},
        "processes": _processes(watch["processes"]),
        "commands": answers.result(),
        "space": {folder: _space(folder) for folder in FOLDERS},
        "python": _python(),
        "fabric": ports.result() if ports else [],
    }


def commands(asked: dict[str, list[str]]) -> dict[str, dict[str, Any]]:
    with ThreadPoolExecutor(max_workers=16) as pool:
        results = list(pool.map(run, asked.values()))
    return {
        name: {"rc": result.rc, "stdout": result.stdout[:LARGEST_TEXT], "error": result.error or result.stderr[-2000:]}
        for name, result in zip(asked, results)
    }


def _expand(patterns: list[str]) -> list[str]:
    return sorted({path for pattern in patterns for path in glob.glob(pattern)})


def describe(path: str, summed: bool) -> dict[str, Any] | None:
    """A link is described by its target, where it has one."""
    try:
        link = os.readlink(path) if os.path.islink(path) else None
        status = os.stat(path) if os.path.exists(path) else os.lstat(path)
        is_file = stat.S_ISREG(status.st_mode)
        checksum = sha256(path) if summed and is_file and not path.startswith(("/proc/", "/sys/")) else None
    except OSError:
        return None
    try:
        owner = pwd.getpwuid(status.st_uid).pw_name
    except KeyError:
        owner = str(status.st_uid)
    return {
        "type": "file" if is_file else "directory" if stat.S_ISDIR(status.st_mode) else "other",
        "mode": f"{stat.S_IMODE(status.st_mode):04o}",
        "owner": owner,
        "size": status.st_size,
        "mtime": status.st_mtime,
        "sha256": checksum,
        "link": link,
        "real": os.path.realpath(path),
    }


def sha256(path: str) -> str:
    total = hashlib.sha256()
    with open(path, "rb") as stream:
        for chunk in iter(lambda: stream.read(1 << 20), b""):
            total.update(chunk)
    return total.hexdigest()


def _text(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as stream:
            return stream.read(LARGEST_TEXT)
    except OSError:
        return None


def _packages(patterns: list[str]) -> dict[str, dict[str, Any]]:
    if not patterns:
        return {}
    wanted = re.compile("|".join(fnmatch.translate(pattern) for pattern in patterns))
    listings = (
        run(["dpkg-query", "--show", "--showformat", "${Package} ${Version} ${db:Status-Abbrev}\n"]),
        run(["rpm", "--query", "--all", "--queryformat", "%{NAME} %{VERSION}-%{RELEASE} ii\n"]),
    )
    if all(listing.rc != 0 for listing in listings) and os.path.exists("/var/lib/dpkg/status"):
        raise OSError(f"dpkg cannot list its packages: {listings[0].error or listings[0].stderr}")
    packages: dict[str, dict[str, Any]] = {}
    for row in (line.split() for listing in listings for line in listing.stdout.splitlines()):
        # The second letter is the real state: a package whose scripts failed is not installed.
        if len(row) == 3 and wanted.match(row[0]) and row[2][1:2] in ("i", "W", "t"):
            version = row[1].split(":", 1)[-1]
            versions = [*packages.get(row[0], {}).get("versions", []), version]  # rpm keeps several kernels
            packages[row[0]] = {"version": version, "versions": versions, "held": row[2][0] == "h"}
    return packages


def _units(names: list[str]) -> dict[str, dict[str, Any]]:
    if not names:
        return {}
    properties = "LoadState,UnitFileState,ActiveState,NeedDaemonReload,InactiveExitTimestampMonotonic"
    shown = run(["systemctl", "show", f"--property={properties}", "--", *names])
    units = {}
    for name, block in zip(names, shown.stdout.split("\n\n")):
        found = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        if found.get("LoadState") == "loaded":
            started = time.time() - time.monotonic() + int(found.get("InactiveExitTimestampMonotonic") or 0) / 1e6
            written = (describe(f"{UNITS}/{name}", summed=False) or {}).get("mtime", 0)
            units[name] = {
                "enabled": found.get("UnitFileState") in ("enabled", "static", "alias", "generated"),
                "active": found.get("ActiveState") == "active",
                # From systemd 255 on, enabling any unit raises that flag on all of them.
                "outdated": found.get("NeedDaemonReload") == "yes" and written > started,
            }
    return units


def _user(name: str) -> dict[str, Any] | None:
    try:
        user = pwd.getpwnam(name)
    except KeyError:
        return None
    member_of = set(os.getgrouplist(name, user.pw_gid))
    groups = []
    for gid in member_of:
        try:
            groups.append(grp.getgrgid(gid).gr_name)
        except KeyError:
            groups.append(str(gid))
    return {
        "uid": user.pw_uid,
        "gid": user.pw_gid,
        "home": user.pw_dir,
        "shell": user.pw_shell,
        "groups": sorted(groups),
    }


def _processes(names: list[str]) -> dict[str, int]:
    running = [(_text(path) or "").strip() for path in glob.glob("/proc/[0-9]*/comm")] if names else []
    return {name: running.count(name) for name in names}


def _python() -> dict[str, Any]:
    """The one that runs modules. The distribution's packages of libraries serve only the system's own."""
    same = os.path.realpath(sys.executable) == os.path.realpath("/usr/bin/python3")
    return {
        "executable": sys.executable,
        "version": list(sys.version_info[:2]),
        "is_system": same and sys.prefix == sys.base_prefix,
        "requests": find_spec("requests") is not None,
    }


def _space(folder: str) -> dict[str, Any]:
    mount = next(str(path) for path in (Path(folder), *Path(folder).parents) if os.path.ismount(path))
    status = os.statvfs(mount)
    return {"mount": mount, "free_mib": status.f_bavail * status.f_frsize >> 20}
