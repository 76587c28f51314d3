"""Writes a lab's inventory: one INI file with absolute paths, which works from any folder."""

import shlex

NOTE = "This run used a test lab: its accelerators are simulated, and so are their bandwidth figures."


def render(lab, folder):
    options = [f'UserKnownHostsFile="{folder}/known_hosts"', "StrictHostKeyChecking=yes", "IdentitiesOnly=yes"]
    variables = {
        "ansible_user": lab["login"],
        "ansible_ssh_private_key_file": f"{folder}/shared/keys/_login",
        "ansible_ssh_common_args": " ".join(f"-o {shlex.quote(option)}" for option in options),
        "ansible_python_interpreter": "/usr/bin/python3",
        "cluster_mirror": f"http://{lab['services']}",
        "cluster_artifacts_dir": f"{folder}/artifacts",
        "cluster_cache_dir": f"{folder}/cache",
        "cluster_report_note": NOTE,
    }
    if any("cambricon" in node["vendors"] for node in lab["nodes"].values()):
        variables["mlu_paddle_method"] = "pip"  # A node cannot run containers.
    lines, groups = ["[compute]"], {}
    for name, node in lab["nodes"].items():
        own = [f"{key}={shlex.quote(repr(value))}" for key, value in node["vars"].items()]
        lines.append(" ".join([name, f"ansible_host={node['address']}", *own]))
        for group in node["groups"]:
            groups.setdefault(group, []).append(name)
    for group, members in groups.items():
        lines += ["", f"[{group}]", *members]
    lines += ["", "[compute:vars]", *(f"{key}={value!r}" for key, value in (variables | lab["vars"]).items())]
    return "\n".join(lines) + "\n"


def ssh_config(lab, folder):
    hosts = "".join(f"Host {name}\n  HostName {node['address']}\n" for name, node in lab["nodes"].items())
    return (
        f'{hosts}Host *\n  User {lab["login"]}\n  IdentityFile "{folder}/shared/keys/_login"\n  IdentitiesOnly yes\n'
        f'  UserKnownHostsFile "{folder}/known_hosts"\n  StrictHostKeyChecking yes\n'
    )
