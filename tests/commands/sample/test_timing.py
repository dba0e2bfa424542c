"""`harness.timed`, on a clock that only the functions advance."""

import gc
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count

import numpy as np
import pytest

import harness
from harness.measure.functions.worker import leftovers


@pytest.fixture
def spend(monkeypatch):
    now = [0.0]
    for clock in ("perf_counter", "thread_time", "process_time"):
        monkeypatch.setattr(time, clock, lambda: now[0])
    monkeypatch.setattr("harness.measure.functions.worker.stopwatch._waited", float)
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


@pytest.mark.parametrize("period", [50, 5000])
def test_a_rare_flush_does_not_pass(spend, period):
    calls = count(1)
    variants = {
        "old": harness.timed(lambda: spend(1e-4), calls=10),
        "new": harness.timed(lambda: spend(1e-4 + 5e-4 * period * (next(calls) % period == 0))),
    }
    with pytest.raises(AssertionError):
        harness.assert_no_regression(variants, replications=3)
    assert variants["new"](1) == pytest.approx(6e-4, rel=0.05)


def test_the_setup_is_untimed_and_comes_before_every_call(spend):
    def setup(seed):
        spend(0.01)
        return [seed]

    def use_up(items):
        spend(0.001)
        return items.pop()

    assert harness.timed(use_up, setup=setup)(3) == pytest.approx(0.001)
    assert harness.timed(use_up, setup=setup, calls=3)(3) == pytest.approx(0.001)


def test_a_cache_of_seeds_does_not_answer_the_calls(spend):
    seen = set()

    def work(seed):
        spend(1e-6 if seed in seen else 1e-3)
        seen.add(seed)

    assert harness.timed(work)(5) == pytest.approx(1e-3)


@pytest.mark.parametrize(("work", "verdict"), [(0.001, "better"), (0.01, "failed")])
@pytest.mark.parametrize("check", [False, True])
def test_a_cache_does_not_hide_slower_work(spend, monkeypatch, work, verdict, check):
    monkeypatch.setattr("harness.measure.functions.pace._SHORTEST", 0.001)
    answer = cache(lambda: spend(work))
    new = harness.timed(lambda: answer() or spend(1e-6), check=check)
    result = harness.sample(
        {"old": harness.timed(lambda: spend(0.001)), "new": new}, replications=2
    )
    assert result.verdict == verdict


async def fetch():
    pass


class Reader:
    def lines(self):
        yield "a"

    def drop_lines(self):
        self.lines()

    def read_lines(self):
        list(self.lines())


@pytest.mark.filterwarnings("ignore:coroutine")
@pytest.mark.parametrize("calls", [None, 3])
@pytest.mark.parametrize(
    "lazy",
    [
        lambda: (each for each in "ab"),
        lambda: fetch(),
        lambda: fetch() and None,
        Reader().drop_lines,
    ],
)
def test_work_that_is_left_for_later_is_refused(lazy, calls):
    with pytest.raises(harness.UsageError, match="in the function"):
        harness.timed(lazy, calls=calls)(0)
    assert harness.timed(Reader().read_lines, calls=1)(0) > 0


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows other threads")
def test_work_that_is_left_to_a_thread_counts():
    with ThreadPoolExecutor(1) as pool:
        assert harness.timed(lambda: pool.submit(burn, 0.02), calls=2)(0) > 0.019


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows other threads")
def test_a_thread_that_never_rests_is_refused_only_if_the_call_starts_it(monkeypatch):
    monkeypatch.setattr(leftovers, "_AFTER", 0.01)
    monkeypatch.setattr(leftovers, "_BEFORE", 0.01)
    stop = threading.Event()
    thread = threading.Thread(target=lambda: all(not stop.is_set() for _ in count()))
    try:
        with pytest.raises(harness.UsageError, match="still busy"):
            harness.timed(thread.start, calls=1)(0)
        assert harness.timed(list, calls=1)(0) > 0
    finally:
        stop.set()
        thread.join()


def test_the_collector_stays_on():
    states = set()
    harness.timed(lambda: states.add(gc.isenabled()), calls=3)(0)
    assert states == {True}


@pytest.mark.parametrize(
    ("old", "new", "check", "same"),
    [
        ([1, 2], [2, 1], True, False),
        ([1, 2], [2, 1], lambda a, b: sorted(a) == sorted(b), True),
        ({"x": np.array([1, np.nan])}, {"x": np.array([1, np.nan])}, True, True),
        (np.ones(3), 1.0, True, False),
    ],
)
def test_the_variants_must_return_the_same_if_asked(old, new, check, same):
    variants = {
        "old": harness.timed(lambda: old),
        "new": harness.timed(lambda: new, calls=1, check=check),
    }
    result = harness.sample(variants, replications=2)
    assert (result.verdict != "failed") == same
    assert same or "where old returned" in " ".join(str(result).split())


def test_what_cannot_be_done_is_refused():
    variants = {"a": harness.timed(list), "b": harness.timed(dict)}
    with pytest.raises(harness.UsageError, match="already take turns"):
        harness.sample(variants, design="together")
    with pytest.raises(harness.UsageError, match="only functions in harness"):
        harness.sample({**variants, "c": float}, check="same-output")
    with pytest.raises(harness.UsageError, match="do not call it"):
        harness.timed(None)
