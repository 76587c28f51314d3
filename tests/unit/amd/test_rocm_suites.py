import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils.parsers import osu_bw
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import hpl, osu
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.group import Group
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.jobs import Run
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import dat, rocm
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.programs import Launch
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.sizing import Plan, grid
from tests.unit import factory
from tests.unit.benchmarks import rig

OSU_LOG = "# OSU MPI-ROCM Bandwidth Test v7.5\n# Size  Bandwidth (MB/s)\n1048576  30000.00\n67108864  38000.50\n"


def node(name="gpu1", **variables):
    made = rig.node(name, "MI210", 4, 0, **variables)
    for device in made.facts["rocm"]["devices"]:
        device["memory_total_mib"] = 65520
    for path in (*rocm.WATCH.stats, osu.PROGRAM, "/opt/accelops/rccl-tests/all_reduce_perf"):
        factory.put_file(made, path)
    return made


@given(st.integers(1, 16), st.integers(1, 300))
def test_rochpls_grid_on_a_node_tiles_the_whole_grid(devices, nodes):
    p, q = grid(devices * nodes)
    argv = rocm.program(node()).argv(Launch(dat.write(Plan(1024, 512, p, q), {}), devices, 60))
    sizes = {flag: int(size) for flag, size in zip(argv[1:9:2], argv[2:9:2], strict=True)}
    assert (sizes["-P"], sizes["-Q"], sizes["-p"] * sizes["-q"]) == (p, q, devices)
    assert p % sizes["-p"] == q % sizes["-q"] == 0


def test_a_stock_hpl_dat_is_refused_before_launch_by_rochpl_alone(tmp_path):
    path = tmp_path / "HPL.dat"
    path.write_text(dat.write(Plan(9000, 384, 2, 2), {"depth": 0, "swap": 2, "equilibration": 1}).text)
    group = Group([node(benchmark_hpl_dat=str(path))])
    assert not list(hpl.run(group))
    assert rig.severities(group) == {"gpu1": "unknown"}
    assert "DEPTH 1, SWAP 1, equilibration 0" in rig.words(group, "gpu1")
    (job,) = next(hpl.run(Group([node(benchmark_hpl_dat=str(path), rocm_hpl_flavour="hpl_gpu")])))
    assert job.argv == ("/opt/accelops/hpl_gpu/xhplhip",)


def test_a_flavour_that_was_not_built_is_not_run():
    group = Group([node()])
    del group.first.state["paths"]["/opt/accelops/rochpl/rochpl"]
    assert not list(hpl.run(group))
    assert "rochpl is not installed" in rig.words(group, "gpu1")


def test_the_container_gets_the_devices_and_a_deadline_and_no_privilege(tmp_path):
    (job,) = next(hpl.run(Group([node(rocm_hpl_image="rocm/dev:6.4", benchmark_environment={"HSA_XNACK": 0})])))
    assert (job.mpi, job.as_root) == (False, True)
    (tmp_path / "container.sh").write_text("client=echo\n" + job.files["container.sh"].partition("\n")[2])
    said = subprocess.run(job.argv, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    for words in ("--device /dev/kfd --device /dev/dri", "--env HSA_XNACK", f"--kill-after=5 {job.deadline}", "-np 4"):
        assert words in said
    assert said.endswith("/opt/accelops/image-rochpl/rochpl -P 2 -Q 2 -p 2 -q 2 -i HPL.dat\n")
    assert "privileged" not in said


@pytest.mark.parametrize(
    ("log", "floor", "verdict"),
    [
        (OSU_LOG, 30, "pass"),
        (OSU_LOG, 50, "fail"),
        (OSU_LOG.replace("-ROCM", ""), 30, "fail"),
        (OSU_LOG[:-20], 10, "fail"),
        ("", 0, "fail"),
    ],
)
def test_osu_follows_rccl_and_needs_a_whole_run_on_the_gpus(log, floor, verdict):
    group = Group([node(cluster_expected={"MI210": {"osu_gbs": floor}})])
    rig.World().play(
        group, "collective", answer=lambda job: job.argv[0] == osu.PROGRAM and Run(job, "exited", text=log)
    )
    first, second = group.results
    assert (first["title"], second["verdict"]) == ("RCCL all-reduce", verdict)
    assert verdict == "fail" or second["value"] == 38.0005


@given(st.text(), st.integers(0, len(OSU_LOG)))
def test_noise_and_cuts_give_whole_rows_or_an_error(noise, cut):
    assert osu_bw.parse(noise).error
    found = osu_bw.parse(OSU_LOG[:cut])
    assert found.rows == osu_bw.parse(OSU_LOG).rows[: len(found.rows)]
    assert bool(found.rows) != bool(found.error)
