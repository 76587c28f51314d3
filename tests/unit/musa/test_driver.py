import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.musa import conf
from ansible_collections.accelops.cluster.plugins.plugin_utils import catalog
from ansible_collections.accelops.cluster.plugins.plugin_utils.musa import kernel, present
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners.musa_driver import OPERATOR, UPDATE
from tests.unit import factory
from tests.unit.musa.scene import KERNEL, changes, drafted, findings, planned, problems, put_driver

ALONE = ["musa_driver"]
MENU = "menuentry 'U' --id 'gnulinux-simple-1a-2b' {\n}\nsubmenu 'A' --id 'gnulinux-advanced-1a-2b' {\n}\n"
REBOOTED = ("survey", "install", "reboot")


@pytest.fixture(autouse=True)
def sdks(site):
    site.sdk("3.1.0", "5.2.0")


def test_a_first_install_brings_its_dependencies_and_earns_a_reboot(site):
    wanted, work = planned(site.node())
    headers = [f"linux-headers-{KERNEL}", f"linux-modules-extra-{KERNEL}"]
    assert work.packages == ["dkms", *headers, "libgbm1", "libglapi-mesa"]
    assert wanted.driver
    assert "remove" not in work.steps


@pytest.mark.parametrize(
    ("release", "fits"),
    [("5.4.0-42-generic", True), (KERNEL, True), ("5.15.0-127-generic", False), ("6.5.0-14-generic", False)],
)
def test_the_kernel_must_suit_the_driver(site, release, fits):
    refusal = f"Driver 2.7.0-rc3-0822 does not support kernel {release}"
    assert (refusal in problems(site.node(kernel=release))) is not fits
    assert not problems(site.node(kernel=release, musa_driver_any_kernel=True))
    assert not problems(site.node("S5000", kernel=release))


def test_so_must_the_kernel_that_boots_next(site):
    node = site.node()
    node.platform["boot"]["next_kernel"] = "6.8.0-40-generic"
    assert "kernel 6.8.0-40-generic, which boots next" in problems(node)


def test_a_pinned_kernel_comes_first_and_the_driver_after_the_reboot(site):
    node = site.node(roles=ALONE, kernel="6.8.0-40-generic", musa_driver_kernel=KERNEL)
    factory.put_file(node, kernel.MENU, MENU)
    wanted, work = planned(node)
    assert not wanted.problems
    assert "musa_2.7" not in " ".join(work.changes)
    assert sorted(work.holds) == [f"linux-{part}-{KERNEL}" for part in ("headers", "image", "modules-extra")]
    factory.apply(node, work)
    default = f"gnulinux-advanced-1a-2b>gnulinux-{KERNEL}-advanced-1a-2b"
    assert default in node.text(kernel.CHOICE)
    assert drafted(node).reboot.new_driver

    factory.put_file(node, kernel.MENU, f'set default="{default}"\n{MENU}')
    node.platform["kernel"] = node.platform["boot"]["next_kernel"] = KERNEL
    for part in ("paths", "texts"):
        del node.state[part]["/run/accelops/reboot-musa_driver"]
    found = drafted(node, REBOOTED)
    assert (list(found.due), found.reboot) == ([("musa_driver", "verify")], None)
    later = found.due["musa_driver", "verify"]
    assert ([file.name[:8] for file in later.package_files], later.work.data["modules"]) == (["musa_2.7"], ["mtgpu"])


def test_a_pinned_kernel_needs_a_menu_and_a_whole_driver(site):
    (path,) = site.folder.rglob("musa_2*")
    node = site.node(kernel="6.8.0-40-generic", musa_driver_kernel=KERNEL)
    assert "musa_driver_kernel needs apt and the GRUB menu" in problems(node)
    path.write_bytes(path.read_bytes()[:-9])
    assert "is corrupt" in problems(node)


def test_the_operators_node_and_secure_boot_are_refused(site):
    factory.put_file(node := site.node(), OPERATOR)
    assert "operator manages its driver" in problems(node)
    node = site.node()
    node.platform["secure_boot"] = True
    assert "Secure Boot is on" in problems(node)


def test_an_update_removes_smartio_first_and_saves_what_the_removal_clears(site):
    node = site.node(roles=ALONE, musa_driver_version="5.2", musa_driver_restart_containers=True)
    put_driver(node)
    factory.put_package(node, "mt-peermem", "1.2")
    factory.put_file(node, conf.PATH, "options mtgpu enable_mtlink=1\n")
    containers = [
        {"Name": "/train", "Config": {"Env": ["MTHREADS_VISIBLE_DEVICES=all"]}, "HostConfig": {}},
        {"Name": "/plain", "Config": {"Env": None}, "HostConfig": {"Devices": [{"PathOnHost": "/dev/mtgpu.0"}]}},
        {"Name": "/web", "Config": {"Env": ["MTHREADS_VISIBLE_DEVICES=none"]}, "HostConfig": {"Devices": None}},
    ]
    factory.answer(node, "containers", json.dumps(containers))
    _, work = planned(node)
    assert work.data["remove"] == ["mt-peermem", "musa"]

    # The run dies after the removal, and the next one still knows.
    factory.apply(node, work)
    node.state["packages"].clear()
    node.facts["musa"] = None
    factory.put_file(node, conf.PATH, "")
    factory.answer(node, "containers", "")
    assert planned(node)[1].data["options"]["earlier"] == "options mtgpu enable_mtlink=1\n"
    put_driver(node, "5.2.0-server")
    data = planned(node, phase="verify")[1].data
    assert (data["containers"], data["update"]) == (["train", "plain"], UPDATE)


def test_a_package_whose_name_hides_its_version_is_installed_once(site):
    site.put(name := "ddk_x86-mtgpu_linux-xorg-release-pdump_off.deb")
    put_driver(node := site.node(roles=ALONE, musa_driver_package=name))
    factory.put_file(node, present.DRIVER_RECORD, planned(node)[1].data["records"][present.DRIVER_RECORD], mtime=5)
    assert name not in changes(node)
    factory.put_file(node, present.DRIVER_FILES, mtime=9)
    assert name in changes(node)


def test_a_reload_stands_in_for_the_reboot(site):
    wanted, work = planned(site.node(musa_driver_reload=True))
    assert (wanted.driver, work.data["modules"]) == (None, ["mtgpu"])


def test_a_module_that_the_dkms_hook_left_disabled_is_loaded_afresh(site):
    put_driver(node := site.node(), gpus=0)
    assert "reload" not in planned(node, phase="verify")[1].steps
    factory.put_file(node, "/sys/module/mtgpu/parameters/disable_driver", "Y\n")
    assert "reload" in planned(node, phase="verify")[1].steps


def test_a_loaded_module_is_no_proof(site):
    put_driver(node := site.node(), gpus=0)
    finding = findings(node, "musa_driver", "verify")["musa_driver"]
    assert (finding.severity, finding.message) == (
        "critical",
        "mthreads-gmi sees 0 of its 8 GPUs. No MT GPU device found.",
    )


@pytest.mark.parametrize(("driver", "severity"), [("2.7.0-rc3-0822", "critical"), ("5.2.0-server", "info")])
def test_clinfo_without_a_platform(site, driver, severity):
    put_driver(node := site.node(), driver)
    assert not findings(node, "musa_driver", "verify")
    factory.answer(node, "clinfo", "Number of platforms                               0\n")
    assert findings(node, "musa_driver", "verify")["musa_opencl"].severity == severity


def test_a_kernel_update_that_left_the_driver_behind(site):
    put_driver(node := site.node(roles=ALONE))
    node.platform["boot"]["next_kernel"] = "6.8.0-40-generic"
    node.platform["modules"]["mtgpu"]["in_next_kernel"] = False
    assert not problems(node)
    assert findings(node, "musa_driver", "verify")["musa_kernel"].severity == "warning"
    node.facts["musa"]["devices"] = []
    assert "does not support kernel 6.8.0-40-generic" in problems(node)


def test_only_options_that_the_module_has_are_written(site):
    put_driver(node := site.node(musa_driver_options={"enable_mtlink": True, "absent": 1}, musa_driver_display="dp"))
    factory.put_file(node, conf.PATH, "options mtgpu display=dummy")
    factory.put_file(node, "/sys/module/mtgpu/parameters/enable_mtlink", "N\n")
    wanted, work = planned(node)
    factory.apply(node, work)
    ours = "options mtgpu display=dp\noptions mtgpu enable_mtlink=1\n"
    assert node.text(conf.PATH) == f"options mtgpu display=dummy\n{conf.BEGIN}{ours}{conf.END}"
    assert wanted.reboot == ["mtgpu runs without enable_mtlink=1"]
    assert not planned(node)[1].changes
    assert "no option absent" in findings(node, "musa_driver", "verify")["musa_options"].message


def test_sysfs_shows_a_hexadecimal_option_in_decimal(site):
    put_driver(node := site.node(musa_driver_options={"tp_pci_vender_id": "0x15B3"}), options=["tp_pci_vender_id"])
    factory.put_file(node, "/sys/module/mtgpu/parameters/tp_pci_vender_id", "5555\n")
    assert not planned(node)[0].reboot


def test_the_login_and_the_benchmarks_account_join_the_groups(site):
    put_driver(node := site.node())
    account = node.settings["cluster_ssh_user"]
    node.state["users"][account] = {"groups": ["video"]}
    factory.answer(node, "login", "ops\nops sudo\n")
    assert planned(node, phase="verify")[1].data["users"] == [account, "ops"]
    assert "names eve, who has no account" in problems(site.node(musa_driver_users=["eve"]))


@pytest.mark.parametrize(
    "variables",
    [
        {"musa_driver_options": {"display": "dp\ninstall mtgpu /bin/true"}},
        {"musa_driver_options": {"display": None}},
        {"musa_driver_kernel": "5.15.0-105"},
        {"musa_driver_version": "newest"},
        {"musa_toolkit_container": "--privileged"},
        {"musa_toolkit_visible_devices": ["0-3"]},
    ],
)
def test_bad_variables_are_named(site, variables):
    (problem,) = catalog.check(["musa_driver", "musa_toolkit"], site.node(**variables).settings)
    assert problem.startswith(next(iter(variables)))


NAMES = st.sampled_from(["a", "b", "c"])
OPTIONS = st.dictionaries(NAMES, st.sampled_from(["0", "1"]))
LINES = st.one_of(
    st.sampled_from(["# a note", "", "blacklist mtgpu", "options other a=7", "#options mtgpu a=5"]),
    st.builds("options mtgpu {}={}".format, NAMES, st.integers(2, 4)),
)
TEXTS = st.lists(LINES).map("\n".join)


@given(TEXTS, OPTIONS, st.booleans(), TEXTS, st.sets(NAMES))
def test_a_merge_keeps_others_lines_lets_ours_prevail_and_settles(text, options, autoload, earlier, known):
    merged = conf.merge(text, options, autoload, earlier, known)
    assert merged.startswith(text)
    expected = conf.options_in(earlier) | {name: f"{name}={value}" for name, value in options.items()}
    assert conf.options_in(merged) == conf.options_in(text) | {name: expected[name] for name in known & set(expected)}
    assert conf.merge(merged, options, autoload, earlier, known) == merged
    assert conf.merge(merged, options, autoload, "", known) == merged
    assert conf.BEGIN not in conf.merge(merged, {}, True, "", known)


def switching(site, **variables):
    put_driver(node := site.node(roles=ALONE, kernel="5.15.0-94-generic", musa_driver_kernel=KERNEL, **variables))
    factory.put_file(node, kernel.MENU, MENU)
    return node


def test_a_kept_driver_is_built_for_the_pinned_kernel_before_that_is_chosen(site):
    _, work = planned(node := switching(site))
    assert (work.data["kernel"], "build" in work.steps) == (KERNEL, True)
    factory.apply(node, work)
    assert "GRUB_DEFAULT" not in node.text(kernel.CHOICE)

    factory.put_file(node, kernel.CHOICE, work.data["records"][kernel.CHOICE])
    factory.put_file(node, kernel.MENU, f'set default="gnulinux-advanced-1a-2b>gnulinux-{KERNEL}-advanced-1a-2b"{MENU}')
    node.platform["boot"]["next_kernel"] = KERNEL
    assert not changes(node, REBOOTED[:2])
    node.platform["modules"]["mtgpu"]["in_next_kernel"] = False
    assert "has no mtgpu module" in drafted(node, REBOOTED[:2]).problems[0]


def test_a_driver_that_follows_the_reboot_need_not_be_in_the_next_kernel(site):
    assert drafted(switching(site, musa_driver_version="5.2")).reboot.driver_follows
    assert not drafted(switching(site)).reboot.driver_follows


@pytest.mark.parametrize("system", ["ubuntu2204", "ubuntu2404", "debian12"])
def test_the_usual_kernel_is_advised_only_where_it_exists(site, system):
    said = problems(site.node(kernel="6.8.0-40-generic", system=system))
    assert "does not support kernel" in said
    assert (KERNEL in said) == (system == "ubuntu2204")
