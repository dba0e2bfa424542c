from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness.stats.change_points import shifts
from harness.stats.change_points.detection import segment

TRACES = sorted((Path(__file__).parents[2] / "bench/arena/traces").glob("*.txt"))
NIGHTS = np.arange(200)


def noise(seed, sd=0.02):
    return np.random.default_rng(seed).normal(0, sd, len(NIGHTS))


def test_rank_p_is_mann_whitney():
    values = noise(0)[:40] + 0.01 * (NIGHTS[:40] >= 25)
    expected = stats.mannwhitneyu(
        values[:25], values[25:], method="asymptotic", use_continuity=False
    ).pvalue
    assert 2 * shifts.rank_p(values, 1.0 * (NIGHTS[:40] >= 25), 1) == pytest.approx(expected)


def test_a_streak_near_the_noise_gets_the_exact_precedence_p():
    values = np.array([*range(30), 29.1, 29.2, 29.3])
    assert shifts.step_p(values, 30, np.empty(0), 1) == pytest.approx(6 / (31 * 32 * 33))


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_recorded_noise_gives_few_false_steps_and_hides_no_real_one(path):
    trace, rng = np.loadtxt(path), np.random.default_rng(1)
    false = placed = 0
    for _ in range(200):
        values, at = rng.choice(trace, 200), rng.integers(20, 180)
        false += bool(segment(np.log(values)).shifts)
        stepped = np.log(values + 3 * trace.std() * (at <= NIGHTS))
        placed += any(abs(shift.index - at) <= 2 for shift in segment(stepped).shifts)
    assert false <= 10
    assert placed >= 190


def test_intervals_hold_the_size_and_the_place():
    sized = placed = 0
    for seed in range(200):
        found = segment(noise(seed) + 0.04 * (NIGHTS >= 120)).shifts
        sized += any(shift.size.holds(0.04) for shift in found)
        placed += any(shift.earliest <= 120 <= shift.latest for shift in found)
    assert min(sized, placed) >= 182


@pytest.mark.parametrize("sd", [0, 0.002, 0.02])
def test_creep_is_one_change_and_not_a_flight_of_steps(sd):
    (creep,) = segment(np.log(1 + 0.001 * NIGHTS) + noise(2, sd)).shifts
    assert (creep.kind, creep.latest) == ("creep", 199)
    assert creep.size.estimate == pytest.approx(np.log(1.2), rel=0.1)


def test_a_step_within_creep_is_still_a_step():
    found = segment(0.001 * NIGHTS + 0.1 * (NIGHTS >= 120) + noise(3, 0.005)).shifts
    (step,) = [shift for shift in found if shift.kind == "step"]
    assert step.index == 120
    assert step.size.estimate == pytest.approx(0.1, abs=0.01)


def test_two_wild_nights_are_no_step_but_five_are_two():
    assert not segment(noise(4) + np.isin(NIGHTS, [80, 81, 198, 199])).shifts
    found = segment(noise(4) + np.isin(NIGHTS, range(80, 85))).shifts
    assert [shift.index for shift in found] == [80, 85]


@given(
    st.lists(st.sampled_from([0.0, 1.0, 1e-300]) | st.floats(-700, 700), min_size=1),
    st.integers(1, 9),
)
def test_any_series_gives_finite_ordered_results(levels, run):
    values = np.repeat(levels, run)
    found = segment(values)
    assert np.isfinite(found.fitted).all()
    for shift in found.shifts:
        assert 0 < shift.earliest <= shift.index <= shift.latest < len(values)
        assert shift.size.low <= shift.size.estimate <= shift.size.high
