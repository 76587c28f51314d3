import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.search import Search
from ansible_collections.accelops.cluster.plugins.plugin_utils.benchmarks.verdicts import (
    Floor,
    Judge,
    Reading,
    Sample,
    peer_figure,
)
from tests.bench.search import MARK, examine, simulate

FLOOR = Floor(0.92, "a mark")


def states(speeds, floor=FLOOR):
    search = examine({f"n{place}": speed for place, speed in enumerate(speeds)}, floor, lambda: 1)
    return [search.standing(f"n{place}").state for place in range(len(speeds))], search


@pytest.mark.parametrize("floor", [MARK, None])
def test_simulated_clusters_meet_the_targets(floor):
    assert simulate(60, floor, spread=0).on_target


@given(st.lists(st.sampled_from([1, 1, 1, 0.9, 0.5, 0]), min_size=2, max_size=40))
def test_no_good_node_is_called_bad_and_no_bad_node_good(speeds):
    found, search = states(speeds)
    assert search.round <= 3
    for speed, state in zip(speeds, found, strict=True):
        assert state in (("good", "suspect", "untested") if speed == 1 else ("bad", "suspect", "untested"))
    for number in (1, 2, 3):
        names = [name for sample in search.samples if sample.round == number for name in sample.nodes]
        assert len(names) == len(set(names))


@given(st.data(), st.integers(4, 60))
def test_up_to_a_quarter_of_bad_nodes_are_named_exactly(data, size):
    bad = data.draw(st.sets(st.integers(0, size - 1), max_size=size // 4))
    found, search = states([0.9 if place in bad else 1 for place in range(size)], floor=None)
    assert found == ["bad" if place in bad else "good" for place in range(size)]
    assert search.round <= 2 or size % 2


def test_a_healthy_cluster_takes_one_round_and_an_odd_one_two():
    assert [states([1] * size)[1].round for size in (8, 7)] == [1, 2]


def test_both_nodes_of_a_pair_can_be_bad():
    assert states([0.9, 0.9, 1, 1])[0] == ["bad", "bad", "good", "good"]


def test_new_pairs_turn_up_a_good_partner_when_every_first_pair_fails():
    assert states([1, 0.5, 1, 0.5])[0] == ["good", "bad", "good", "bad"]


@pytest.mark.parametrize("speeds", [[1, 0.5], [0.8] * 6])
def test_without_a_good_node_all_stay_suspect(speeds):
    assert set(states(speeds)[0]) == {"suspect"}


@pytest.mark.parametrize(("again", "state"), [(1, "good"), (0.5, "path")])
def test_a_third_round_tells_a_blip_from_a_bad_path(again, state):
    search, names = Search(), list("abcd")
    while pairs := search.pairs(names):
        own = 0.5 if search.round == 1 else again
        search.add([Sample(pair, [Reading(own if set(pair) == {"a", "b"} else 1)], search.round) for pair in pairs])
    assert (search.round, search.standing("a").state, search.standing("c").state) == (3, state, "good")


def test_a_figure_near_the_cut_is_measured_again():
    search = Search()
    for figures in ([1, 1, 0.945], [0.97, 0.97]):
        pairs = search.pairs(list("abcdef"))
        search.add([Sample(pair, [Reading(one)], search.round) for pair, one in zip(pairs, figures, strict=True)])
    assert {search.standing(name).state for name in "abcdef"} == {"good"}


def test_the_peers_figure_follows_neither_the_bad_half_nor_one_outlier():
    assert peer_figure([90, 90, 90, 100, 101]) == 100.5
    assert peer_figure([100] * 19 + [130]) == 100


def test_a_node_is_not_its_own_peer_and_wrong_data_fails_at_any_speed():
    judge = Judge([Sample(("a",), [Reading(100)]), Sample(("a",), [Reading(90)])])
    assert judge.verdict(Reading(90)) == "unjudged"
    assert judge.verdict(Reading(900, "Wrong.", FLOOR)) == "fail"
