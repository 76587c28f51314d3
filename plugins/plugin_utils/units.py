"""systemd units that apply a setting now and at every boot."""

from __future__ import annotations

from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import BANNER, UNITS, File, Unit, Wanted


def add_unit(wanted: Wanted, name: str, unit: list[str], service: list[str], undone: bool = False) -> None:
    """Adds accelops-<name>.service, from the lines of its [Unit] and [Service] sections."""
    lines = ["[Unit]", *unit, "", "[Service]", *service, "", "[Install]", "WantedBy=multi-user.target", ""]
    wanted.files.append(File(f"{UNITS}/accelops-{name}.service", BANNER + "\n".join(lines)))
    wanted.units.append(Unit(f"accelops-{name}.service", undone=undone))


def add_setting(
    wanted: Wanted, name: str, description: str, commands: list[str], undone: bool = False, after: str = ""
) -> None:
    """`undone` says that the setting is not in effect, though the unit may have run."""
    unit = [f"Description={description}", *([f"After={after}"] if after else [])]
    service = ["Type=oneshot", "RemainAfterExit=yes", *(f"ExecStart={command}" for command in commands)]
    add_unit(wanted, name, unit, service, undone)
