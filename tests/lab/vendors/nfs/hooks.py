"""A container has no NFS. The real exportfs keeps the export table; share.py admits clients by it."""

import subprocess
from pathlib import Path

SHARE = Path(__file__).with_name("share.py")
MOUNT = Path("/sbin/mount.nfs")
UNIT = f"""[Service]
ExecStartPre=-/usr/sbin/exportfs -r
ExecStart=/usr/bin/python3 -IB {SHARE}

[Install]
WantedBy=multi-user.target
"""


def boot(node):
    if not MOUNT.exists():
        divert = ["dpkg-divert", "--quiet", "--no-rename", "--divert", "/usr/libexec/lab/mount.nfs", "--add", MOUNT]
        subprocess.run(divert, check=True, env={"PATH": "/usr/sbin:/usr/bin"})
        MOUNT.write_text(f'#!/bin/sh\nexec /usr/bin/python3 -IB {SHARE} "$@"\n')
        MOUNT.chmod(0o755)
        Path("/usr/local/lib/systemd/system").mkdir(parents=True, exist_ok=True)
        Path("/usr/local/lib/systemd/system/nfs-server.service").write_text(UNIT)
