"""The real HPL, from the hpcc package."""

import os
import subprocess

import pytest

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks import hpl_reading
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl import dat, programs, sizing
from tests.unit import factory

OPEN_MPI = {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1", "OMPI_MCA_oob_tcp_if_include": "lo"}


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 6])
def test_hpl_passes_the_generated_file_and_the_other_tests_get_a_toy(ranks, tmp_path):
    node = factory.node(model=None)
    factory.put_file(node, programs.HPCC)
    program = programs.hpcc(node)
    problem = dat.write(sizing.plan(program.flavour, 2, ranks, sizing.Wishes()), program.flavour.values)
    launch = programs.Launch(problem, ranks, 60)
    for name, text in {"HPL.dat": problem.text, **program.files(launch)}.items():
        (tmp_path / name).write_text(text)
    mpirun = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
    environment = os.environ | OPEN_MPI | {"OPENBLAS_NUM_THREADS": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}
    subprocess.run([*mpirun, *program.argv(launch)], cwd=tmp_path, env=environment, timeout=300, check=True)

    log = (tmp_path / program.outputs[0]).read_text()
    reading = hpl_reading.of_hpl(log, problem)
    assert reading.problem is None
    assert reading.figures["n"] == problem.plans[0].n
    assert reading.figures["p"] * reading.figures["q"] == ranks
    assert int(log.partition("PTRANS_n=")[2].split()[0]) < 100
