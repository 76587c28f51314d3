import subprocess

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils.musa.installer import HOME, PROFILE, UNFINISHED
from ansible_collections.accelops.cluster.plugins.plugin_utils import catalog
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners.musa_toolkit import ENVIRONMENT
from tests.unit import factory
from tests.unit.musa.scene import changes, chosen, findings, planned, problems, put_driver, put_toolkit

MISMATCH = "error: 'system has unsupported display driver / musa driver combination'(803) at info.cpp:1"


@pytest.fixture
def ready(site):
    def make(model="S4000", **variables):
        site.sdk("3.1.0")
        put_driver(node := site.node(model, **variables))
        put_toolkit(node, origins={"toolkit": "musa_toolkits_rc3.1.0.tar.gz", "triton": "triton_rc1.0.0.tar.gz"})
        return node

    return make


def proof(node):
    return findings(node, "musa_toolkit", "configure")


def test_a_whole_toolkit_has_no_finding_and_converges(ready):
    node = ready(roles=["musa_toolkit"])
    factory.apply(node, planned(node, "musa_toolkit", "configure")[1])
    assert not proof(node)
    assert not changes(node)


def test_error_803_names_the_pair(ready):
    node = ready()
    node.facts["musa"]["runtime"] = {"error": MISMATCH, "devices": []}
    finding = proof(node)["musa_runtime"]
    assert finding.severity == "critical"
    assert finding.message.startswith("Driver 2.7.0-rc3-0822 does not fit toolkit 3.1.0")


@pytest.mark.parametrize("runtime", [None, {"error": None, "devices": [{}] * 7}])
def test_musainfo_must_open_every_gpu(ready, runtime):
    node = ready()
    node.facts["musa"]["runtime"] = runtime
    assert proof(node)["musa_runtime"].severity == "critical"


def test_libraries_for_another_chip_fail(ready):
    node = ready("S5000")
    assert (
        "architecture 31, but these are built for others: mublas (21, 22)." in proof(node)["musa_architecture"].message
    )
    assert findings(node, "mccl", "configure")["mccl"].severity == "critical"


@pytest.mark.parametrize(("status", "severity"), [(0, "critical"), (1, "critical"), (127, "info")])
def test_driver_version_query_must_say_something_if_it_is_there(ready, status, severity):
    factory.answer(node := ready(), "driver_version_query", "", rc=status)
    assert proof(node)["musa_toolkit"].severity == severity


def test_an_install_that_was_cut_short_is_done_again(ready):
    put_toolkit(node := ready(roles=["musa_toolkit"], musa_toolkit_triton=False), more=[f"{UNFINISHED}mudnn"])
    assert chosen(node) == ["mudnn_rc2.7.0.tar.gz"]


def test_a_toolkit_without_its_link_is_linked_and_kept(ready):
    put_toolkit(node := ready(roles=["musa_toolkit"], musa_toolkit_triton=False), home=f"{HOME}-3.1.0")
    assert chosen(node) == []
    assert f"link {HOME} to {HOME}-3.1.0" in changes(node)


def test_the_container_toolkit_must_come_second(site):
    site.sdk("3.1.0")
    factory.put_package(node := site.node(), "mt-container-toolkit")
    assert "clash with mt-container-toolkit" in problems(node)


def test_roles_alone_name_the_one_to_run_first(site):
    site.sdk("3.1.0")
    assert "Run the role musa_driver first" in problems(site.node(roles=["musa_toolkit"]))
    assert "Run the role musa_toolkit first" in problems(site.node(roles=["mccl"]))


def test_logins_get_the_visible_devices_and_ranks_get_all(ready):
    node = ready(musa_toolkit_visible_devices="0, 3")
    factory.apply(node, planned(node, "musa_toolkit", "configure")[1])

    def sourced(path, **environment):
        script = f'{node.text(path)}echo "$MUSA_VISIBLE_DEVICES $LD_LIBRARY_PATH"'
        return subprocess.run(["/bin/sh", "-c", script], env=environment, capture_output=True, text=True).stdout

    assert sourced(PROFILE) == f"0,3 {HOME}/lib\n"
    assert sourced(PROFILE, MUSA_VISIBLE_DEVICES="5", LD_LIBRARY_PATH="/a") == f"5 {HOME}/lib:/a\n"
    assert sourced(ENVIRONMENT) == f" {HOME}/lib\n"
    assert "names GPU 8; they are 0 to 7" in problems(ready(musa_toolkit_visible_devices=[8]))


def test_a_container_is_asked_and_changed_instead_of_the_host(ready):
    node = ready(roles=["musa_toolkit"], musa_toolkit_container="dev")
    watch = catalog.watch(node.roles, node.settings)
    assert watch.late_commands["musaInfo"][:4] == ["docker", "exec", "--user=0", "dev"]
    factory.answer(node, "musa files", "")
    _, work = planned(node, "musa_toolkit", "configure")
    assert (work.files, work.data["container"]) == ([], "dev")
    assert list(work.steps) == ["toolkit", "mudnn", "triton", "profile"]

    put_toolkit(node)
    said = "".join(f'{name}:\n{{\n"version": "3.1.0"\n}}\n' for name in ("musa_toolkits", "mcc", "musa_runtime"))
    factory.answer(node, "musa versions", said)
    factory.answer(node, "musaInfo", "device# 0\nName: MTT S4000\n")
    assert not proof(node)
    factory.answer(node, "musaInfo", MISMATCH, rc=1)
    assert "does not fit" in proof(node)["musa_runtime"].message
    factory.answer(node, "musa files", "", rc=1)
    assert "The container dev (musa_toolkit_container) must be running" in problems(node)


def test_mccl_alone_reports_the_checklist(ready):
    node = ready(roles=["mccl"])
    node.platform["cpu"]["governors"] = ["powersave"]
    assert set(findings(node, "mccl", "configure")) == {"mccl_iommu", "mccl_fabric", "mccl_governor"}
    node.platform.update(memory_mib=128_000, memory_installed_mib=131_072)
    assert "mccl_iommu" not in findings(node, "mccl", "configure")


def test_smartio_is_for_nodes_with_adapters(site):
    site.sdk("3.1.0")
    assert "mt-peermem_1.2_amd64.deb" not in chosen(site.node(adapters=0))
    assert "mt-peermem_1.2_amd64.deb" not in chosen(site.node(mccl_smartio=False))


def test_of_several_toolkits_without_a_link_only_a_pinned_one_is_taken(ready):
    node = ready(roles=["musa_toolkit"], musa_toolkit_triton=False)
    put_toolkit(node, home=f"{HOME}-3.1.0", more=[f"{HOME}-3.1.1/bin/musa_version_query"])
    assert f"{HOME}-3.1.0 and {HOME}-3.1.1" in problems(node)
    node.settings["musa_toolkit_version"] = "3.1.0"
    assert chosen(node) == []
    assert f"link {HOME} to {HOME}-3.1.0" in changes(node)
