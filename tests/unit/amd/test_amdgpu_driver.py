import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils.amd import choice
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import amdgpu_driver
from tests.unit import factory

INBOX = {"loaded": True, "on_disk": True, "in_next_kernel": True, "out_of_tree": False, "next_out_of_tree": False}


def bare(model="MI210", **more):
    node = factory.node(model=model, **more)
    node.platform["modules"]["amdgpu"] |= INBOX
    return node


def with_rocm(node, version="6.3.2", package="rocm-core"):
    for home in ("/opt/rocm", f"/opt/rocm-{version}"):
        factory.put_file(node, f"{home}/.info/version", f"{version}-66\n")
    factory.put_file(node, "/etc/alternatives/rocm", kind="directory", link=f"/opt/rocm-{version}")
    if package:
        factory.put_package(node, package, f"{version}.{choice.code(choice.release(version))}-66~22.04")
    return node


def with_dkms(node, code="60302"):
    for name in ("amdgpu-dkms", "amdgpu-dkms-firmware"):
        factory.put_package(node, name, f"6.10.5.{code}-2109964.22.04")
    node.platform["modules"]["amdgpu"] |= {"out_of_tree": True, "next_out_of_tree": True}
    return node


def plan(node, phase="install"):
    return factory.plan(factory.cluster(node), node, "amdgpu_driver", phase)


def addresses(wanted):
    texts = [file.content for file in wanted.files if file.path.endswith((".sources", ".repo"))]
    lines = [line for text in texts for line in text.splitlines() if "radeon" in line]
    return {line.partition("https://repo.radeon.com/")[2].rstrip("/") for line in lines}


def drivers(work):
    return [name for name in work.packages if name.startswith("amdgpu-dkms=")]


@pytest.mark.parametrize(
    ("system", "version", "expected"),
    [
        ("debian12", None, {"rocm/apt/7.2.4", "graphics/7.2.4/ubuntu", "amdgpu/30.30.4/ubuntu"}),
        ("ubuntu2404", "7.2.0", {"rocm/apt/7.2", "graphics/7.2/ubuntu", "amdgpu/30.30/ubuntu"}),
        ("debian13", "7.0.2", {"rocm/apt/7.0.2", "graphics/7.0.2/ubuntu", "amdgpu/30.10.2/ubuntu"}),
        ("ubuntu2204", "5.3", {"rocm/apt/5.3", "amdgpu/5.3/ubuntu"}),
        ("rocky9", "6.4.3", {"rocm/el9/6.4.3/main", "amdgpu/6.4.3/el/9.4/main/x86_64"}),
    ],
)
def test_a_bare_node_gets_the_repositories_of_its_release_with_one_key(system, version, expected):
    wanted, work = plan(bare(system=system, amdgpu_driver_rocm_version=version))
    assert addresses(wanted) == expected
    assert sum(not isinstance(file.content, str) for file in wanted.files) == 1
    assert wanted.driver
    assert not wanted.problems
    ending = ("-devel" if system == "rocky9" else "-dev") + choice.full(choice.release(version or "7.2.4"))
    assert {f"rocblas{ending}", f"rocrand{ending}", f"rccl{ending}"} <= set(work.packages)
    assert any(name.startswith("amd-smi") for name in work.packages) == (version != "5.3")


@given(st.sampled_from([None, "5.7.1", "6.2", "6.4.3", "7.0", "7.2.4"]), st.sampled_from([None, "6.4.3", "31.60"]))
def test_what_was_installed_stays_when_the_pins_are_taken_away(rocm, driver):
    node = bare(amdgpu_driver_rocm_version=rocm, amdgpu_driver_version=driver)
    factory.put_file(node, "/lib/modules/6.1.0-30-amd64/build", kind="directory")
    before = choice.rocm(node).home, choice.driver(node)
    factory.apply(node, plan(node)[1])
    with_rocm(node, before[0].removeprefix("/opt/rocm-"), package=None)
    assert not [change for change in plan(node)[1].changes if "keyrings" not in change]
    node.settings |= {"amdgpu_driver_rocm_version": None, "amdgpu_driver_version": None}
    assert (choice.rocm(node).home, choice.driver(node)) == before


def test_a_failed_dkms_build_is_not_hidden_by_the_kernels_own_module():
    node = bare()
    factory.apply(node, plan(node)[1])
    assert "has no amdgpu module" in plan(node)[0].problems[0]
    node.platform["modules"]["amdgpu"]["next_out_of_tree"] = True
    assert not plan(node)[0].problems


@pytest.mark.parametrize("node", [with_rocm(bare()), with_dkms(with_rocm(bare()))], ids=["inbox", "dkms"])
def test_a_sites_stack_is_kept_and_only_gains_the_missing_parts_of_its_release(node):
    factory.put_package(node, "rocblas-dev", "4.3.0.60302-66~22.04")
    wanted, work = plan(node)
    assert not (wanted.driver or wanted.disruptive or work.holds or drivers(work))
    assert "rocrand-dev=*.60302-*" in work.packages
    assert not any(name.startswith("rocblas") for name in work.packages)


def test_a_rocm_from_no_package_is_left_alone():
    assert not plan(with_rocm(bare(system="kylin10"), package=None))[1].packages


@pytest.mark.parametrize(("pin", "expected"), [("7.0.2", ["amdgpu-dkms=*.30100200-*"]), ("6.3.3", []), ("5.7", [])])
def test_a_pinned_rocm_goes_beside_the_sites_and_raises_only_an_older_driver(pin, expected):
    work = plan(with_dkms(with_rocm(bare(amdgpu_driver_rocm_version=pin))))[1]
    assert drivers(work) == expected
    assert work.alternatives == {"rocm": "/opt/rocm-6.3.2"}


def test_on_el_the_repository_tells_the_drivers_release():
    node = bare(system="rocky9", amdgpu_driver_version="6.4.2")
    work = plan(node)[1]
    assert "amdgpu-dkms" in work.packages
    factory.apply(node, work)
    node.platform["modules"]["amdgpu"]["next_out_of_tree"] = True
    assert not plan(node)[0].problems
    node.settings["amdgpu_driver_version"] = "30.30"
    assert "dnf remove" in plan(node)[0].problems[0]


def test_the_kernels_own_module_can_be_asked_for():
    wanted, work = plan(bare(amdgpu_driver_module="inbox"))
    assert not (wanted.driver or drivers(work))
    assert "rocm-core7.2.4" in work.packages


def test_ubuntu_gets_the_extra_modules_only_where_they_are_missing():
    extra = "linux-modules-extra-6.1.0-30-amd64"
    assert extra in plan(factory.node(model="MI210", system="ubuntu2204"))[1].packages
    assert extra not in plan(bare(system="ubuntu2204"))[1].packages


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (bare("MI300X", amdgpu_driver_rocm_version="5.7"), "MI300X needs ROCm 6.0"),
        (bare("MI50", amdgpu_driver_rocm_version="7.0"), "no longer supports MI50"),
        (bare(platform={"secure_boot": True}), "Secure Boot"),
        (bare(platform={"cmdline": "ro modprobe.blacklist=nouveau,amdgpu"}), "modprobe.blacklist=nouveau,amdgpu"),
        (bare(platform={"cmdline": "nomodeset"}), "nomodeset"),
    ],
)
def test_preflight(node, words):
    assert words in " ".join(plan(node)[0].problems)


def test_a_blacklist_is_named_unless_it_is_a_comment():
    node = bare()
    factory.put_file(node, "/etc/modprobe.d/a.conf", "# blacklist amdgpu\n")
    assert not plan(node)[0].problems
    factory.put_file(node, "/etc/modprobe.d/b.conf", "blacklist amdgpu\n")
    assert "/etc/modprobe.d/b.conf blacklists" in plan(node)[0].problems[0]


@pytest.mark.parametrize(("system", "pin"), [("kylin10", None), ("ubuntu2404", "5.7"), ("debian12", "5.1")])
def test_a_system_without_such_packages_is_refused(system, pin):
    with pytest.raises(Refusal, match="packages for"):
        plan(bare(system=system, amdgpu_driver_rocm_version=pin))


@pytest.mark.parametrize(("name", "value"), [("rocm_version", "latest"), ("rocm_version", "4.5"), ("version", "7.0.2")])
def test_a_wrong_version_is_named(name, value):
    assert repr(value) in amdgpu_driver.check(bare(**{f"amdgpu_driver_{name}": value}).settings)[0]


def test_a_display_card_and_a_guests_cards_get_nothing():
    nvidia, host = factory.node(), bare()
    nvidia.platform["accelerators"].append(factory.card("MI210", 9) | {"model": None, "device_id": "73df"})
    for card in host.accelerators():
        card["driver"] = "vfio-pci"
    assert plan(nvidia) == plan(host) == (None, None)


@pytest.mark.parametrize(("model", "units"), [("MI300X", 1), ("MI210", 0)])
def test_the_account_may_open_the_gpus_and_mi300_loses_numa_balancing(model, units):
    node = bare(model)
    node.state["users"]["accelops"] = {"groups": ["accelops"]}
    factory.put_file(node, amdgpu_driver.NUMA_BALANCING, "1\n")
    work = plan(node, "verify")[1]
    assert (work.data["users"], len(work.units)) == (["accelops"], units)


def test_rocm_follows_a_kept_or_pinned_driver():
    assert "rocm-core5.7.1" in plan(with_dkms(bare(), "50701"))[1].packages
    assert "rocm-core7.0.2" in plan(bare(amdgpu_driver_version="30.10.2"))[1].packages


def test_the_driver_must_fit_the_rocm_and_the_model():
    assert (
        "releases apart" in plan(bare(amdgpu_driver_version="5.7.1", amdgpu_driver_rocm_version="7.2"))[0].problems[0]
    )
    node = bare("MI300X", amdgpu_driver_version="5.7.1", amdgpu_driver_rocm_version="6.0")
    assert "MI300X needs amdgpu 6.0" in plan(node)[0].problems[0]
    assert not plan(with_dkms(with_rocm(bare(), "7.2.4"), "50701"))[0].problems


def test_missing_parts_that_amd_does_not_pack_for_the_system_are_named():
    wanted, work = plan(with_rocm(bare(system="kylin10")))
    assert not (wanted.problems or work.packages)
    assert "rccl-devel" in wanted.findings[0].message
