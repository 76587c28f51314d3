import os
import sys
from pathlib import Path

from tests.lab import engine
from tests.lab.cache import ROOT, digest, run


def _id(lab):
    return engine.docker("inspect", "--format={{.Id}}", lab.container("gpu1")).stdout.strip()


def test_ssh_sessions_stay_in_the_nodes_cgroups(lab):
    lab.host("gpu1").check_output("nohup sleep 4242 >/dev/null 2>&1 &")
    container = _id(lab)
    processes = engine.docker("top", container, "-eo", "pid,args").stdout.splitlines()
    pid = next(line.split()[0] for line in processes if line.endswith("sleep 4242"))
    cgroups = {line.split(":")[1]: line for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()}
    for hierarchy in {"devices", "memory", "name=systemd"} & set(cgroups) or {""}:
        assert container in cgroups[hierarchy]


def test_a_node_has_only_dockers_list_of_devices(lab):
    listed = Path(f"/sys/fs/cgroup/devices/docker/{_id(lab)}/devices.list")
    assert engine.docker("inspect", "--format={{.HostConfig.Privileged}}", _id(lab)).stdout.strip() == "false"
    if listed.exists():
        assert "a *:* rwm" not in listed.read_text()


def test_a_node_is_shut_in(lab):
    host = lab.host("cpu1")
    assert "Read-only" in host.run("touch /sys/new").stderr
    assert host.run("getent hosts gpu1").rc == 2
    assert not host.file("/run/docker.sock").exists
    assert engine.docker("network", "inspect", "--format={{.Internal}}", lab.network).stdout.strip() == "true"


def test_clean_removes_its_own_and_nothing_else(lab, tmp_path):
    """Another clone, on the same engine, cleans up."""
    home = tmp_path.resolve()
    owner = digest(str(home))[:8]
    image = engine.docker("inspect", "--format={{.Image}}", lab.container("gpu1")).stdout.strip()
    label = f"--label=accelops.lab={owner}"
    container = engine.docker("create", "--network=none", label, image, "true").stdout.strip()
    engine.docker("tag", image, f"accelops-lab-{owner}:node")
    (home / "cache").mkdir()
    (home / "notes.txt").write_text("the user's")

    environment = os.environ | engine.environment() | {"ACCELOPS_LAB_HOME": str(home)}
    run(sys.executable, "-m", "tests.lab", "clean", cwd=ROOT, env=environment)

    assert engine.docker("inspect", container, check=False).returncode
    assert engine.docker("inspect", f"accelops-lab-{owner}:node", check=False).returncode
    assert [path.name for path in home.iterdir()] == ["notes.txt"]
    assert lab.inventory.exists()
    assert lab.boots("gpu1")
