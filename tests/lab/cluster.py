"""Starts, changes and stops a named lab."""

import ipaddress
import json
import random
import re
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from . import engine, images, inventory, spec
from .cache import CACHE, HOME, ROOT, SOURCE, LabError, lock, run, timed
from .engine import LABEL, OWNER, docker
from .node.labnode.infiniband import tell_fabric

DEFAULT_NAME = "default"
NODE_OPTIONS = [
    *("--cap-add=SYS_ADMIN", "--cap-add=NET_ADMIN", "--cap-add=SYS_PTRACE"),
    *("--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined", "--cgroupns=private"),
    *("--tmpfs=/run:exec,mode=755", "--tmpfs=/run/lock", "--shm-size=512m", "--memory=4g"),
    *("--restart=always", "--stop-signal=SIGRTMIN+3"),
]


class Lab:
    def __init__(self, name=DEFAULT_NAME):
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
            raise LabError("a lab's name has lower-case letters, digits, dashes and underscores")
        self.name = name
        self.folder = HOME / "labs" / name
        self.inventory = ROOT / "inventories" / ("lab" if name == DEFAULT_NAME else f"lab-{name}")
        self.artifacts = self.folder / "artifacts"
        self.network = f"accelops-{OWNER}-{name}"
        self._label = f"accelops.lab.name={OWNER}-{name}"
        self._file = self.folder / "shared/lab.json"

    @property
    def spec(self):
        if not self._file.exists():
            raise LabError(f"no lab named {self.name} is running")
        return json.loads(self._file.read_text())

    def _save(self, lab):
        self._file.with_suffix(".new").write_text(json.dumps(lab))
        self._file.with_suffix(".new").rename(self._file)

    def container(self, node):
        return f"{self.network}.{node}"

    def up(self, path):
        """Start bare nodes, in place of any earlier lab of this name."""
        lab = spec.load(path)
        image, folders = images.prepare(lab)
        self.down()
        with timed(f"started {', '.join(lab['nodes'])}"):
            addresses = self._create_network()
            lab |= {"services": str(addresses[2]), "mirror": [f"/cache/{folder.name}/mirror" for folder in folders]}
            for node in lab["nodes"].values():
                node["address"] = str(addresses[10 + node["number"]])
            self._write_files(lab, folders)
            shared = f"--volume={self.folder}/shared:/opt/lab-shared"
            options = [shared, f"--volume={CACHE}:/cache:ro", "--env=PYTHONPATH=/opt/lab/node"]
            self._run("_services", lab["services"], *options, image, "python3", "-B", "/opt/lab/services/main.py")
            self._wait("_services", lab["services"], 80)
            self._until("_services", lambda: tell_fabric(lab, "sync"))

            def start(node):
                options = [*NODE_OPTIONS, f"{shared}:ro", f"--hostname={node['name']}"]
                own = images.node_image(node["kernel"])
                self._run(node["name"], node["address"], *options, own, "/opt/lab/node/tool", "boot.boot")
                self.wait(node["name"])

            with ThreadPoolExecutor(4) as pool:
                list(pool.map(start, lab["nodes"].values()))
        self.inventory.parent.mkdir(exist_ok=True)
        self.inventory.write_text(inventory.render(lab, self.folder))

    def _create_network(self):
        """A random free /24, so that a new lab seldom meets SSH control sockets left from an earlier one."""
        routes = json.loads(run("ip", "-json", "-4", "route").stdout)
        used = [ipaddress.ip_network(route["dst"], strict=False) for route in routes if route["dst"] != "default"]
        candidates = [ipaddress.ip_network(f"172.{a}.{b}.0/24") for a in range(28, 32) for b in range(256)]
        free = [subnet for subnet in candidates if not any(subnet.overlaps(other) for other in used)]
        if not free:
            raise LabError("the lab needs a free /24 in 172.28.0.0/14")
        subnet = random.choice(free)
        labels = (f"--label={LABEL}", f"--label={self._label}")
        docker("network", "create", "--internal", f"--subnet={subnet}", *labels, self.network)
        return subnet

    def _write_files(self, lab, folders):
        keys = self.folder / "shared/keys"
        for folder in (keys, self.folder / "shared/fabric", self.artifacts):
            folder.mkdir(parents=True)
        for name in ("_login", *lab["nodes"]):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", keys / name)
        hosts = [f"{node['address']} {(keys / f'{name}.pub').read_text()}" for name, node in lab["nodes"].items()]
        (self.folder / "known_hosts").write_text("".join(hosts))
        (self.folder / "ssh_config").write_text(inventory.ssh_config(lab, self.folder))
        for folder in folders:
            if (folder / "artifacts").exists():
                shutil.copytree(folder / "artifacts", self.artifacts, symlinks=True, dirs_exist_ok=True)
        self._save(lab)

    def _run(self, name, address, *arguments):
        docker(
            *("run", "--detach", f"--name={self.container(name)}", f"--label={self._label}"),
            *(f"--network={self.network}", f"--ip={address}", "--dns=127.0.0.1", f"--volume={SOURCE}:/opt/lab:ro"),
            *arguments,
        )

    def _until(self, name, attempt):
        deadline = time.monotonic() + 120
        while True:
            try:
                return attempt()
            except OSError as error:
                if time.monotonic() > deadline:
                    logs = docker("logs", "--tail=30", self.container(name))
                    raise LabError(f"{name} did not come up: {error}\n{logs.stdout}{logs.stderr}") from error
                time.sleep(0.2)

    def _wait(self, name, address, port):
        self._until(name, lambda: socket.create_connection((address, port), timeout=1).close())

    def wait(self, node):
        """Wait until the node has finished booting."""
        self._wait(node, self.spec["nodes"][node]["address"], 22)
        self.exec(node, "timeout 60 systemctl is-system-running --wait", check=False)

    def down(self):
        if engine.running() is not None:
            _remove(self._label)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.inventory.unlink(missing_ok=True)

    def exec(self, node, command, check=True):
        """Run a shell command as root, without SSH; returns the CompletedProcess."""
        return docker("exec", self.container(node), "bash", "-c", command, check=check)

    def boots(self, node):
        """How often the node has booted: 1 in a new lab."""
        return int(self.exec(node, "cat /var/lib/lab/boots").stdout)

    def power_off(self, node):
        docker("stop", "-t", "0", self.container(node))

    def power_on(self, node):
        docker("start", self.container(node))
        self.wait(node)

    def reboot(self, node):
        docker("restart", self.container(node))
        self.wait(node)

    def set_faults(self, node, **faults):
        """Set faults on a running node. None clears one."""
        with lock(f"lab-{self.name}"):
            lab = self.spec
            if node not in lab["nodes"]:
                raise LabError(f"the lab has no node {node}")
            merged = {key: value for key, value in (lab["nodes"][node]["faults"] | faults).items() if value is not None}
            spec.check_faults(node, merged)
            lab["nodes"][node]["faults"] = merged
            self._save(lab)
        tell_fabric(lab, "sync")
        self.exec(node, "/opt/lab/node/tool boot.apply_faults")

    def clear_faults(self, node):
        self.set_faults(node, **dict.fromkeys(self.spec["nodes"][node]["faults"]))


def _listed(kind, label, *options):
    return docker(kind, "ls", "--quiet", f"--filter=label={label}", *options).stdout.split()


def _remove(label):
    if containers := _listed("container", label, "--all"):
        docker("rm", "--force", *containers)
    if networks := _listed("network", label):
        docker("network", "rm", *networks)


def clean():
    """Remove this clone's labs, images, cache and private engine."""
    if engine.running() is not None:
        _remove(LABEL)
        if tags := docker("image", "ls", "--format={{.Repository}}:{{.Tag}}", f"accelops-lab-{OWNER}").stdout.split():
            docker("image", "rm", *tags)
    engine.remove_private()
    for folder in HOME.glob("labs/*"):
        Lab(folder.name).inventory.unlink(missing_ok=True)
    for part in ("labs", "cache", "locks"):
        shutil.rmtree(HOME / part, ignore_errors=True)
