import json

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.mlu import container, neuware
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import mlu_paddle
from ansible_collections.accelops.cluster.plugins.plugin_utils.preflight import draft
from tests.unit import factory
from tests.unit.mlu.scene import DEB, bare, check_log, plan, put_proof, stock, with_driver, with_neuware


def configure(node, done=()):
    return plan(node, "mlu_paddle", "configure", done)


def with_container(folder, running=True, **more):
    node = with_driver(folder, **more)
    devices = [{"PathOnHost": f"/dev/cambricon_dev{index}"} for index in range(2)]
    found = {
        "Image": "sha256:1",
        "Config": {"Image": container.IMAGE},
        "State": {"Running": running},
        "Mounts": [{"Source": "/srv/paddle", "Destination": "/work"}],
        "HostConfig": {"Devices": devices, "NetworkMode": "default", "ShmSize": 128 << 30, "Privileged": False},
    }
    factory.answer(node, "paddle container", json.dumps([found]))
    factory.answer(node, f"image {container.IMAGE}", '[{"Id": "sha256:1"}]')
    put_proof(node)
    factory.apply(node, configure(node)[1])
    return node


def test_the_container_waits_for_its_device_nodes(tmp_path):
    stock(tmp_path, DEB)
    node = bare(tmp_path)
    assert "docker.io" in plan(node, "container_runtime", "configure")[1].packages
    wanted, work = configure(node)
    assert (list(work.steps), work.units) == (["image"], [])
    assert [finding.severity for finding in wanted.findings] == ["unknown"]

    _, work = configure(with_driver(tmp_path))
    assert list(work.steps) == ["image", "create", "proof"]
    options = work.data["container"]
    assert (len(options["devices"]), options["privileged"], options["shm_size"]) == (3, False, str(128 << 30))


def test_without_a_driver_or_an_engine_it_says_which_role_is_missing(tmp_path):
    wanted, _ = configure(bare(tmp_path, roles=["container_runtime", "mlu_paddle"]))
    assert "needs a working driver" in wanted.problems[0]
    with pytest.raises(Refusal, match="run the role container_runtime"):
        configure(with_driver(tmp_path, roles=["mlu_paddle"]))


@pytest.mark.parametrize("size", ["128G", "128g", "128 GiB", "128GB", "131072M", "0.125T"])
def test_a_proven_container_costs_nothing(tmp_path, size):
    node = with_container(
        tmp_path, mlu_paddle_shm_size=size, mlu_paddle_work_dir="/srv/paddle/", mlu_paddle_recreate=True
    )
    wanted, work = configure(node)
    assert work.changes == []
    assert [finding.severity for finding in wanted.findings] == ["info"]


def test_a_container_that_differs_is_replaced_only_on_request(tmp_path):
    node = with_container(tmp_path, mlu_paddle_image="other:1", mlu_paddle_shm_size="1G")
    wanted, work = configure(node)
    assert work.changes == []
    assert "image, shared memory" in wanted.findings[0].message
    node.settings["mlu_paddle_recreate"] = True
    wanted, work = configure(node)
    assert work.data["recreate"]
    assert wanted.disruptive


def test_a_stopped_container_is_started_as_it_is(tmp_path):
    _, work = configure(with_container(tmp_path, running=False, mlu_paddle_shm_size="1G"))
    assert list(work.steps) == ["start", "proof"]


def test_an_existing_work_folder_keeps_its_owner_and_mode(tmp_path):
    node = with_driver(tmp_path, mlu_paddle_work_dir="/home/li")
    factory.put_file(node, "/home/li", mode="0700", owner="li", kind="directory")
    assert not [entry for entry in configure(node)[1].entries if entry["path"].startswith("/home")]


def test_every_missing_part_of_neuware_is_named(tmp_path):
    stock(tmp_path, "cnnl_1.25.1-1.ubuntu22.04_amd64.deb", "cnnl-static_1.25.1-1.ubuntu22.04_amd64.deb")
    node = with_driver(tmp_path, mlu_paddle_method="pip")
    problems = plan(node, "mlu_paddle", "install")[0].problems + configure(node)[0].problems
    assert [problem.split(" of ")[1].split()[0] for problem in problems] == ["cntoolkit", "cnnlextra", "cncl", "mluops"]
    assert "libmluops.so" in problems[-1]


def test_a_pinned_part_replaces_the_one_that_is_there(tmp_path):
    stock(tmp_path, "cnnl_1.25.1-1.ubuntu22.04_amd64.deb", "cnnl_1.26.0-1.ubuntu22.04_amd64.deb")
    node = with_neuware(tmp_path, mlu_paddle_neuware_versions={"cnnl": "1.26.0"})
    put_proof(node)
    wanted, work = configure(node)
    assert [package.file.name[:11] for package in wanted.packages] == ["cnnl_1.26.0"]
    assert list(work.steps) == ["proof"]


def test_pip_follows_the_guide_and_a_pin_upgrades(tmp_path):
    node = with_neuware(tmp_path)
    _, work = configure(node)
    assert (work.data["core"]["name"], work.data["plugin"]["name"]) == (
        ["paddlepaddle==3.0.0"],
        ["paddle_custom_mlu==3.0.0"],
    )
    assert "trusted-host" not in work.data["core"]["arguments"]
    assert "python3.10-venv" in work.packages
    put_proof(node)
    assert configure(node)[1].steps == {}
    node.settings["mlu_paddle_version"] = "3.3.0"
    assert configure(node)[1].data["core"]["name"] == ["paddlepaddle==3.3.0"]


def test_downloaded_wheels_replace_the_indexes(tmp_path):
    core, plugin = (f"{name}-3.0.0-cp310-cp310-linux_x86_64.whl" for name in ("paddlepaddle", "paddle_custom_mlu"))
    beside = ["numpy-2.2.4-cp310-cp310-manylinux2014_x86_64.whl", "six-1.17.0-py2.py3-none-any.whl"]
    stock(tmp_path, *(f"cpu/{name}" for name in [core, core.replace("310", "39"), *beside]), f"mlu/{plugin}")
    wanted, work = configure(with_neuware(tmp_path))
    assert set(wanted.uploads) == {core, plugin, *beside}
    assert all("--no-index" in work.data[part]["arguments"] for part in ("core", "plugin"))


def test_kylins_python_is_passed_over(tmp_path):
    node = with_neuware(tmp_path, system="kylin10")
    factory.answer(node, "version of python3", "Python 3.7.9\n")
    node.state["python"] = {"executable": "/opt/py/bin/python3", "version": [3, 10], "is_system": False}
    assert configure(node)[1].data["python"] == "/opt/py/bin/python3"
    node.state["python"]["version"] = [3, 7]
    assert "Python 3.8 or newer" in configure(node)[0].problems[0]


def test_a_change_of_method_replaces_the_plug_in_once(tmp_path):
    node = with_neuware(tmp_path, mlu_paddle_method="source")
    put_proof(node)
    _, work = configure(node)
    assert work.data["build"]["argv"][-1] == "release/3.0.0"
    assert "--reuid=65534" in work.data["build"]["argv"]
    factory.put_file(node, work.data["origin"]["dest"], work.data["origin"]["content"])
    assert configure(node)[1].steps == {}
    node.settings["mlu_paddle_method"] = "pip"
    assert "--force-reinstall" in configure(node)[1].data["plugin"]["arguments"]


LOST = "ValueError: Fail to open library: x.so with error: libmluops.so.1: cannot open shared object file"
ONE_ONLY = check_log("1 mlu").replace("successfully!", "successfully ONLY for single mlu!")


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"check": check_log("1 CPU")}, "passed on the CPU, not on an MLU"),
        ({"check": check_log("1 mlu")}, "works on 1 of 2 MLUs"),
        ({"check": "", "stderr": LOST, "error": "python exited 1"}, "cannot load libmluops.so.1"),
        ({"check": ONE_ONLY, "error": "python exited 1"}, "ONLY for single mlu"),
        ({"error": "python exited -11"}, "exited -11"),
        ({"check": "", "error": "python did not answer within 610 s"}, "did not answer"),
        ({"versions": ""}, "does not tell its versions"),
    ],
)
def test_a_failed_check_is_named_and_the_next_run_tries_it_again(tmp_path, result, words):
    node = with_container(tmp_path)
    put_proof(node, **result)
    wanted, work = configure(node, done=("configure",))
    assert (wanted.findings[0].severity, work.steps) == ("critical", {})
    assert words in wanted.findings[0].message
    assert list(configure(node)[1].steps) == ["proof"]


def test_a_proof_lapses_when_the_installation_changes(tmp_path):
    node = with_container(tmp_path)
    factory.answer(node, "paddle", "paddlepaddle-3.0.0.dist-info\n")
    wanted, work = configure(node)
    assert (list(work.steps), wanted.findings) == (["proof"], [])


def test_other_models_are_left_alone_unless_asked(tmp_path):
    node = with_driver(tmp_path, model="MLU590")
    wanted, work = configure(node)
    assert (work.changes, mlu_paddle.containers(node)) == ([], None)
    assert "MLU590" in wanted.findings[0].message
    node.settings["mlu_paddle_any_model"] = True
    assert "create" in configure(node)[1].steps


@pytest.mark.parametrize(
    "variables",
    [
        {"mlu_paddle_shm_size": "128"},
        {"mlu_paddle_work_dir": "~/work"},
        {"mlu_paddle_container_name": "--rm"},
        {"mlu_paddle_venv": ""},
        {"mlu_paddle_version": "3.3.0"},
        {"mlu_paddle_source_branch": "-x"},
        {neuware.PINS: {"cnnl": 1.2}},
        {neuware.PINS: {"cudnn": "1.2"}},
    ],
)
def test_bad_variables_are_named(tmp_path, variables):
    assert len(mlu_paddle.check(bare(tmp_path).settings | variables)) == 1


def test_an_empty_answer_leaves_an_optional_variable_unset(tmp_path):
    settings = bare(tmp_path, mlu_paddle_image="", mlu_paddle_python=" ", mlu_paddle_source_branch="").settings
    assert mlu_paddle.check(settings) == []


def test_a_container_that_names_a_vanished_device_differs(tmp_path):
    node = with_container(tmp_path, running=False)
    del node.state["paths"]["/dev/cambricon_dev1"]
    assert "cannot start without /dev/cambricon_dev1" in configure(node)[0].problems[0]
    node.settings["mlu_paddle_recreate"] = True
    assert "for its devices" in configure(node)[1].steps["create"]


def test_a_pull_needs_room(tmp_path):
    node = with_driver(tmp_path)
    for folder in node.state["space"].values():
        folder["free_mib"] = 5000
    assert "5000 MiB free" in " ".join(draft(node, factory.cluster(node)).problems)
    node.settings["container_runtime_daemon"] = {"data-root": "/data/docker"}
    assert not draft(node, factory.cluster(node)).problems
