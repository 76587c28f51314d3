"""The per-GPU Linpack, on the lab's CUDA libraries, which really compute."""

import math
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.module_utils import gpu_linpack
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.hpl_reading import of_gpus
from tests.lab.cache import SOURCE
from tests.lab.packaging import Link, compiled, write_tree

DEVICES = [{"index": index, "name": "H100", "bus_id": f"0000:{index}a:00.0"} for index in range(2)]
SOUND = "0000:0A:00.0 1000 0\n0000:1A:00.0 1000 0\n"


@pytest.fixture(scope="module")
def linpack(tmp_path_factory):
    home = tmp_path_factory.mktemp("cuda")
    source = (SOURCE / "vendors/nvidia/toolkit.c").read_text()
    runtime = compiled("libcudart.so.12", source, "-O1", '-DRELEASE="12.9"', '-DPROBE="printenv DEVICES #"')
    links = {f"lib64/lib{name}.so.12": Link("libcudart.so.12") for name in ("cublas", "cusolver", "curand")}
    write_tree(home, {"lib64/libcudart.so.12": runtime, **links})

    def run(*arguments, devices=SOUND):
        command = [sys.executable, "-IS", gpu_linpack.__file__, *arguments]
        environment = {"PATH": os.defpath, "CUDA_HOME": str(home), "DEVICES": devices}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100)
        return done.returncode, of_gpus(done.stdout, DEVICES)

    return run


@pytest.mark.parametrize(("arguments", "n"), [((), 320), (("--n", "203", "--nb", "32"), 203)])
def test_every_gpu_solves_its_system_with_hpls_operation_count(linpack, arguments, n):
    code, reading = linpack(*arguments)
    assert (code, reading.problem) == (0, None)
    for card in reading.figures["devices"]:
        assert card["n"] == n
        assert 1e-4 < card["residual"] < 0.1
        assert card["gflops"] == pytest.approx(1000, rel=0.02)  # the libraries count what they really do


def test_a_corrupted_solution_fails(linpack):
    code, reading = linpack("--corrupt")
    assert (code, reading.wrong, reading.value) == (1, True, None)


def test_a_miscalculating_card_is_named(linpack):
    code, reading = linpack(devices="0000:0A:00.0 1000 0\n0000:1A:00.0 1000 1\n")
    assert (code, reading.wrong) == (1, True)
    assert reading.problem.startswith("GPU 1 (0000:1a:00.0): The solution is wrong")


def test_a_slow_card_is_named(linpack):
    _, reading = linpack(devices="0000:0A:00.0 800 0\n0000:1A:00.0 1000 0\n")
    assert reading.problem.startswith("GPU 0 (0000:0a:00.0): ")
    assert "GPU 1" not in reading.problem


@pytest.mark.parametrize(
    ("arguments", "devices", "words"),
    [
        ((), "system not yet initialized", "cudaGetDeviceCount: system not yet initialized"),
        (("--n", "1000"), SOUND, "cudaMalloc: out of memory"),
        ((), "0000:0A:00.0 1000 0", "GPU 1 (0000:1a:00.0): It ended without a result."),
    ],
)
def test_a_gpu_without_a_result_fails_with_the_reason(linpack, arguments, devices, words):
    _, reading = linpack(*arguments, devices=devices)
    assert words in reading.problem
    assert reading.value is None


@pytest.mark.parametrize("x", [[1.0, math.nan], [math.inf, 1.0], [1e308, 1.0]])
def test_no_overflow_passes_the_check(x):
    assert not gpu_linpack.scaled_residual([0.0, 0.0], [100.0, 100.0], x, [1.0, 1.0]) < 16


def test_the_residual_is_hpls():
    assert gpu_linpack.scaled_residual([2.0**-53, -14 * 2.0**-53], [1.0, 2.0], [-3.0, 1.0], [1.0, 0.0]) == 1
    assert math.isnan(gpu_linpack.scaled_residual([0.0], [0.0], [0.0], [0.0]))


@given(st.integers(2**30, 2**39))
def test_the_matrix_nearly_fills_the_gpu(free):
    n, nb = gpu_linpack.size(free, 0.95, 2048)
    assert n % nb == 0
    assert 0.8 < 8 * (n + gpu_linpack.PADDING) * (n + 1) / free <= 0.95


def test_a_card_with_weak_fp64_gets_a_smaller_matrix():
    assert 150e12 < gpu_linpack.operations(gpu_linpack.size(96 << 30, 0.95, 2048, 180e12)[0]) <= 180e12
