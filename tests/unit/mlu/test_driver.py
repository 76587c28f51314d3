from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils import mlu_lockdown
from ansible_collections.accelops.cluster.plugins.plugin_utils.artifacts import Artifact
from ansible_collections.accelops.cluster.plugins.plugin_utils.mlu import packages
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import mlu_driver
from tests.unit import factory
from tests.unit.mlu.scene import DEB, RPM, bare, plan, stock, with_driver

NEWER = "cambricon-mlu-driver-dkms_6.2.29_amd64.deb"


def files(wanted):
    return {package.name: package.file.name for package in wanted.packages if package.file}


@pytest.mark.parametrize(
    ("system", "name", "file"),
    [("ubuntu2204", "cambricon-mlu-driver-ubuntu20.04-dkms", DEB), ("kylin10", "cambricon-mlu-driver-kylinV10", RPM)],
)
def test_the_package_is_found_by_the_nodes_system(tmp_path, system, name, file):
    others = ["cambricon-mlu-driver-centos7-5.10.22-1.x86_64.rpm", RPM.replace("x86_64", "aarch64")]
    stock(tmp_path, f"sdk/{DEB}", f"sdk/kylin/{RPM}", DEB.replace("amd64", "arm64"), *others)
    wanted, work = plan(bare(tmp_path, system), "mlu_driver", "install")
    assert (files(wanted), wanted.problems) == ({name: file}, [])
    assert "dkms" in work.packages
    assert "lock_down" in work.steps
    assert wanted.driver


def test_all_that_stops_an_install_is_said_at_once(tmp_path):
    stock(tmp_path, RPM)
    wanted, _ = plan(bare(tmp_path, platform={"secure_boot": True}), "mlu_driver", "install")
    assert "Secure Boot" in wanted.problems[0]
    assert f"lacks the x86_64 .deb of Cambricon's driver; {RPM} will not do" in wanted.problems[1]


def test_two_versions_need_a_pin(tmp_path):
    stock(tmp_path, DEB, NEWER)
    assert "set mlu_driver_version" in plan(bare(tmp_path), "mlu_driver", "install")[0].problems[0]
    wanted, _ = plan(bare(tmp_path, mlu_driver_version="v6.2"), "mlu_driver", "install")
    assert files(wanted) == {"cambricon-mlu-driver-dkms": NEWER}


def test_a_driver_is_kept_and_its_package_meets_the_pin_whatever_its_module_says(tmp_path):
    stock(tmp_path, NEWER)
    node = with_driver(tmp_path, mlu_driver_version="5.10.22-1")
    node.facts["mlu"]["driver_version"] = "5.11.0"
    assert plan(node, "mlu_driver", "install")[1].changes == []


def test_an_upgrade_removes_the_old_name_and_keeps_the_sites_options(tmp_path):
    stock(tmp_path, NEWER)
    node = with_driver(tmp_path, mlu_driver_package=NEWER)
    shipped = "# words\noptions cambricon-drv virtcon_en=1\n"
    factory.put_file(node, "/usr/src/cambricon-mlu-driver-5.10.22/dkms/cambricon-drv.conf", shipped)
    factory.put_file(node, mlu_driver.OPTIONS, f"{shipped}options cambricon-drv sriov_en=1\n")
    wanted, work = plan(node, "mlu_driver", "install")
    assert work.data["remove"] == ["cambricon-mlu-driver-ubuntu20.04-dkms"]
    kept = next(file["content"] for file in work.files if file["dest"] == mlu_driver.KEPT_OPTIONS)
    assert kept.splitlines()[1:] == ["options cambricon-drv sriov_en=1"]
    assert wanted.disruptive


def test_an_rpm_whose_module_did_not_build_stops_before_the_reboot(tmp_path):
    node = bare(tmp_path, "kylin10")
    factory.put_package(node, "cambricon-mlu-driver-kylinV10", "5.10.22-1.ky10")
    assert "has no cambricon_drv module" in plan(node, "mlu_driver", "install")[0].problems[0]


def test_a_kept_driver_is_locked_down_even_on_a_busy_node(tmp_path):
    node = with_driver(tmp_path)
    factory.put_file(node, "/usr/bin/cnmon", mode="0777")
    wanted, work = plan(node, "mlu_driver", "install")
    assert list(work.steps) == ["lock_down"]
    assert not (wanted.disruptive or wanted.driver)


def test_lock_down_closes_only_what_the_package_opened(tmp_path):
    stock(tmp_path, "usr/bin/cnmon", "usr/bin/other", mlu_lockdown.APT_SETTINGS[1:])
    for path in (tmp_path / "usr/bin").iterdir():
        path.chmod(0o777)
    settings = Path(f"{tmp_path}{mlu_lockdown.APT_SETTINGS}")
    settings.write_text(f'DPkg::Post-Invoke {{"x";}};\n{mlu_lockdown.NO_SANDBOX}\n')
    assert mlu_lockdown.lock_down(True, str(tmp_path)) == mlu_lockdown.lock_down(False, str(tmp_path)) != []
    assert [(tmp_path / "usr/bin" / name).stat().st_mode & 0o777 for name in ("cnmon", "other")] == [0o755, 0o777]
    assert settings.read_text() == 'DPkg::Post-Invoke {"x";};\n'
    assert mlu_lockdown.lock_down(False, str(tmp_path)) == []


def test_cnmon_proves_the_driver_and_a_loaded_module_does_not(tmp_path):
    node = with_driver(tmp_path)
    assert plan(node, "mlu_driver", "verify")[0].findings == []
    node.facts["mlu"]["devices"].pop()
    assert plan(node, "mlu_driver", "verify")[0].findings[0].message == "cnmon lists 1 of its 2 MLUs."
    node.facts["mlu"] |= {"devices": [], "error": "cndev init failed: CNDEV_ERROR_NO_DRIVER."}
    assert "CNDEV_ERROR_NO_DRIVER" in plan(node, "mlu_driver", "verify")[0].findings[0].message


@pytest.mark.parametrize(
    "variables",
    [
        {"mlu_driver_version": "latest"},
        {"mlu_driver_package": "driver.deb"},
        {"mlu_driver_package": DEB, "mlu_driver_version": "6.2.29"},
    ],
)
def test_bad_variables_are_named(tmp_path, variables):
    assert next(iter(variables)) in mlu_driver.check(bare(tmp_path, **variables).settings)[0]


@given(
    st.sampled_from(["cnnl", "cambricon-mlu-driver-ubuntu20.04-dkms", "cambricon-mlu-driver-kylinV10"]),
    st.tuples(*[st.integers(0, 99)] * 3).map(lambda parts: ".".join(map(str, parts))),
    st.sampled_from(
        ["_{}_amd64.deb", "_{}-1.ubuntu22.04_amd64 (1).deb", "-{}-1.ky10.x86_64.rpm", "-{}.ky10.aarch64.rpm"]
    ),
)
def test_a_files_name_gives_its_package_and_version(name, version, tail):
    file = packages.read_name(Artifact(f"/sdk-1.15.0/{name}{tail.format(version)}", "variable"))
    assert (file.name, file.version) == (name, version)
    assert packages.matches(version, f"{version}-1")
    assert not packages.matches(version, f"{version}1")
