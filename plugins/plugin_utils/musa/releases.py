"""Which driver, libraries and kernels belong to which MUSA SDK. Their version numbers have little in common."""

from __future__ import annotations

import re

from ansible_collections.accelops.cluster.plugins.plugin_utils.versions import numbers

Line = tuple[int, ...]  # an SDK's major and minor version; empty if unknown

# The major and minor version of each part that an SDK is known to ship.
PARTS: dict[Line, dict[str, Line]] = {
    (3, 0): {"mudnn": (2, 6), "mccl": (1, 6), "smartio": (1, 2)},
    (3, 1): {"mudnn": (2, 7), "mccl": (1, 7), "smartio": (1, 2), "triton": (1, 0)},
    (4, 0): {"mudnn": (2, 8), "mccl": (1, 8), "smartio": (1, 2), "triton": (1, 1)},
    (4, 1): {"mudnn": (2, 9), "mccl": (1, 9), "triton": (1, 2)},
    (4, 3): {"mudnn": (3, 1), "mccl": (2, 1)},
    (5, 2): {"mudnn": (3, 4), "mccl": (2, 4)},
}
# Both the package's version and the one that mthreads-gmi prints. From 5.0 on they are the SDK's.
DRIVERS: dict[str, Line] = {
    r"^1\.2\.0$": (3, 0),
    r"^2\.7\.|kuae1\.3": (3, 1),
    r"^2025\.07\.01|kuae2\.0": (4, 1),
    r"^3\.0\.": (4, 0),
    r"^3\.3\.": (4, 3),
}
REPORTED_AS = {"2025.07.01-57927-Ubuntu+c9fefb7a6": "3.0.0-rc-KuaE2.0"}
FIRST_FOR_ARCHITECTURE: dict[str, Line] = {"31": (4, 0)}
USUAL_KERNEL = "5.15.0-105-generic"


def line(version: str | None) -> Line:
    found = numbers(version or "")
    return found[:2] if len(found) > 1 else ()


def driver_line(version: str | None) -> Line:
    known = (sdk for form, sdk in DRIVERS.items() if re.search(form, version or "", re.IGNORECASE))
    return next(known, line(version) if (5,) <= line(version) < (100,) else ())


def dotted(sdk: Line) -> str:
    return ".".join(map(str, sdk))


def driver_fits(driver: str | None, sdk: Line) -> bool:
    """A newer driver serves an older toolkit of its major version. What is unknown is left to musaInfo."""
    own = driver_line(driver)
    return not (own and sdk) or (own[0] == sdk[0] and own >= sdk)


def part_fits(kind: str, version: str | None, sdk: Line) -> bool:
    owners = [one for one, parts in PARTS.items() if parts.get(kind) == line(version)]
    return not (owners and sdk) or sdk in owners


def matches(pin: str, version: str | None) -> bool:
    """2.7 stands for 2.7.0-rc3-0822, and rc3.1.0 for 3.1.0."""
    form = re.escape(re.sub(r"^(rc|v)", "", pin, flags=re.IGNORECASE)) + r"($|[-._+])"
    return any(re.match(form, name, re.IGNORECASE) for name in (version, REPORTED_AS.get(version or "")) if name)


def kernel_fits(sdk: Line, kernel: str) -> bool:
    """Only the drivers of SDK 3 have published limits: Linux 5.4 to 5.15, and not Ubuntu's 5.15.0-127."""
    if not sdk or sdk >= (4,):
        return True
    build = re.match(r"5\.15\.0-([0-9]{1,3})-", kernel)
    return (5, 4) <= line(kernel) <= (5, 15) and not (build and int(build[1]) >= 127)
