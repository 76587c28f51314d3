import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.vendors import NVIDIA
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.nvidia import choice
from ansible_collections.accelops.cluster.plugins.plugin_utils.preflight import draft
from tests.unit import factory

ROLES = ("nvidia_driver", "mpi", "cuda_nccl")
SWITCHED = {"nvswitches": ["0000:80:00.0"]}


def gpu(**arguments):
    return factory.node(roles=ROLES, **arguments)


def planned(node, role="nvidia_driver", phase="install"):
    return factory.plan(factory.cluster(node), node, role, phase)


def problems(node):
    return "\n".join(draft(node, factory.cluster(node)).problems)


def put_cuda(node, version):
    home = f"/usr/local/cuda-{version}"
    for folder in (home, "/usr/local/cuda"):
        factory.put_file(node, f"{folder}/version.json", json.dumps({"cuda": {"version": f"{version}.1"}}))
        factory.put_file(node, f"{folder}/bin/nvcc")
        node.file(f"{folder}/bin/nvcc")["real"] = f"{home}/bin/nvcc"
    factory.put_file(node, "/usr/local/cuda", kind="directory", link="/etc/alternatives/cuda")
    factory.put_file(node, "/etc/alternatives/cuda", kind="directory", link=home)


@pytest.mark.parametrize(
    ("system", "model", "version", "expected"),
    [
        ("debian12", "A800", None, ["nvidia-fabricmanager=580.178.04-*", "nvidia-kernel-open-dkms=580.178.04-*"]),
        (
            "ubuntu2204",
            "A800",
            "550.90.07",
            ["nvidia-fabricmanager-550=550.90.07-*", "nvidia-driver-550-open=550.90.07-*"],
        ),
        ("ubuntu2404", "H100", "595", ["nvidia-fabricmanager=595.91.07-*", "nvidia-open=595.91.07-*"]),
        ("ubuntu2204", "V100", None, ["cuda-drivers-580=580.178.04-*"]),
        ("rocky9", "A800", "550.90.07", ["nvidia-fabric-manager-550.90.07-*", "kmod-nvidia-open-dkms-550.90.07-*"]),
    ],
)
def test_packages_by_system_gpu_and_branch(system, model, version, expected):
    _, work = planned(gpu(system=system, model=model, platform=SWITCHED, nvidia_driver_version=version))
    assert set(expected) <= set(work.packages)


def test_no_fabric_manager_without_switches():
    assert not [package for package in planned(gpu())[1].packages if "fabric" in package]


def test_a_working_driver_is_kept_and_gets_its_own_fabric_manager():
    node = gpu(platform=SWITCHED)
    factory.put_driver(node, "nvidia", "550.90.07")
    factory.put_package(node, "nvidia-utils-550-server", "550.90.07-0ubuntu1")
    wanted, work = planned(node)
    assert work.packages == ["nvidia-fabricmanager-550=550.90.07-*"]
    assert (work.holds, work.may_remove) == (["nvidia-fabricmanager-550", "nvidia-utils-550-server"], False)
    assert wanted.driver is None
    assert choice.cuda(node).version == "12.4"


def test_a_pin_replaces_a_driver_and_earns_a_reboot():
    node = gpu(nvidia_driver_version="580")
    factory.put_driver(node, "nvidia", "550.90.07")
    assert "/run/accelops/reboot-nvidia_driver" in [file["dest"] for file in planned(node)[1].files]


def test_a_pin_that_apt_refused_does_not_take_over_the_sites_driver():
    node = gpu(nvidia_driver_version="550.90.70")
    factory.put_driver(node, "nvidia", "535.183.01")
    work = planned(node)[1]
    work.packages = work.holds = []
    factory.apply(node, work)
    node.settings["nvidia_driver_version"] = None
    _, work = planned(node)
    assert work.packages == []
    assert {"path": "/run/accelops/reboot-nvidia_driver", "state": "absent"} in work.entries


def test_ubuntus_precompiled_driver_is_left_to_follow_its_kernel():
    node = gpu(system="ubuntu2204", platform=SWITCHED)
    factory.put_driver(node, "nvidia", "550.90.07")
    factory.put_package(node, "nvidia-kernel-common-550", "550.90.07-0ubuntu1")
    factory.put_package(node, "linux-modules-nvidia-550-generic", "5.15.0-119.129")
    _, work = planned(node)
    assert work.holds == []
    assert any("Pin-Priority: 50" in file["content"] for file in work.files)


def test_on_el_dkms_needs_epel_and_brings_no_other_kernel():
    kernel = "5.14.0-427.13.1.el9_4.x86_64"
    node = gpu(system="rocky9", platform={"kernel": kernel, "boot": {"next_kernel": kernel}})
    assert "Enable EPEL" in problems(node)
    factory.put_file(node, "/etc/yum.repos.d/extra.repo", "[epel]\n")
    assert problems(node) == ""
    assert "kernel-devel-matched-5.14.0-427.13.1.el9_4" in planned(node)[1].packages


def test_a_driver_that_did_not_build_stops_the_node_before_its_reboot():
    node = gpu()
    factory.apply(node, planned(node)[1])
    assert "has no nvidia module" in problems(node)
    factory.put_driver(node, "nvidia", "580.178.04", loaded=False)
    assert problems(node) == ""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"nvidia_driver_version": "550.90.07", "cuda_nccl_cuda_version": "13.0"}, "needs driver 580 or newer"),
        ({"model": "V100", "cuda_nccl_cuda_version": "13.0"}, "before Turing"),
        ({"model": "V100", "nvidia_driver_version": "595"}, "before Turing"),
        ({"model": "V100", "nvidia_driver_modules": "open"}, "need Turing"),
        ({"model": "B200", "nvidia_driver_version": "550.90.07"}, "too old"),
        ({"cuda_nccl_tests_version": "2.13.9"}, "does not compile with CUDA 13.0"),
        ({"mpi_hpcx_source": "https://x.invalid/hpcx-v2.17.1-cuda12-x86_64.tbz"}, "built for CUDA 12"),
        ({"cuda_nccl_runfile": "cuda_12.5.0_555.42.02_linux.run"}, "is missing"),
        ({"platform": {"secure_boot": True}}, "Secure Boot"),
        ({"platform": {"is_root": False}}, "not root"),
    ],
)
def test_preflight_refuses(arguments, said):
    assert said in problems(gpu(**arguments))


def test_preflight_gives_every_problem_at_once():
    node = gpu(platform={"secure_boot": True}, cuda_nccl_tests_version="2.13.9")
    node.state["space"] = {folder: {"mount": "/", "free_mib": 900} for folder in node.state["space"]}
    assert all(said in problems(node) for said in ("Secure Boot", "does not compile", "900 MiB free"))


def test_an_installed_cuda_is_kept_and_stays_the_default():
    node = gpu()
    put_cuda(node, "12.4")
    assert not [package for package in planned(node, "cuda_nccl", "configure")[1].packages if "toolkit" in package]
    node.settings["cuda_nccl_cuda_version"] = "12.9"
    _, work = planned(node, "cuda_nccl", "configure")
    assert {"cuda-toolkit-12-9", "libnccl2=2.*-*+cuda12.9"} <= set(work.packages)
    assert work.alternatives == {"cuda": "/usr/local/cuda-12.4"}


def test_an_existing_source_for_the_repository_is_not_doubled():
    node = gpu()
    line = "deb [signed-by=/k.gpg] https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/ /\n"
    factory.put_file(node, "/etc/apt/sources.list.d/cuda.list", f"# {line}")
    assert any("sources.list.d" in file["dest"] for file in planned(node)[1].files)
    factory.put_file(node, "/etc/apt/sources.list.d/cuda.list", line)
    assert not any("sources.list.d" in file["dest"] for file in planned(node)[1].files)


@given(
    st.sampled_from([model.name for model in NVIDIA.models]),
    st.sampled_from(sorted(factory.SYSTEMS)),
    st.sampled_from([None, "535.183.01", "550.90.07", "570.86.15", "580", "610"]),
)
def test_the_chosen_cuda_always_runs_on_the_driver_and_compiles_for_the_gpu(model, system, version):
    node = gpu(model=model, system=system, nvidia_driver_version=version)
    try:
        cuda, driver = tuple(map(int, choice.cuda(node).version.split("."))), choice.driver(node)
    except Refusal:
        assert version or system == "debian13"
        return
    architecture = int(node.models(NVIDIA)[0].architecture)
    assert driver.branch >= {11: 450, 12: 525, 13: 580}[cuda[0]]
    assert architecture >= 75 or (cuda < (13, 0) and not driver.open_modules)
    assert architecture < 100 or cuda >= (12, 8)
