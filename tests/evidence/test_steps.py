import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.evidence.steps import Steps

SIZE = 40
INTERVALS = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20), st.sampled_from([0.1, 1, 7, -2])), max_size=8)


def build(intervals):
    dense = np.zeros(SIZE)
    for start, length, weight in intervals:
        dense[start : start + length] += weight
    start, length, weight = np.reshape(intervals, (-1, 3)).T
    return Steps.from_intervals(start.astype(int), (start + length).astype(int), weight), dense


@given(INTERVALS, INTERVALS)
def test_steps_agree_with_a_value_for_each_base(some, others):
    (first, first_dense), (second, second_dense) = build(some), build(others)
    steps, dense, bases = Steps.total([first, second]), first_dense + second_dense, np.arange(SIZE)
    assert np.allclose(steps.at(bases), dense)
    assert np.allclose(steps.mirrored().at(-bases - 1), dense)
    assert np.allclose(steps.sum(bases - 5, bases), [dense[max(base - 5, 0) : base].sum() for base in bases])
