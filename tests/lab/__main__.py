"""The test lab: simulated accelerator nodes in containers. See docs/lab.md."""

import argparse
import os
import sys

import yaml

from . import cluster, engine, images, spec
from .cache import HOME, LabError, say


def _parser():
    parser = argparse.ArgumentParser("python -m tests.lab", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name, text, node=False):
        command = commands.add_parser(name, help=text)
        command.add_argument("--name", default=cluster.DEFAULT_NAME, help="the lab's name")
        if node:
            command.add_argument("node")
        return command

    add("up", "start bare nodes and write the inventory").add_argument("file", nargs="?", default=spec.DEFAULT)
    add("build", "only build the image and the mirror").add_argument("file", nargs="?", default=spec.DEFAULT)
    add("down", "remove a lab")
    add("exec", "run a shell command on a node, or open a shell", node=True).add_argument("words", nargs="...")
    add("fault", "set FAULT=VALUE; with none, clear them all", node=True).add_argument("faults", nargs="*")
    for name in ("reboot", "power-off", "power-on"):
        add(name, f"{name.replace('-', ' ')} a node", node=True)
    add("list", "name the labs")
    add("clean", "remove every lab of this clone, with its images, cache and private engine")
    return parser


def main():
    options = _parser().parse_args()
    lab = cluster.Lab(options.name)
    if options.command == "up":
        lab.up(options.file)
        say(f"the inventory is {os.path.relpath(lab.inventory)}")
    elif options.command == "build":
        images.prepare(spec.load(options.file))
    elif options.command == "down":
        lab.down()
    elif options.command == "exec":
        shell = ["bash", "-c", " ".join(options.words)] if options.words else ["bash", "-l"]
        mode = "-it" if sys.stdin.isatty() and sys.stdout.isatty() else "-i"
        os.execvpe("docker", ["docker", "exec", mode, lab.container(options.node), *shell], engine.environment())
    elif options.command == "fault" and options.faults:
        pairs = [word.partition("=")[::2] for word in options.faults]
        lab.set_faults(options.node, **{k: v or None if k == "kernel_log" else yaml.safe_load(v) for k, v in pairs})
    elif options.command == "fault":
        lab.clear_faults(options.node)
    elif options.command == "list":
        for folder in sorted(HOME.glob("labs/*")):
            print(f"{folder.name}: {' '.join(cluster.Lab(folder.name).spec['nodes'])}")
    elif options.command == "clean":
        cluster.clean()
    else:
        getattr(lab, options.command.replace("-", "_"))(options.node)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"lab: {error}")
