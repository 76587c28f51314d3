"""What the vendor's tools must say of an installed driver and toolkit. Several of them fail with exit status 0."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils.musa.installer import HOME, inside
from ansible_collections.accelops.cluster.plugins.module_utils.parsers import clinfo, musa_info
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.parts import architectures
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.present import Present
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.releases import driver_line
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.stack import cards
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import Watch

PLATFORM = "Moore Threads OpenCL"
NOT_FOUND = 127


def _with_driver(command: str) -> list[str]:
    """On another vendor's node, clinfo would wake that vendor's driver."""
    return ["sh", "-c", f"[ -e /sys/module/mtgpu ] && LD_LIBRARY_PATH={HOME}/lib exec {command}"]


DRIVER_WATCH = Watch(late_commands={"clinfo": _with_driver("clinfo")}, commands={"has clinfo": ["which", "clinfo"]})


def toolkit_watch(settings: dict[str, Any]) -> Watch:
    container = settings["musa_toolkit_container"]
    tools = ["driver_version_query", *(["musaInfo"] if container else [])]
    return Watch(late_commands={tool: inside(container, _with_driver(f"{HOME}/bin/{tool}")) for tool in tools})


def _answer(present: Present, command: str) -> dict[str, Any]:
    return present.node.state["commands"].get(command) or {"rc": None, "stdout": "", "error": "it did not run"}


def driver(present: Present) -> list[Finding]:
    seen, count = len(present.facts.get("devices") or []), cards(present.node)
    if seen < count:
        message = f"mthreads-gmi sees {seen} of its {count} GPUs. {present.facts.get('error') or ''}".strip()
        fix = "Read `dmesg | grep -i mtgpu`, and check that the BIOS has Above 4G and Resizable BAR on."
        return [] if "health" in present.node.roles else [Finding("musa_driver", "critical", message, fix)]
    answer = _answer(present, "clinfo")
    found = clinfo.parse(answer["stdout"])
    if PLATFORM in found.platforms:
        return []
    why = answer["error"] if answer["rc"] != 0 else found.error or f"it lists only {', '.join(found.platforms)}"
    message = f"clinfo does not list the platform {PLATFORM}: {why}."
    # From SDK 4 on the vendor's own checks leave OpenCL out, and the rpm systems do not all ship clinfo.
    if driver_line(present.driver) >= (4,) or (answer["rc"] == NOT_FOUND and not present.node.is_debian):
        return [Finding("musa_opencl", "info", message)]
    fix = "Run `ldconfig`, and check /etc/OpenCL/vendors and the modes of /dev/dri/render*."
    return [Finding("musa_opencl", "critical", message, fix)]


def built_for(present: Present, check: str, *components: str) -> list[Finding]:
    """Of these components, or else of all but MCCL."""
    needed = architectures(present.node)
    built = present.versions.get("architectures") or {}
    wrong = [
        f"{name} ({', '.join(targets)})"
        for name, targets in built.items()
        if (name in components if components else name != "mccl") and targets and not needed <= set(targets)
    ]
    message = (
        f"Its GPUs have architecture {', '.join(sorted(needed))}, but these are built for others: {', '.join(wrong)}."
    )
    return [Finding(check, "critical", message, "Install the SDK that is made for this model.")] if wrong else []


def toolkit(present: Present) -> list[Finding]:
    again = "Install the toolkit again: remove its folder, then run the playbook."
    if error := present.versions["error"]:
        return [Finding("musa_toolkit", "critical", f"musa_version_query failed: {error}", again)]
    findings = built_for(present, "musa_architecture")
    if lacking := [
        name for name in ("musa_toolkits", "mcc", "musa_runtime") if name not in present.versions["versions"]
    ]:
        findings.append(Finding("musa_toolkit", "critical", f"musa_version_query lacks {', '.join(lacking)}.", again))
    if not present.facts.get("devices"):
        message = "The toolkit could not be tried, since the driver sees no GPU."
        return [*findings, Finding("musa_runtime", "unknown", message, "Run the role musa_driver.")]
    return findings + (_runtime(present) or _driver_query(present))


def _runtime(present: Present) -> list[Finding]:
    answer = _answer(present, "musaInfo")
    found = asdict(musa_info.parse(answer["stdout"])) if present.container else present.facts.get("runtime")
    error = (found["error"] if found else "it is not installed") or ""
    if present.container and answer["rc"] != 0 and not answer["stdout"].strip():
        error = answer["error"]
    opened, seen = len(found["devices"]) if found else 0, len(present.facts["devices"])
    if "(803)" in error:
        message = f"Driver {present.driver} does not fit toolkit {present.toolkit}; musaInfo says {error}"
        fix = "Set musa_driver_version and musa_toolkit_version to those of one SDK."
    elif error or opened < (1 if present.container else seen):  # a container may be given only some of them
        message = f"musaInfo opens {opened} of its {seen} GPUs. {error}".strip()
        fix = "Give the container /dev/mtgpu.* and /dev/dri." if present.container else "Read `dmesg | grep -i mtgpu`."
    else:
        return []
    return [Finding("musa_runtime", "critical", message, fix)]


def _driver_query(present: Present) -> list[Finding]:
    """Its layout is not published, and the guides of later SDKs no longer name it."""
    answer = _answer(present, "driver_version_query")
    if answer["rc"] == NOT_FOUND and "shared libraries" not in answer["error"]:
        return [Finding("musa_toolkit", "info", "This toolkit has no driver_version_query.")]
    if answer["rc"] == 0 and answer["stdout"].strip():
        return []
    message = f"driver_version_query failed: {answer['error'] or 'it printed nothing'}"
    return [Finding("musa_toolkit", "critical", message, "Check that the driver and the toolkit come from one SDK.")]
