"""The scheduler, driven by simulated workers."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulation import simulate
from cgp_mpi.parallel.schedule import MAX_RANKS_WITH_ROOT_COMPUTING, Scheduler, working_ranks


@pytest.mark.parametrize("tasks", [0, 1, 100, 256, 257, 511, 20_000])
def test_256_workers_run_every_task_once_and_finish_near_the_lower_bound(tasks):
    seconds = np.random.default_rng(tasks).uniform(0.2, 1, tasks).tolist()
    runs = simulate(seconds, seconds, range(1, 257))
    assert sorted(run.task for run in runs) == list(range(tasks))
    lower_bound = max([sum(seconds) / 256, *seconds])
    assert max((run.end for run in runs), default=0) <= lower_bound + max(seconds, default=0)


def test_with_fewer_tasks_than_workers_no_worker_gets_two():
    pairs = Scheduler([1.0] * 100, range(256)).start()
    assert len({worker for worker, _ in pairs}) == len(pairs) == 100


def test_the_largest_tasks_start_first():
    assert Scheduler([1, 9, 3, 7], [5, 6]).start() == [(5, 1), (6, 3)]


def test_working_one_ahead_hides_the_time_that_messages_take():
    seconds = [1.0] * 25_600
    runs = simulate(seconds, seconds, range(256), latency=0.2)
    assert max(run.end for run in runs) < 101.5  # 140 if every task waited for its round trip


def test_no_task_queues_behind_a_long_one_at_the_end():
    runs = simulate([1, 1, 1], [100, 1, 1], range(2))
    assert max(run.end for run in runs) == 100


def test_after_cancelling_only_the_tasks_already_out_remain():
    scheduler = Scheduler([1.0] * 50, range(4))
    pairs = scheduler.start()
    scheduler.cancel()
    assert [scheduler.finish(worker) for worker, _ in pairs] == [[]] * 8
    assert scheduler.outstanding == 0


def test_rank_0_computes_on_few_ranks_only():
    assert sorted(working_ranks(2)) == [0, 1]
    assert 0 not in working_ranks(MAX_RANKS_WITH_ROOT_COMPUTING + 1)


@given(st.lists(st.tuples(st.floats(0, 10), st.floats(0, 10)), max_size=60), st.integers(1, 12))
def test_misleading_costs_lose_no_task_and_overlap_none(tasks, workers):
    runs = simulate([cost for cost, _ in tasks], [seconds for _, seconds in tasks], range(workers))
    assert sorted(run.task for run in runs) == list(range(len(tasks)))
    for worker in range(workers):
        own = sorted((run.start, run.end) for run in runs if run.worker == worker)
        assert all(before[1] <= after[0] for before, after in pairwise(own))
