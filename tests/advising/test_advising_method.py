"""The estimator, coordinate ascent and advisor sets, on functions whose answers are known."""

import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.advising.advisor import advise, build_advisor_set, greedy_order
from cgp_mpi.advising.auc import area_under_curve, judge
from cgp_mpi.advising.scoreboard import REJECTED, Scoreboard
from cgp_mpi.advising.space import DEFAULTS, FLAG, INTEGER, Parameter, all_values, random_vector

SPACE = [
    Parameter("x", 0.0, -10, 10, 2, 0.125),
    Parameter("count", 50, 0, 100, 16, 1, INTEGER),
    Parameter("rate", 1.0, 1 / 64, 64, 2, 0.5, logarithmic=True),
    Parameter("switch", False, 0, 1, 1, 1, FLAG),
]


def peak(x=0.0, count=50, rate=1.0, switch=False):
    def height(at):
        distance = (at["x"] - x) ** 2 + (at["count"] - count) ** 2 / 100 + np.log2(at["rate"] / rate) ** 2
        return 1 / (1 + distance + (at["switch"] != switch))

    return height


def board_of(*functions, space=SPACE):
    """A scoreboard, and the list of trials that reached its estimator."""
    seen = []

    def estimate(trials):
        seen.extend(trials)
        return [functions[sample](all_values(space, vector)) for sample, vector in trials]

    return Scoreboard([space] * len(functions), estimate), seen


def test_auc_of_the_worked_example_in_the_manual():
    predicted = [(30, "a"), (20, "wrong"), (8, "b"), (5, "c"), (5, "also wrong"), (2, "a")]
    calls = judge(predicted, {"a", "b", "c", "d"})
    assert area_under_curve(calls, 4) == pytest.approx(1 / 4 * 1 + 1 / 4 * 2 / 3 + 1 / 4 * 3 / 5)


def test_auc_is_one_for_the_reference_itself_and_zero_for_nothing():
    assert area_under_curve([(0.2, True), (0.9, True)], 2) == 1
    assert area_under_curve([], 2) == area_under_curve([(1, False)], 0) == 0


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans())), st.integers(1, 4))
def test_auc_equals_a_sum_over_every_threshold(calls, missed):
    expected = sum(right for _, right in calls) + missed
    area = sensitivity = 0
    for threshold in sorted({confidence for confidence, _ in calls}, reverse=True):
        kept = [right for confidence, right in calls if confidence >= threshold]
        area += (sum(kept) / expected - sensitivity) * np.mean(kept)
        sensitivity = sum(kept) / expected
    assert area_under_curve(calls, expected) == pytest.approx(area)


@given(st.integers(-80, 80), st.integers(0, 100), st.integers(-6, 6), st.booleans())
def test_ascent_finds_a_known_optimum_and_repeats_no_trial(eighths, count, doublings, switch):
    top = {"x": eighths / 8, "count": count, "rate": 2.0**doublings, "switch": switch}
    board, seen = board_of(peak(**top))
    assert all_values(SPACE, advise(board, [], 1000)) == pytest.approx(top, rel=1e-4)
    assert len(seen) == len(set(seen)) < 200


def test_ascent_follows_a_ridge_that_no_single_parameter_climbs():
    space = [Parameter(name, 0.0, -10, 10, 1, 1 / 64) for name in "ab"]
    board, _ = board_of(lambda at: -3 * (at["a"] - at["b"]) ** 2 - (at["a"] + at["b"] - 6) ** 2, space=space)
    assert dict(advise(board, [], 1000)) == pytest.approx({"a": 3, "b": 3}, abs=0.05)


def test_ascent_stops_at_the_edge_of_a_range_and_steps_around_failures():
    height = peak(x=25, count=20)
    board, _ = board_of(lambda at: REJECTED if at["switch"] or at["count"] == 42 else height(at))
    assert dict(advise(board, [], 1000)) == {"x": 10, "count": 20}


def test_the_defaults_win_a_tie_and_are_tried_whatever_the_budget():
    board, _ = board_of(lambda at: 1.0)
    assert advise(board, [(("x", 1.0),)], 50) == DEFAULTS
    board, _ = board_of(peak())
    assert advise(board, [], 1, start=(("x", 1.0),)) == DEFAULTS


@pytest.mark.parametrize("budget", [1, 2, 3, 4, 11])
def test_a_budget_goes_to_the_set_in_order_and_then_to_ascent(budget):
    vectors = [(("x", 1.0),), (("x", 5.0),)]
    board, seen = board_of(peak(x=7, count=3))
    advise(board, vectors, budget)
    assert len(seen) == budget
    assert [trial.vector for trial in seen[:3]] == [DEFAULTS, *vectors][:budget]


def test_parameters_that_cannot_matter_cost_no_trials():
    board, seen = board_of(lambda at: at["x"], space=SPACE[:1])
    assert advise(board, [(("count", 1),), (("count", 2), ("x", 1.0))], 2) == (("x", 1.0),)
    assert len(seen) == 2


def test_a_built_set_has_each_optimum_and_the_most_useful_first():
    board, _ = board_of(peak(x=-6), peak(x=4), peak(x=4.5), peak(x=5), peak())
    vectors = [dict(vector) for vector in build_advisor_set(board)]
    assert vectors[:2] == [{"x": 4.5}, {"x": -6}]
    assert sorted(vector["x"] for vector in vectors) == [-6, 4, 4.5, 5]


@given(st.integers(0, 100), st.integers(1, 3))
def test_greedy_subsets_keep_their_guarantee_against_the_best_subset(seed, size):
    scores = np.random.default_rng(seed).random((7, 5))
    shares = scores / scores.max(axis=0)

    def gain(rows):
        return (shares[[0, *rows]].max(axis=0) - shares[0]).sum()

    order, best = greedy_order(scores), max(map(gain, combinations(range(1, 7), size)))
    assert sorted(order) == list(range(1, 7))
    assert gain(order[:size]) >= (1 - (1 - 1 / size) ** size) * best - 1e-12


def test_random_vectors_cover_the_ranges_and_keep_their_types():
    generator = random.Random(0)
    drawn = [all_values(SPACE, random_vector(SPACE, generator)) for _ in range(1000)]
    assert {each["count"] for each in drawn} == set(range(101))
    assert {repr(each["switch"]) for each in drawn} == {"True", "False"}
    assert np.mean([each["rate"] < 1 for each in drawn]) == pytest.approx(0.5, abs=0.05)
