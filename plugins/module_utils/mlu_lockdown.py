"""What the scripts of Cambricon's driver package leave open on a node, and how it is closed again."""

from __future__ import annotations

import glob
import os
import stat
from pathlib import Path

# They get mode 777, and root runs each of them.
PROGRAMS = (
    "/usr/bin/cnmon",
    "/usr/bin/cambricon-bug-report.sh",
    "/usr/lib/systemd/system-sleep/cambricon*",
    "/lib/systemd/system-sleep/cambricon*",
    "/usr/src/cambricon*/*load_auto",
    "/usr/src/neuware-*/*load_auto",
)
APT_SETTINGS = "/etc/apt/apt.conf.d/99update-notifier"
NO_SANDBOX = 'APT::Sandbox::User "root";'
OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH


def lock_down(check_mode: bool, root: str = "") -> list[str]:
    """Returns the paths that were open."""
    mended = []
    for path in (path for pattern in PROGRAMS for path in sorted(glob.glob(glob.escape(root) + pattern))):
        mode = os.stat(path).st_mode if os.path.isfile(path) else 0
        if mode & OTHERS_WRITE:
            mended.append(path)
            if not check_mode:
                os.chmod(path, stat.S_IMODE(mode) & ~OTHERS_WRITE)
    settings = Path(root + APT_SETTINGS)
    if settings.is_file() and NO_SANDBOX.encode() in settings.read_bytes().splitlines():
        mended.append(str(settings))
        if not check_mode:
            lines = settings.read_bytes().splitlines(keepends=True)
            settings.write_bytes(b"".join(line for line in lines if line.rstrip(b"\r\n") != NO_SANDBOX.encode()))
    return mended
