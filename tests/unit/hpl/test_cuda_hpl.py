import subprocess

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.errors import Refusal
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import fermi, nvidia
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.nvidia import LAUNCHERS
from ansible_collections.accelops.cluster.plugins.plugin_utils.planners import cuda_hpl
from tests.lab.packaging import write_tree
from tests.unit import factory

CURRENT = "nvidia_hpc_benchmarks_openmpi-linux-x86_64-25.04.01-archive.tar.xz"
FERMI = "hpl-2.0_FERMI_v15.tgz"


@pytest.fixture
def make(tmp_path):
    def node(*archives, **variables):
        for name in archives:
            (tmp_path / name).touch()
        return factory.node(cluster_artifacts_dir=str(tmp_path), cluster_cache_dir=str(tmp_path), **variables)

    return node


def plan(node):
    return factory.plan(factory.cluster(node), node, "cuda_hpl", "configure")


@pytest.mark.parametrize(
    ("archives", "variables", "taken"),
    [
        ([], {}, []),
        ([CURRENT + ".sha256"], {}, []),
        ([FERMI], {}, [FERMI]),
        ([FERMI, CURRENT], {}, [CURRENT]),
        ([CURRENT, CURRENT.replace("x86_64", "sbsa"), CURRENT.replace("openmpi", "mpich")], {}, [CURRENT]),
        ([FERMI, CURRENT], {"cuda_hpl_flavour": "fermi"}, [FERMI]),
        ([CURRENT], {"cuda_hpl_flavour": "cusolver"}, []),
        ([CURRENT], {"cuda_hpl_flavour": "fermi", "cuda_hpl_source": "mine.tgz"}, ["mine.tgz"]),
    ],
)
def test_the_flavour_follows_what_the_user_supplies(make, archives, variables, taken):
    wanted, work = plan(make(*archives, **variables))
    assert [tree.source.name for tree in wanted.trees] == taken
    assert bool(work.changes) == bool(taken)
    assert not wanted.problems


def test_going_back_to_cusolver_removes_the_launcher(make):
    node = make(CURRENT)
    factory.apply(node, plan(node)[1])
    node.settings["cuda_hpl_flavour"] = "cusolver"
    assert f"remove {LAUNCHERS['archive']}" in plan(node)[1].changes


def test_an_mkl_that_is_there_is_kept(make):
    node = make(FERMI)
    assert fermi.MKL_PACKAGE in plan(node)[1].packages
    factory.put_file(node, "/opt/intel/mkl/lib/intel64/libmkl_intel_lp64.so")
    wanted, work = plan(node)
    assert fermi.MKL_PACKAGE not in work.packages
    assert "/opt/intel/mkl/lib/intel64:" in wanted.files[-1].content


@pytest.mark.parametrize(
    ("archives", "variables", "words"),
    [
        ([CURRENT.replace("openmpi", "mpich")], {}, "built for MPICH"),
        ([CURRENT.replace("x86_64", "sbsa")], {}, "not for x86_64"),
        ([CURRENT], {"model": "V100"}, "Ampere or newer"),
        ([FERMI], {"cuda_hpl_mkl_home": "/opt/mkl"}, "has no libmkl_intel_lp64.so"),
    ],
)
def test_preflight(make, archives, variables, words):
    assert words in " ".join(plan(make(*archives, **variables))[0].problems)


def test_a_missing_or_ambiguous_archive_is_refused(make):
    with pytest.raises(Refusal, match="you must get from NVIDIA"):
        plan(make(cuda_hpl_flavour="fermi"))
    with pytest.raises(Refusal, match="Name one in cuda_hpl_source"):
        plan(make(CURRENT, CURRENT.replace("25.04", "25.02")))


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"cuda_hpl_source": "mine.tgz"}, "Set cuda_hpl_flavour"),
        ({"cuda_hpl_source": FERMI, "cuda_hpl_flavour": "hpc_benchmarks"}, "the archive of fermi"),
        ({"cuda_hpl_source": CURRENT, "cuda_hpl_image": "hpl:1"}, "not both"),
        ({"cuda_hpl_image": "--privileged x"}, "an image's name"),
        ({"cuda_hpl_image_archive": "image.tar"}, "needs cuda_hpl_image"),
    ],
)
def test_bad_variables_are_named(make, variables, words):
    assert words in " ".join(cuda_hpl.check(make(**variables).settings))


def test_an_image_is_pulled_and_run_unprivileged_with_its_variables_and_deadline(make, tmp_path):
    image = "nvcr.io/nvidia/hpc-benchmarks:25.04"
    node = make(FERMI, cuda_hpl_image=image, benchmark_environment={"TEST_LOOPS": 2})
    node.state["python"] = {"requests": True}
    wanted, work = plan(node)
    assert cuda_hpl.containers(node) == "nvidia"
    assert (work.steps, wanted.trees) == ({"image": f"pull {image}"}, [])

    factory.apply(node, work)
    write_tree(tmp_path, {"docker": '#!/bin/sh\necho "$@"\n', "launcher": node.text(LAUNCHERS["image"])})
    environment = {"PATH": str(tmp_path), **nvidia.program(node).environment}
    words = subprocess.check_output(
        ["./launcher", "8", "700", "--cuda-compat"], cwd=tmp_path, env=environment, text=True
    )
    assert "--privileged" not in words
    assert f"--volume {tmp_path}/HPL.dat:/run/HPL.dat:ro" in words
    assert f"--env TEST_LOOPS --entrypoint timeout {image} --kill-after=5 700 mpirun " in words
    assert words.endswith(" -np 8 /workspace/hpl.sh --no-multinode --dat /run/HPL.dat --cuda-compat\n")
