"""Debian's real Slurm on some of a lab's nodes. The lab file must list PACKAGES under `packages`."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from shlex import quote

PACKAGES = ("slurmd", "slurmctld", "slurm-client", "munge")
SETTINGS = """
ClusterName=lab
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
GresTypes=gpu
KillWait=5
ReturnToService=2
"""


def start(lab, names):
    """After bring-up, since Slurm wants the device nodes. The first node is also the controller."""
    nodes = [lab.spec["nodes"][name] for name in names]
    lines = [SETTINGS, f"SlurmctldHost={names[0]}({nodes[0]['address']})"]
    for place, node in enumerate(nodes):
        # As on many sites, the names are not the host names, and are not listed in their order.
        gres = f" Gres=gpu:{node['accelerator'].lower()}:{node['count']}" if node["count"] else ""
        host = f"NodeHostname={node['name']} NodeAddr={node['address']} Features={node['name']}"
        lines.append(f"NodeName=n{len(nodes) - place} {host} CPUs=16 RealMemory=200{gres}")
    lines.append("PartitionName=batch Nodes=ALL Default=YES State=UP")
    files = {"/etc/slurm/slurm.conf": "\n".join(lines), "/etc/munge/munge.key": secrets.token_hex(64)}

    def install(node):
        devices = f"Name=gpu Type={node['accelerator'].lower()} File=/dev/nvidia[0-{node['count'] - 1}]"
        own = files | {"/etc/slurm/gres.conf": devices if node["count"] else ""}
        own["/etc/slurm/cgroup.conf"] = "CgroupPlugin=cgroup/v1"
        packages = [one for one in PACKAGES if one != "slurmctld" or node is nodes[0]]
        commands = [
            f"DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends {' '.join(packages)}",
            *(f"echo {quote(text)} >{path}" for path, text in own.items()),
            f"systemctl restart munge {' '.join(one for one in packages if one in ('slurmctld', 'slurmd'))}",
        ]
        lab.exec(node["name"], " && ".join(commands))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(install, nodes))
    idle = f'[ "$(sinfo -h -N -t idle -o %t | grep -cx idle)" = {len(names)} ]'
    lab.exec(names[0], f"for _ in $(seq 90); do {idle} && exit; sleep 1; done; sinfo -Nl; exit 1")
