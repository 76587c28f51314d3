"""Cambricon's driver, from its deb or rpm."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any

from ansible_collections.accelops.cluster.plugins.module_utils import mlu_lockdown
from ansible_collections.accelops.cluster.plugins.module_utils.vendors import MLU
from ansible_collections.accelops.cluster.plugins.plugin_utils import kernels
from ansible_collections.accelops.cluster.plugins.plugin_utils.cluster import Cluster
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.ledger import reboot_marker
from ansible_collections.accelops.cluster.plugins.plugin_utils.mlu import driver, packages
from ansible_collections.accelops.cluster.plugins.plugin_utils.nodes import Node
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import File, Package, Wanted, Watch

OPTIONS = "/etc/modprobe.d/cambricon-drv.conf"  # every install overwrites it
SHIPPED_OPTIONS = "/usr/src/cambricon*/dkms/cambricon-drv.conf"
KEPT_OPTIONS = "/etc/modprobe.d/cambricon-kept.conf"  # read after the other, so its values stand
LOCK_DOWN = "make cnmon and the package's scripts writable by root alone, and give apt its sandbox back"


def check(settings: dict[str, Any]) -> list[str]:
    pin, file = settings["mlu_driver_version"], driver.given(settings)
    if pin and not packages.VERSION.fullmatch(pin):
        return [f"mlu_driver_version must be a version such as 5.10.22, not {pin!r}."]
    if settings["mlu_driver_package"] and not file:
        return ["mlu_driver_package must be a deb or rpm under Cambricon's own name, which holds its version."]
    if settings["mlu_driver_sha256"] and not file:
        return ["mlu_driver_sha256 needs mlu_driver_package, the file that it is about."]
    if pin and file and not packages.matches(pin, file.version):
        return [f"mlu_driver_version is {pin}, but mlu_driver_package is {file.artifact.name}."]
    return []


def watch(settings: dict[str, Any]) -> Watch:
    texts = [mlu_lockdown.APT_SETTINGS, OPTIONS, SHIPPED_OPTIONS, KEPT_OPTIONS]
    return (
        Watch(stats=list(mlu_lockdown.PROGRAMS), texts=texts, packages=["gcc", "make"]) + driver.WATCH + kernels.WATCH
    )


def install(node: Node, cluster: Cluster) -> Wanted | None:
    if not driver.cards(node):
        return None
    wanted = Wanted()
    if driver.is_due(node):
        _add_package(node, cluster, wanted)
    elif not driver.report(node)["devices"] or node.file(reboot_marker("mlu_driver")):
        # dnf takes a failed script for a mere warning.
        wanted.problems += kernels.unbuilt_problems(node, driver.MODULE)
    if wanted.packages or _is_open(node):
        wanted.steps["lock_down"] = LOCK_DOWN
    return wanted


def _add_package(node: Node, cluster: Cluster, wanted: Wanted) -> None:
    wanted.problems += kernels.secure_boot_problems(node, driver.MODULE, "mlu_driver_key_enrolled")
    old = driver.installed(node)
    if driver.report(node)["devices"] and not old:
        version = driver.report(node)["driver_version"]
        wanted.problems.append(f"Its driver {version} is in no package. Remove it before pinning another.")
    try:
        file = driver.given(node.settings) or _find(node, cluster)
    except Refusal as refusal:
        wanted.problems.append(str(refusal))
        return
    if not file.suits(node):
        wanted.problems.append(f"mlu_driver_package is {file.artifact.name}, which is not for this system.")
    wanted.packages += [*kernels.build_packages(node), Package("gcc"), Package("make")]
    wanted.packages.append(Package(file.name, file=file.artifact, again=True))
    wanted.disk_mib = {"/usr": 1500, "/var": 1000}
    wanted.disruptive, wanted.driver = True, "Cambricon's driver"
    # The package's name changes with the release, and neither conflicts with the other.
    if others := [name for name in old if name != file.name]:
        wanted.steps["remove"] = f"remove {' and '.join(others)} first"
        wanted.data["remove"] = others
    _keep_options(node, wanted)


def _find(node: Node, cluster: Cluster) -> packages.PackageFile:
    old_cards = [model.name for model in node.models(MLU)] == ["MLU270"]
    form = r"neuware-mlu270-driver.*" if old_cards else r"cambricon-mlu-driver.*"
    pin, variables = node.settings["mlu_driver_version"], "mlu_driver_version or mlu_driver_package"
    return packages.find(node, cluster.library(node), "Cambricon's driver", form, pin, variables)


def _keep_options(node: Node, wanted: Wanted) -> None:
    def settings(pattern: str) -> list[str]:
        texts = [text or "" for path, text in node.state["texts"].items() if fnmatchcase(path, pattern)]
        lines = (line.strip() for text in texts for line in text.splitlines())
        return [line for line in lines if line and not line.startswith("#")]

    known = settings(SHIPPED_OPTIONS) + settings(KEPT_OPTIONS)
    if own := [line for line in settings(OPTIONS) if line not in known]:
        earlier = (
            node.text(KEPT_OPTIONS) or "# The site's lines from cambricon-drv.conf, which each install overwrites."
        )
        wanted.files.append(File(KEPT_OPTIONS, "\n".join([earlier.rstrip("\n"), *own, ""]), shared=True))


def _is_open(node: Node) -> bool:
    return mlu_lockdown.NO_SANDBOX in (node.text(mlu_lockdown.APT_SETTINGS) or "").splitlines() or any(
        found["type"] == "file" and int(found["mode"], 8) & mlu_lockdown.OTHERS_WRITE
        for path, found in node.state["paths"].items()
        if any(fnmatchcase(path, pattern) for pattern in mlu_lockdown.PROGRAMS)
    )


def verify(node: Node, cluster: Cluster) -> Wanted | None:
    cards, report = driver.cards(node), driver.report(node)
    if not cards:
        return None
    wanted, seen = Wanted(), len(report["devices"])
    if driver.needs_loading(node, cluster):
        wanted.steps["load"] = f"load {driver.MODULE}, and wait for the cards"
        wanted.data = {"module": driver.MODULE, "last_device": driver.last_device(node)}
    fix = "Read `dmesg`, where a card that has started logs `boot ok`. Power-cycle the node, or reseat the card."
    if report["error"]:
        wanted.findings.append(Finding("mlu_driver", "critical", f"cnmon fails: {report['error']}", fix))
    elif seen < cards:
        wanted.findings.append(Finding("mlu_driver", "critical", f"cnmon lists {seen} of its {cards} MLUs.", fix))
    return wanted
