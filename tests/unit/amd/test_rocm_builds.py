import json
import os
import subprocess
import tarfile

import pytest

from ansible_collections.accelops.cluster.plugins.module_utils import trees
from ansible_collections.accelops.cluster.plugins.plugin_utils.amd import image
from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import mpi, rocm_hpl
from ansible_collections.accelops.cluster.plugins.plugin_utils.work import tree_key
from tests.unit import factory

IMAGE = "rocm/dev-ubuntu-22.04:5.3-complete"


def amd(model="MI210", **more):
    node = factory.node(model=model, **more)
    node.state["python"] = {"requests": True}
    return node


def plan(node, role="rocm_hpl"):
    return factory.plan(factory.cluster(node), node, role, "configure")[0]


def built(node, role="rocm_hpl"):
    return {tree.name: tree for tree in plan(node, role).trees}


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, "rccl-tests osu rochpl"),
        ({"rocm_hpl_osu": False}, "rccl-tests rochpl"),
        ({"amdgpu_driver_rocm_version": "5.7"}, "rccl-tests osu openblas rochpl"),
        ({"rocm_hpl_source": "rocHPL-6.0.0.tar.gz"}, "rccl-tests osu openblas rochpl"),
        ({"rocm_hpl_flavour": "hpl_gpu"}, "rccl-tests osu openblas hpl_gpu"),
        ({"rocm_hpl_image": IMAGE}, "rccl-tests osu image-ucx image-openmpi-rocm image-openblas image-rochpl"),
    ],
)
def test_what_is_built_and_that_the_survey_asks_for_it(variables, names):
    node = amd(**variables)
    found, watch = built(node), rocm_hpl.watch(node.settings)
    assert list(found) == names.split()
    for tree in [*found.values(), *built(node, "mpi").values()]:
        assert {f"{tree.path}/{path}" for path in tree.proof} <= set(watch.paths)
        assert bool(tree.image) == tree.name.startswith("image-")
        subprocess.run(["bash", "-n"], input=tree.script, text=True, check=True)


def test_the_architecture_is_the_gpus_the_users_or_the_drivers():
    assert "targets=gfx942\n" in built(amd("MI300X"))["rochpl"].script
    assert "targets='gfx908 gfx90a'\n" in built(amd(rocm_hpl_architectures="gfx90a,gfx908"))["rccl-tests"].script
    radeon = amd(count=1)
    radeon.accelerators()[0] |= {"model": None, "device_id": "744c"}
    assert "rocm_agent_enumerator" in built(radeon)["rochpl"].script


def test_a_native_build_is_not_handed_to_another_processor():
    one, other = amd(), amd()
    one.platform["cpu"]["model"], other.platform["cpu"]["model"] = "EPYC 9654", "EPYC 7763"
    same = {name for name, tree in built(one).items() if tree_key(one, tree) == tree_key(other, built(other)[name])}
    assert same == {"rccl-tests", "osu"}


def test_a_new_ucx_rebuilds_all_that_stands_on_it():
    old, new = amd(), amd(mpi_ucx_source="ucx-1.20.0.tar.gz")
    for role in ("mpi", "rocm_hpl"):
        assert all(
            tree_key(old, tree) != tree_key(new, built(new, role)[name]) for name, tree in built(old, role).items()
        )


def test_amd_nodes_alone_get_the_mpi_for_rocm_and_its_ssh_client():
    variables = {"mpi_hpcx_source": "hpcx.tbz"}
    assert [mpi.choose(node).flavour for node in (amd(**variables), factory.node(**variables))] == ["rocm", "hpcx"]
    assert mpi.choose(factory.node(mpi_flavour="rocm")).flavour == "openmpi"
    assert "openssh-client" in [package.name for package in plan(amd(), "mpi").packages]
    assert "--with-verbs" in built(amd(adapters=2), "mpi")["ucx"].script


def test_an_mpi_in_usr_local_is_kept_only_if_its_ucx_knows_rocm():
    node = amd()
    factory.answer(node, "existing mpi", "mpirun (Open MPI) 4.1.5\n")
    factory.put_file(node, "/usr/local/bin/mpicc")
    assert mpi.choose(node).flavour == "rocm"
    factory.put_file(node, mpi.SITE_ROCM_UCX)
    assert mpi.choose(node).flavour == "existing"


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"mpi_flavour": "openmpi"}, "cannot send from AMD GPUs"),
        ({"roles": ["rocm_hpl"]}, "Run the role amdgpu_driver"),
    ],
)
def test_refusals(more, words):
    with pytest.raises(Refusal, match=words):
        plan(amd(**more))


@pytest.mark.parametrize(
    ("name", "value"),
    [("architectures", "MI210"), ("image", "a b"), ("image_archive", "x.tar"), ("source", "HPL_GPU-master.tar.gz")],
)
def test_a_wrong_variable_is_named(name, value):
    assert f"rocm_hpl_{name}" in rocm_hpl.check(amd(**{f"rocm_hpl_{name}": value}).settings)[0]


def test_the_image_is_pulled_and_extended_once_and_must_suit_the_gpus():
    node = amd(rocm_hpl_image=IMAGE)
    assert list(plan(node).steps) == ["image", "tools"]
    factory.answer(node, f"image {image.name(node.settings)}", '[{"Id": "sha256:1"}]')
    assert not plan(node).steps
    assert "MI300X needs ROCm 6.0" in plan(amd("MI300X", rocm_hpl_image=IMAGE)).problems[0]


@pytest.mark.skipif(os.geteuid() != 0, reason="the source is given to nobody")
def test_a_tree_is_built_in_its_container_without_root_or_network(tmp_path):
    client = tmp_path / "client"
    client.write_text(
        f'printf "%s\\n" "$@" >{tmp_path}/arguments\n'
        'for word; do case $word in --env=*) export "${word#--env=}" ;; esac; done\nbash -c "$word"\n'
    )
    with tarfile.open(tmp_path / "source.tar", "w") as archive:
        archive.add(client, "source/file")
    container, place = {"image": "rocm:1", "client": ["sh", str(client)]}, tmp_path / "opt/tool"
    trees.install(
        str(tmp_path / "source.tar"), str(place), "k", ["made"], 'touch "$DESTDIR$PREFIX/made"', None, 9, container
    )
    assert json.loads((place / ".accelops.json").read_text())["key"] == "k"
    assert {"--user=65534:65534", "--network=none", "rocm:1"} <= set((tmp_path / "arguments").read_text().split())
