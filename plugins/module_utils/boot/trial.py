"""The menu entry that tries new arguments for one boot."""

from __future__ import annotations

from typing import Mapping, Sequence

from ansible_collections.accelops.cluster.plugins.module_utils.boot import cmdline, script
from ansible_collections.accelops.cluster.plugins.module_utils.boot.script import BootError, Entry

ID = "accelops-trial"
# One would make the trial the default, and the other would hold the next boot at the menu.
DROPPED = ("savedefault", "recordfail")


def check_line(kernel: str, text: str, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
    """Raises unless a kernel would get the arguments from this line."""
    rest = script.split(text)[1]
    if rest and not rest.startswith("#"):
        raise BootError(
            f"GRUB cuts the kernel's arguments off before `{rest}`. In its settings, write a semicolon as \\; "
            "and close every quote, then generate grub.cfg again."
        )
    words = script.values(text, variables)
    undone = cmdline.lacking(words, arguments)
    if undone:
        raise BootError(f"Another of GRUB's settings or variables undoes {' '.join(undone)}: {' '.join(words)}")
    length = len(" ".join([f"BOOT_IMAGE={kernel}", *words]).encode("utf-8", "replace"))
    if length > cmdline.LONGEST:
        raise BootError(
            f"The kernel's command line would be {length} bytes long, and it reads only {cmdline.LONGEST}. "
            "Remove some arguments, or name the bridges by id in iommu_grub_acs_bridges."
        )


def menu_entry(
    default: Entry, arguments: Sequence[str], retired: Sequence[str], variables: Mapping[str, str], one_shot: bool
) -> str:
    """A copy of the default entry that differs in the arguments alone."""
    header = ["menuentry", "'Trial of new kernel arguments (accelops.cluster)'", *default.access, "--id", ID, "{"]
    lines = [" ".join(header)]
    for line in default.body:
        found = script.LINUX.fullmatch(line)
        if found:
            text = script.rewrite(found.group(3).strip(), arguments, retired)
            check_line(found.group(2), text, arguments, variables)
            lines.append(f"{found.group(1)} {text}")
        elif line.strip() not in DROPPED:
            lines.append(line)
    # The fallback is for a kernel that was removed while the trial waited. The menu is the way out of a bad trial
    # where GRUB would choose it again.
    settings = ["fallback=0"] if one_shot else ["fallback=0", "timeout_style=menu", "timeout=10"]
    lines += ["}", f'if [ "${{default}}" = {ID} ]; then', *(f"\tset {setting}" for setting in settings), "fi", ""]
    return "\n".join(lines)


def no_way_back(storage: str) -> str:
    return (
        f"GRUB cannot write to {storage}, so a power cycle starts the trial again: if the node does not come back, "
        "choose its usual entry in the boot menu, at its console"
    )
