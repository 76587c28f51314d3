"""Which of the controller's files a node gets."""

import shutil
from posixpath import basename

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils.musa import releases
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa.parts import KINDS, Part
from tests.unit import factory
from tests.unit.musa.scene import SDKS, changes, chosen, findings, planned, problems, put_driver, put_toolkit


def names(version):
    return sorted(map(basename, SDKS[version]))


@pytest.mark.parametrize(("model", "version"), [("S4000", "3.1.0"), ("S4000", "4.1.0"), ("S5000", "5.2.0")])
def test_a_bare_node_gets_every_part_of_the_sdk(site, model, version):
    site.sdk(version)
    assert chosen(site.node(model)) == names(version)


@pytest.mark.parametrize("flat", [False, True])
def test_each_model_gets_its_own_sdk(site, flat):
    site.put(*names("3.1.0"), *names("5.2.0")) if flat else site.sdk("3.1.0", "5.2.0")
    assert chosen(site.node("S4000")) == names("3.1.0")
    assert chosen(site.node("S5000")) == names("5.2.0")


def test_libraries_for_two_chips_in_one_sdk(site):
    site.sdk("5.2.0")
    site.put("SDK 5.2.0/muDNN/mudnn.3.4.0.tar.gz", "SDK 5.2.0/MCCL/mccl.2.4.0.tar.gz")
    assert chosen(site.node("S5000")) == names("5.2.0")
    assert chosen(site.node("S4000")) == [name.replace(".PH1", "") for name in names("5.2.0")]


def test_an_sdk_that_the_table_lacks_is_kept_together_by_its_folder(site):
    own = ["mccl.tar.gz", "mudnn.tar.gz", "musa_5.9.1-server_amd64.deb", "musa_toolkits_install.tar.gz"]
    site.put(*(f"MUSA_SDK_5.9.1/{name}" for name in own), "old/mudnn.9.9.tar.gz", "old/mccl.9.9.tar.gz")
    assert chosen(site.node(musa_toolkit_version="5.9")) == own


def test_folders_named_after_the_models_tell_them_apart(site):
    site.put(*(f"for S4000/{name}" for name in names("3.1.0")), *(f"S5000/{name}" for name in names("4.1.0")))
    assert chosen(site.node("S4000")) == names("3.1.0")
    assert chosen(site.node("S5000")) == names("4.1.0")


def test_a_second_download_of_a_file_is_no_second_choice(site):
    site.sdk("3.1.0")
    for path in list(site.folder.rglob("*.deb")):
        shutil.copy(path, path.with_name(f"{path.stem} (1).deb"))
    assert chosen(site.node()) == names("3.1.0")


def test_an_rpm_system_gets_the_rpm(site):
    rpm = "musa_2025.02.14-kuae1.3.0-hygon-kylin+13856+server+dkms+glvnd-Kylin_amd64.rpm"
    site.sdk("3.1.0")
    site.put(rpm, "musa_2.7.0_Kylin_arm64.rpm")
    files = chosen(site.node(system="kylin10", kernel="4.19.90-52.22.v2207.ky10.x86_64", adapters=0))
    assert [name for name in files if not name.endswith(".gz")] == [rpm]


def test_everything_that_is_missing_comes_in_one_list(site):
    site.put("SDK/musa_toolkits_rc3.1.0.tar.gz", "SDK/mudnn.3.4.0.PH1.tar.gz")
    said = problems(site.node())
    for title in ("the driver", "muDNN", "MCCL", "SmartIO"):
        assert f"{site.folder} lacks {title} of SDK 3.1 for S4000" in said
    assert "SDK/mudnn.3.4.0.PH1.tar.gz will not do" in said
    assert "muTriton" not in said


def test_an_empty_folder_names_the_files_to_look_for(site):
    said = problems(site.node())
    assert all(KINDS[kind].example in said for kind in ("driver", "toolkit", "mudnn", "mccl"))


def test_a_cut_archive_is_refused(site):
    site.sdk("3.1.0")
    (path,) = site.folder.rglob("mccl*")
    path.write_bytes(path.read_bytes()[:-20])
    assert f"{path} is corrupt" in problems(site.node())


def test_two_sdks_need_a_pin_and_either_pin_picks_all_parts(site):
    site.sdk("3.1.0", "4.1.0")
    assert "several files that could be the toolkit" in problems(site.node())
    assert chosen(site.node(musa_toolkit_version="rc3.1.0")) == names("3.1.0")
    assert chosen(site.node(musa_driver_version="3.0.0-rc-KuaE2.0")) == names("4.1.0")
    assert "lacks the toolkit 4.3.6" in problems(site.node(musa_toolkit_version="4.3.6"))


def test_a_driver_that_is_there_picks_the_toolkit(site):
    site.sdk("3.1.0", "4.1.0")
    put_driver(node := site.node())
    assert chosen(node) == [name for name in names("3.1.0") if not name.startswith("musa_2")]


@pytest.mark.parametrize("pin", [{"musa_toolkit_version": "4.1.0"}, {"musa_driver_version": "2025.07.01"}])
def test_half_an_upgrade_is_refused(site, pin):
    site.sdk("3.1.0", "4.1.0")
    for allowed in (False, True):
        put_driver(node := site.node(musa_toolkit_any_driver=allowed, **pin))
        put_toolkit(node)
        assert ("does not fit toolkit" in problems(node)) is not allowed


def test_a_folder_with_another_sdks_driver_is_refused(site):
    site.put(*SDKS["4.1.0"][1:], SDKS["3.1.0"][0])
    assert "Driver 2.7.0-rc3-0822 belongs to SDK 3.1, and does not fit toolkit 4.1.0" in problems(site.node())


def test_what_works_is_kept_though_a_newer_sdk_is_at_hand(site):
    site.sdk("4.1.0")
    put_driver(node := site.node())
    put_toolkit(node, parts=["toolkit"])
    assert chosen(node) == []
    assert findings(node, "musa_toolkit", "configure")["musa_mudnn"].severity == "warning"


def test_an_upgrade_replaces_every_part(site):
    site.sdk("3.1.0", "4.1.0")
    put_driver(node := site.node(musa_toolkit_version="4.1", musa_driver_version="2025.07.01"))
    put_toolkit(node)
    assert chosen(node) == names("4.1.0")
    wanted, _ = planned(node, "musa_toolkit", "configure")
    assert wanted.disruptive
    assert wanted.data["parts"][0]["uninstall"]


def test_the_toolkits_role_alone_puts_back_the_mccl_that_its_upgrade_removes(site):
    site.sdk("4.1.0")
    put_driver(node := site.node(roles=["musa_toolkit"], musa_toolkit_version="4.1.0"), "3.0.0-rc-KuaE2.0")
    put_toolkit(node)
    assert "install mccl_rc1.9.0.tar.gz" in changes(node)


@pytest.mark.parametrize(("model", "version", "flags"), [("S4000", "3.1.0", ["-i"]), ("S5000", "5.2.0", [])])
def test_mccls_script_gets_the_flag_of_its_release(site, model, version, flags):
    site.sdk(version)
    assert planned(site.node(model), "mccl", "configure")[0].data["parts"][0]["arguments"] == flags


def test_other_vendors_nodes_are_left_alone(site):
    assert not changes(factory.node(roles=["musa_driver", "musa_toolkit", "mccl"]))


numbers = st.lists(st.integers(0, 99), min_size=3, max_size=3).map(lambda parts: ".".join(map(str, parts)))


@given(numbers, st.sampled_from(["_rc", "_", ".", "_dev", "-"]), st.sampled_from(["", ".PH1", "-qy2", " (1)"]))
def test_a_version_is_read_from_any_spelling_of_a_name(version, joint, mark):
    assert Part("mudnn", f"/sdk 1.1/mudnn{joint}{version}{mark}.tar.gz").version == version


@given(numbers, st.integers(0, 9))
def test_a_pin_matches_whole_numbers_only(version, digit):
    assert releases.matches(f"rc{version}", f"{version}-server")
    assert not releases.matches(version, f"{version}{digit}")
