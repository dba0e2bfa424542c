from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from harness.stats.factorial import designs
from harness.stats.factorial.regression import Errors, Fit
from harness.stats.factorial.rounds import levels_of
from tests.simulation import TRACES


@pytest.mark.parametrize("factors", [7, 8, 25, 30, 60, 103, 104, 200, 250])
def test_a_screen_is_orthogonal_and_holds_the_baseline(factors):
    rows = designs.screening(factors, seed=1)
    signs = np.column_stack([np.ones(len(rows)), 2 * rows - 1])
    assert (signs.T @ signs == len(rows) * np.eye(factors + 1)).all()
    assert not rows[0].any()


def test_no_pair_of_30_flags_looks_like_a_third():
    signs = 2 * designs.screening(30, seed=1) - 1
    pairs = np.array([a * b for a, b in combinations(signs.T, 2)])
    assert np.abs(pairs @ signs).max() < 0.6 * len(signs)


@pytest.mark.parametrize("factors", range(1, 7))
def test_a_follow_up_keeps_all_pairs_apart(factors):
    signs = (2 * designs.factorial(factors) - 1).T
    columns = np.array([*signs, *(a * b for a, b in combinations(signs, 2))])
    assert (columns @ columns.T == signs.shape[1] * np.eye(len(columns))).all()
    assert signs.shape[1] <= 32


def slope(x, y, binaries):
    errors = Errors(np.array(binaries), np.array(binaries), 0.0, np.inf, 0.0)
    return Fit(np.column_stack([x, np.ones(len(x))]), y, errors).coefficient(0)


def test_a_fit_matches_scipy_and_twins_add_no_certainty():
    x, y = np.random.default_rng(1).normal(size=(2, 20))
    expected = stats.linregress(x, y)
    once = slope(x, y, range(20))
    thrice = slope(np.tile(x, 3), np.tile(y, 3), [*range(20)] * 3)
    assert once == pytest.approx((expected.slope, expected.stderr, 18))
    assert thrice == pytest.approx(once)


def test_what_the_rows_cannot_tell_has_no_bounds():
    assert slope(np.ones(9), np.arange(9.0), range(9)).interval(0.05).high == np.inf


def test_two_programs_in_rounds_give_the_paired_t_test():
    values = np.random.default_rng(1).normal(size=(10, 2))
    found, expected = levels_of(values, np.tile([0, 1], (10, 1))), stats.ttest_rel(*values.T)
    t = (found.values[0] - found.values[1]) / np.sqrt(2 * found.variance)
    assert (t, found.df) == pytest.approx((expected.statistic, expected.df))


def test_neighbours_take_out_a_busy_machine():
    rng = np.random.default_rng(1)
    truth = rng.normal(0, 0.05, 36)
    positions = np.array([rng.permutation(36) for _ in range(20)])
    noise = np.log(np.loadtxt(TRACES / "c-loop-busy.txt"))[: 20 * 36].reshape(20, 36)
    values = truth + np.take_along_axis(noise, positions, axis=1)
    found = levels_of(values, positions)
    assert np.std(found.values - truth) < np.std(values.mean(axis=0) - truth) / 4
    assert 0.5 < np.std(found.values - truth) / np.sqrt(found.variance) < 2
