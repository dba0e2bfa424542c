"""The worked examples of docs/examples.md, each to the digits that its answer has there."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.stats.classical import bootstrap
from harness.stats.classical.bca import resample
from harness.stats.classical.means import t_interval

DIFFERENCES = "1.5 2.6 -1.8 1.3 -0.5 1.7 2.4"


@pytest.fixture
def report(cli):
    return lambda command: cli(*command.split(), "--json", "-").json


@pytest.fixture
def described(report):
    return lambda arguments: report(f"describe {arguments}")["samples"][0]


@pytest.fixture
def compared(report):
    shutil.copytree(Path(__file__).parents[3] / "configs/data", ".", dirs_exist_ok=True)

    def compare(arguments):
        (comparison,) = report(f"compare {arguments}")["comparisons"]
        assert comparison["verdict"] == "inconclusive"
        return comparison

    return compare


def ends(interval, digits):
    return tuple(interval[end] and round(interval[end], digits) for end in ("low", "high"))


def one_to(n):
    return " ".join(map(str, range(1, n + 1)))


def test_a_mean_from_typed_figures(described):
    sample = described("--n 32 --mean 3.90 --sd 0.95 --confidence 90% --method z")
    assert ends(sample["lead"], 3) == (3.624, 4.176)


def test_a_mean_of_eight_values(described):
    sample = described("-0.04 -0.19 0.14 -0.09 -0.14 0.19 0.04 0.09 --confidence 90%")
    assert sample["mean"] == pytest.approx(0)
    assert ends(sample["lead"], 4) == (-0.0916, 0.0916)


def test_differences_that_may_be_zero_or_one(described):
    assert ends(described(f"{DIFFERENCES} --confidence 99%")["lead"], 3) == (-1.219, 3.276)


@pytest.mark.parametrize(("value", "answer"), [(0, (-1.219, 3.276)), (1, (-2.219, 2.276))])
def test_against_a_stated_value(compared, value, answer):
    test = compared(f"differences.txt --against {value} --confidence 99%")["t_test"]
    assert ends(test["difference"], 3) == answer


def test_paired_workloads(compared):
    found = compared("six-workloads.csv --paired --confidence 90%")
    difference = found["t_test"]["difference"]
    assert (round(difference["estimate"], 3), ends(difference, 3)) == (0.317, (-7.115, 7.749))
    assert found["wins"]["estimate"] == pytest.approx(2 / 6)


def test_unpaired_samples_and_their_overlap(compared):
    found = compared("two-samples.csv --unpaired --confidence 90%")
    difference = found["t_test"]["difference"]
    assert (round(difference["estimate"], 3), ends(difference, 3)) == (0.333, (-6.372, 7.039))
    assert round(found["t_test"]["df"], 3) == 9.943
    assert [ends(side["mean"], 2) for side in found["sides"]] == [(0.24, 10.38), (0.18, 11.11)]
    assert found["overlap"] == "overlapping"


def test_two_loss_rates(compared):
    assert ends(compared("10/1000 20/1000")["rate_difference"], 4) == (-0.0007, 0.0218)


def test_a_one_sided_bound(described):
    assert round(t_interval(-17.37, 19.35, np.inf, 0.9, "upper").high, 2) == 7.43
    sample = described("--n 100 --mean -17.37 --sd 193.5 --confidence 90% --sides upper --method z")
    assert ends(sample["lead"], 2) == (None, 7.43)


@pytest.mark.parametrize(
    ("arguments", "digits", "answer"),
    [
        ("10/1000 --method normal --confidence 90%", 4, (0.0048, 0.0152)),
        ("10/1000 --method normal", 4, (0.0038, 0.0162)),
        ("10/1000", 4, (0.0054, 0.0183)),
        ("26/40 --method normal --confidence 99%", 3, (0.456, 0.844)),
        ("26/40 --method normal --confidence 90%", 3, (0.526, 0.774)),
    ],
)
def test_proportions(described, arguments, digits, answer):
    assert ends(described(arguments)["lead"], digits) == answer


@pytest.mark.parametrize(
    ("arguments", "total", "more"),
    [
        ("--mean 20 --sd 5 --accuracy 5% --done 30", 97, 67),
        ("--mean 20 --sd 5 --accuracy 5% --method t", 99, 99),
        ("--rate 1/10000 --accuracy 0.000001", 384_107_468, 384_107_468),
        ("--rates 0.5% 0.6%", 83_872, 83_872),
    ],
)
def test_sample_sizes(report, arguments, total, more):
    found = report(f"plan {arguments}")
    assert (found["total"], found["more"]) == (total, more)


@pytest.mark.parametrize(
    ("n", "ranks"),
    [(31, (10, 22)), (32, (10, 22)), (100, (40, 61)), (6, (1, 6)), (5, (None, None))],
)
def test_the_order_statistics_of_a_median(described, n, ranks):
    assert ends(described(f"{one_to(n)} --statistic median")["lead"], 0) == ranks


@pytest.mark.parametrize(
    ("n", "level", "needs"), [(10, 0.818, 39), (38, 0.949, 39), (39, 0.95, None)]
)
def test_the_range_as_a_prediction_interval(described, n, level, needs):
    interval = described(f"{one_to(n)} --method order")["preferred"]["next_value"]
    assert (ends(interval, 0), round(interval["level"], 3), interval["needs"]) == (
        (1, n),
        level,
        needs,
    )


def test_the_percentile_bootstrap_takes_the_25th_and_975th_of_999():
    values = np.random.default_rng(1).normal(size=40)
    lead = harness.describe(values, method="percentile", replicates=999).samples[0].lead
    resampled = resample(values, "mean", np.random.default_rng(bootstrap.SEED), 999)
    assert [lead.low, lead.high] == (
        np.sort(resampled.replicates)[[24, 974]] * resampled.unit
    ).tolist()


def test_fairness_indices(described):
    sample = described("1 2 3 10")
    assert sample["lorenz_gap"] == pytest.approx(3 / (2 * 4))
    assert sample["jain_index"] == pytest.approx(16**2 / (4 * 114))
    assert sample["jain_index"] == pytest.approx(1 / (1 + sample["cov"] ** 2 * 3 / 4))
