import math

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.filter.hpl_plan import DOCUMENTATION, hpl_plan
from ansible_collections.accelops.cluster.plugins.plugin_utils.hpl.flavours import FLAVOURS


def share(plan, memory_mib):
    return 8 * plan["n"] ** 2 / (plan["p"] * plan["q"] * memory_mib * 2**20)


def first_ranks(n, nb, ranks):
    """The rows or columns that the block-cyclic layout deals to the first rank, which gets the most."""
    rounds, rest = divmod(n, nb * ranks)
    return rounds * nb + min(rest, nb)


@given(st.integers(8192, 300_000), st.integers(1, 10_000), st.sampled_from(sorted(FLAVOURS)))
@example(81559, 9973, "hpc_benchmarks")
@example(8192, 10_000, "generic")
def test_the_fullest_rank_holds_its_blocks_and_a_panel(memory, devices, flavour):
    plan = hpl_plan(memory, devices, flavour)
    n, nb, p, q = plan.values()
    rows, columns = first_ranks(n, nb, p), first_ranks(n, nb, q)
    assert 8 * (rows * columns + nb * (rows + columns)) <= memory * 2**20
    assert n % nb == 0
    assert p * q == devices
    assert p <= q
    assert not any(devices % rows == 0 for rows in range(p + 1, math.isqrt(devices) + 1))
    assert share(plan, memory) <= 0.95


@given(st.integers(64, 300_000), st.integers(1, 10_000))
@example(1024, 9973)
def test_the_default_fills_80_to_95_percent(memory, devices):
    assert 0.8 <= share(hpl_plan(memory, devices), memory) <= 0.95


@pytest.mark.parametrize(
    ("flavour", "model", "memory", "nb", "published"),
    [
        ("rochpl", "MI50", 16368, 384, {1: 44928, 2: 63744, 4: 89856, 8: 127488}),
        ("rochpl", "MI100", 32752, 512, {1: 64512, 2: 90112, 4: 126976, 8: 180224}),
        ("rochpl", "MI210", 65520, 512, {1: 90112, 2: 128000, 4: 180224, 8: 256000}),
        ("rochpl", "MI355X", 294896, 896, {1: 193280, 2: 273280, 4: 387072, 8: 546560}),
        ("hpl_gpu", "MI210", 65520, 384, {1: 91008, 2: 128256, 4: 180864, 8: 256512}),
        ("hpc_benchmarks", "A100", 81920, 1024, {1: 92160, 2: 136192, 16: 376832}),
    ],
)
def test_published_sizes_are_near_ours_and_accepted(flavour, model, memory, nb, published):
    for devices, n in published.items():
        plan = hpl_plan(memory, devices, flavour, model)
        assert plan["nb"] == nb
        assert plan["n"] == pytest.approx(n, rel=0.04)
        assert 0.8 <= share(plan, memory) <= 0.95
        assert hpl_plan(memory, devices, flavour, model, n=n)["n"] == n


def test_quick_lasts_minutes_where_full_lasts_hours():
    def minutes(profile):
        return 2 / 3 * hpl_plan(64_000, 8, "fermi", profile=profile)["n"] ** 3 / (8 * 500e9) / 60

    assert 2 < minutes("quick") <= 3 < 30 < minutes("full")


def test_values_may_come_as_text():
    assert hpl_plan("81920", " 8 ", nb="256", p="4", fill="0.5") == {"n": 207104, "nb": 256, "p": 4, "q": 2}


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((81920, 1), {"n": 110_000}, "needs 9[0-9]{4} MiB a rank"),
        ((100, 4), {"n": 5120, "nb": 1024}, "needs 120 MiB a rank"),  # the average rank would need 90
        ((81920, 8), {"p": 3}, "No grid with P=3 has 8 ranks"),
        ((81920, 8), {"q": 16}, "No grid with Q=16"),
        ((81920, 1, "fermi"), {"nb": 1000}, "multiple of 64"),
        ((1, 1), {"nb": 1024}, "too little"),
        (("80 GB", 1), {}, "memory in MiB"),
        ((math.nan, 1), {}, "memory in MiB"),
        ((81920, 0), {}, "devices"),
        ((81920, True), {}, "devices"),
        ((81920, 1.5), {}, "devices"),
        ((81920, 10**12), {}, "devices"),
        ((81920, 1), {"fill": 90}, "fill"),
        ((81920, 1), {"flavor": "fermi"}, "no option flavor"),
        ((81920, 1, "linpack"), {}, "flavour must be one of"),
    ],
)
def test_bad_input_is_named(arguments, options, words):
    with pytest.raises(AnsibleFilterError, match=words):
        hpl_plan(*arguments, **options)


def test_every_flavour_is_documented():
    assert all(name in DOCUMENTATION for name in FLAVOURS)
