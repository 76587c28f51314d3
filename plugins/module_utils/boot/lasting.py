"""The files that give our arguments to every boot, and to kernels that are installed later."""

from __future__ import annotations

import re
import shlex
from typing import Sequence

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline, files, script
from ansible_collections.accelops.cluster.plugins.module_utils.boot.loader import Loader
from ansible_collections.accelops.cluster.plugins.module_utils.boot.record import Record

DEFAULTS = "/etc/default/grub"
DROP_IN = "/etc/default/grub.d/zz-accelops.cfg"  # after every numbered or named one
NEW_KERNELS = "/etc/kernel/cmdline"
OPTIONS = re.compile(r"^(options[ \t]+)(.*)$", re.MULTILINE)
OURS = re.compile(r"^# Arguments: (.*)\n# New to this node: (.*)$", re.MULTILINE)


def defaults_path(loader: Loader) -> str:
    return loader.tree.path(DROP_IN if loader.kind == "grub" else DEFAULTS)


def recall(loader: Loader) -> Record:
    """The record or, if that was lost, what our lines among GRUB's settings say of themselves."""
    record = Record.load(loader.tree)
    found = OURS.search(files.block(files.read(defaults_path(loader))))
    if found and not record.kept:
        record.kept, record.added = found.group(1).split(), cmdline.options(found.group(2).split())
    return record


def header(arguments: Sequence[str], added: Sequence[str]) -> str:
    return (
        "# Edits the kernel's arguments. The iommu_grub role overwrites changes made here.\n"
        f"# Arguments: {' '.join(arguments)}\n# New to this node: {' '.join(cmdline.change([], added).added)}\n"
    )


def defaults_text(loader: Loader, line: str, arguments: Sequence[str], retired: Sequence[str]) -> str:
    """Shell that edits whatever the two variables hold by then. `line` is what they hold today."""
    words, spell = script.split(line)[0], script.quote if loader.kind == "bls" else script.escape
    replaced, added = cmdline.change([script.value(word) for word in words], arguments, retired)
    ours = [spell(word) for word in added]
    # Ours are taken out too, since package scripts copy the outcome back into the settings.
    edits = {word: spell(replaced[script.value(word)]) for word in words if script.value(word) in replaced}
    edits.update(dict.fromkeys(ours, ""))
    if not edits:
        return ""
    commands = [
        "s/[[:space:]]{}[[:space:]]/ {}/".format(
            re.sub(r"([\\/.*\[^$])", r"\\\1", old), re.sub(r"([\\/&])", r"\\\1", new + " " if new else "")
        )
        for old, new in edits.items()
    ]
    return "\n".join(
        [
            "accelops_edit() {",
            "  printf ' %s ' \"$1\" | sed -e :again \\",
            *(f"    -e {shlex.quote(command)} \\" for command in commands),
            "    -e 't again' -e 's/^ *//' -e 's/ *$//'",
            "}",
            # Indented, since grubby and kdumpctl overwrite every line that starts with the name.
            f"  GRUB_CMDLINE_LINUX={shlex.quote(' '.join([*ours, '']))}"
            + '"$(accelops_edit "${GRUB_CMDLINE_LINUX-}")"',
            '  GRUB_CMDLINE_LINUX_DEFAULT="$(accelops_edit "${GRUB_CMDLINE_LINUX_DEFAULT-}")"',
            "",
        ]
    )


def snippet_texts(loader: Loader, arguments: Sequence[str], retired: Sequence[str]) -> dict[str, str]:
    """Where each entry has a file: those files, and the line for new ones, as they should be.

    grubby would not do, since it replaces arguments by name and so drops the node's other pci= options.
    """

    def options(found: re.Match[str]) -> str:
        return found.group(1) + script.rewrite(found.group(2), arguments, retired, script.quote)

    texts = {path: OPTIONS.sub(options, files.read(path)) for path in loader.snippets()}
    line = files.read(loader.tree.path(NEW_KERNELS)) if texts else ""
    if line.strip():
        edited = script.rewrite(line.strip(), arguments, retired, script.quote)
        texts[loader.tree.path(NEW_KERNELS)] = line if edited == line.strip() else edited + "\n"
    return texts


def intact(loader: Loader, record: Record) -> bool:
    return files.block(files.read(defaults_path(loader))) == record.defaults and all(
        files.read(path) == text for path, text in snippet_texts(loader, record.kept, ()).items()
    )
