"""The simulated boot. It runs as process 1, lays the fakes over /sys and /proc, and becomes systemd."""

import os
import subprocess
from pathlib import Path

from . import grub, infiniband, modules, pci, platform
from .state import DISK, PROC, RUN, SYS, Node, log, write

OVER_PROC = {
    "cmdline": "cmdline",
    "cpuinfo": "cpuinfo",
    "meminfo": "meminfo",
    "version": "version",
    "driver": "driver",
    "boot_id": "sys/kernel/random/boot_id",
    "osrelease": "sys/kernel/osrelease",
    "numa_balancing": "sys/kernel/numa_balancing",
}


def _mount(*arguments):
    subprocess.run(["mount", "--no-mtab", *arguments], check=True)


def _identity(name):
    """Docker mounts these three files; on a server they are ordinary ones."""
    subprocess.run(["umount", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"], check=True)
    if not (DISK / "name").exists():
        write("/etc", {"hosts": f"127.0.0.1\tlocalhost\n127.0.1.1\t{name}", "hostname": name, "resolv.conf": b""})
        for file in ("hosts", "hostname", "resolv.conf"):
            Path("/etc", file).chmod(0o644)
        write(DISK, {"name": name, "boots": 0})
        keys = Path("/opt/lab-shared/keys")
        subprocess.run(["install", "-m600", keys / name, "/etc/ssh/ssh_host_ed25519_key"], check=True)
        subprocess.run(["install", "-m644", keys / f"{name}.pub", "/etc/ssh/ssh_host_ed25519_key.pub"], check=True)
        for user, home in (("root", "/root"), ("admin", "/home/admin")):
            owner = ["-o", user, "-g", user]
            subprocess.run(["install", "-dm700", *owner, f"{home}/.ssh"], check=True)
            subprocess.run(
                ["install", "-m600", *owner, keys / "_login.pub", f"{home}/.ssh/authorized_keys"], check=True
            )
        write("/etc/apt", {"sources.list": f"deb [trusted=yes] http://{Node().lab['services']}/debian ./"})
    Path("/.dockerenv").unlink(missing_ok=True)
    write(DISK, {"boots": int((DISK / "boots").read_text()) + 1})


def _cover():
    unified = Path("/sys/fs/cgroup/cgroup.controllers").exists()
    platform.REAL_SYS.mkdir()
    _mount("--bind", "/sys", platform.REAL_SYS)
    _mount("--bind", "-o", "ro", SYS, "/sys")
    _mount("--bind", platform.REAL_SYS / "devices/virtual/net", "/sys/devices/virtual/net")
    for writable in ("cpufreq", "smt"):
        _mount("--bind", SYS / "devices/system/cpu" / writable, f"/sys/devices/system/cpu/{writable}")
    # Mounted afresh, a hierarchy starts at the container's own cgroup, so nothing can leave it.
    if unified:
        _mount("-t", "cgroup2", "cgroup2", "/sys/fs/cgroup")
    else:
        _mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/sys/fs/cgroup")
        Path("/sys/fs/cgroup/systemd").mkdir()
        _mount("-t", "cgroup", "-o", "none,name=systemd", "cgroup", "/sys/fs/cgroup/systemd")
    for name, target in OVER_PROC.items():
        if Path("/proc", target).exists():
            _mount("--bind", PROC / name, f"/proc/{target}")
    return [] if unified else ["systemd.unified_cgroup_hierarchy=0", "systemd.legacy_systemd_cgroup_controller=1"]


def boot():
    os.umask(0o022)
    _identity(os.uname().nodename)
    node = Node()
    image, arguments = grub.boot()
    command_line = " ".join([f"BOOT_IMAGE={image}", *arguments])
    write(RUN, {"booted": "", "modules.json": "{}"})
    write(PROC, {"cmdline": command_line, "osrelease": image.partition("vmlinuz-")[2]})
    platform.create(node)
    log(
        f"[    0.000000] {(PROC / 'version').read_text().strip()}",
        f"[    0.000000] Command line: {command_line}",
    )
    pci.create(node, platform.CPUS)
    options = _cover()
    if node.adapters:
        infiniband.tell_fabric(node.lab, f"reset {node.name}")
    modules.load_at_boot(node)
    for hook in node.hooks("boot"):
        hook(node)
    os.execve("/lib/systemd/systemd", ["/sbin/init", *options], {"container": "docker"})


def apply_faults():
    """Bring a running node in line with its faults. The others are read whenever a tool runs."""
    node = Node()
    pci.write_links(node)
    modules.sync_busy(node)
    for hook in node.hooks("faults_changed"):
        hook(node)


def busy():
    os.open((RUN / "busy").read_text(), os.O_PATH)
    (RUN / "busy.pid").write_text(str(os.getpid()))
    os.read(os.pipe()[0], 1)
