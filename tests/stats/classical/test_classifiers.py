import numpy as np
import pytest
from scipy import stats

from harness.stats.classical import classifiers

POSITIVE = np.arange(100) < 30


def test_confusion_matrix_has_the_truth_in_rows():
    counts = classifiers.confusion_matrix(np.array([0, 0, 1, 2, 2]), np.array([0, 1, 1, 0, 0]), 3)
    assert counts.tolist() == [[1, 1, 0], [0, 1, 0], [2, 0, 0]]


def test_with_ties_the_area_is_that_under_the_curve_and_mann_whitneys():
    scores = (np.random.default_rng(1).normal(size=100) + POSITIVE).round()
    curve = classifiers.roc_curve(POSITIVE, scores)
    area = classifiers.area_interval(POSITIVE, scores, 0.95).estimate
    u = stats.mannwhitneyu(scores[POSITIVE], scores[~POSITIVE]).statistic
    assert area == pytest.approx(u / (30 * 70))
    assert area == pytest.approx(np.trapezoid(curve.true_positive_rate, curve.false_positive_rate))
    assert curve.true_positive_rate[2] == (scores[POSITIVE] >= curve.thresholds[2]).mean()


def test_intervals_cover_the_true_area_and_the_true_difference():
    rng, areas = np.random.default_rng(2), stats.norm.cdf(np.array([1, 1.5]) / 2**0.5)
    held = []
    for _ in range(600):
        shared, of_a, of_b = rng.normal(size=(3, 100)) / 2**0.5
        a, b = shared + of_a + POSITIVE, shared + of_b + 1.5 * POSITIVE
        difference = classifiers.area_difference_interval(POSITIVE, a, b, 0.95)
        area = classifiers.area_interval(POSITIVE, b, 0.95)
        held.append([area.holds(areas[1]), difference.holds(areas[1] - areas[0])])
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)


def test_a_perfect_split_of_six_cases_proves_little():
    positive, scores = np.arange(6) > 2, np.arange(6.0)
    area = classifiers.area_interval(positive, scores, 0.95)
    assert (area.estimate, area.high) == (1, 1)
    assert area.low < 0.6
    assert classifiers.area_difference_interval(positive, scores, scores * 2, 0.95).low < -0.4
