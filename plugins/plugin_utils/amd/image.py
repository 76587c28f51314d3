"""The image in which Linpack is built and run: the user's ROCm image, with the tools that it lacks."""

from __future__ import annotations

import hashlib
from typing import Any

from ansible_collections.accelops.cluster.plugins.plugin_utils.amd import choice
from ansible_collections.accelops.cluster.plugins.plugin_utils.wanted import BANNER, PREFIX

FOLDER = f"{PREFIX}/rocm-image"
PACKAGES = "build-essential cmake git perl zlib1g-dev openssh-client rocblas-dev rocrand-dev roctracer-dev"
# An image that has everything needs no repository.
RECIPE = rf"""USER root
RUN command -v cmake && command -v git && command -v g++ && command -v make && command -v ssh \
    && ls /opt/rocm/lib/cmake/rocblas /opt/rocm/lib/cmake/rocrand \
    || (apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends {PACKAGES})
"""


def dockerfile(settings: dict[str, Any]) -> str:
    return f"{BANNER}FROM {settings['rocm_hpl_image']}\n{RECIPE}"


def name(settings: dict[str, Any]) -> str:
    return f"localhost/accelops-rocm-hpl:{hashlib.sha256(dockerfile(settings).encode()).hexdigest()[:12]}"


def release(settings: dict[str, Any]) -> choice.Release | None:
    """The ROCm that its tag begins with, as in rocm/dev-ubuntu-22.04:5.3-complete or rocm/pytorch:rocm6.2_py3."""
    tag = settings["rocm_hpl_image"].partition("@")[0].rpartition("/")[2].partition(":")[2].removeprefix("rocm")
    return choice.release(tag) if tag.startswith(("5.", "6.", "7.")) else None
