import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import harness
from harness.commands.describe.options import METHODS

NORMAL = stats.norm.ppf((np.random.default_rng(1).permutation(50) + 0.5) / 50, 100, 3)
SKEWED = np.exp((NORMAL - 100) / 3)
AWKWARD = [0.0, -0.0, 1.0, -1.0, 7.0, 7.000000000000001, 5e-324, 1e-300, 1e300, 1.7e308, -1.7e308]


def one(*sources, **options):
    (sample,) = harness.describe(*sources, **options).samples
    return sample


def write(name, values):
    np.savetxt(name, values)
    return name


def test_json_holds_the_summaries(cli):
    (sample,) = cli("describe", write("x.txt", [1, 2, 3, 10]), "--json", "-").json["samples"]
    expected = {"n": 4, "mean": 4, "sd": math.sqrt(50 / 3), "median": 2.5}
    expected |= {"jain_index": 256 / 456, "lorenz_gap": 0.375, "gini": 0.4375}
    assert {name: sample[name] for name in expected} == pytest.approx(expected)


def test_normal_values_lead_with_the_mean():
    sample = one(NORMAL)
    assert (sample.lead.statistic, sample.lead.method, sample.failed_checks) == ("mean", "t", [])
    assert all(interval.reliable for interval in sample.preferred.values())


def test_skewed_values_lead_with_the_median_and_mark_what_fails(cli):
    outcome = cli("describe", write("x.txt", SKEWED))
    assert outcome.out.startswith("The median of 50 values")
    assert "trail off to the high side" in outcome.text
    assert re.search(r"^mean .* unreliable$", outcome.out, re.MULTILINE)
    assert re.search(r"^standard deviation .* unreliable$", outcome.out, re.MULTILINE)
    assert not re.search("chi-square|order statistics|QQ|normal", outcome.text)
    detailed = cli("describe", "x.txt", "-v").text
    assert "unreliable t" in detailed
    assert "unreliable chi-square" in detailed
    assert one(SKEWED).preferred["geometric_mean"].reliable


def test_a_large_skewed_sample_has_a_reliable_mean_but_no_chi_square():
    found = one(np.random.default_rng(2).exponential(size=5000)).preferred
    assert (found["mean"].reliable, found["sd"].reliable) == (True, False)


def test_dependent_values_get_an_interval_that_still_covers():
    rng = np.random.default_rng(3)
    series = (signal.lfilter([1], [1, -0.8], rng.normal(size=200)) for _ in range(150))
    samples = [one(values, replicates=199) for values in series]
    assert np.mean([sample.lead.holds(0) for sample in samples]) > 0.9
    assert not any(i.reliable for sample in samples for i in sample.intervals if i.method == "t")


def test_sorted_values_are_not_taken_for_a_drift():
    sample = one(np.sort(NORMAL))
    assert sample.lead.low == pytest.approx(one(NORMAL).lead.low)
    assert [caveat.code for caveat in sample.caveats] == ["sorted"]


def test_two_groups_are_pointed_out():
    assert "several groups" in one(NORMAL + 40 * (np.arange(50) % 2)).reason


def test_outliers_are_marked_and_kept():
    sample = one([*NORMAL[:20], 500, *NORMAL[20:]])
    assert (sample.n, sample.outliers.positions, sample.outliers.values) == (51, [20], [500])
    assert sample.mean == pytest.approx(5500 / 51)
    assert sample.outliers.without["mean"] == pytest.approx(100)


def test_a_small_sample_says_how_many_values_it_takes(cli):
    outcome = cli("describe", 3, 4, 5, "--statistic", "median")
    assert "The median of 3 values is 4; its 95% interval needs 6 values." in outcome.out
    assert "only 50%: needs 39 values" in cli("describe", 3, 4, 5, "--method", "order").text


def test_the_default_view_fits_one_screen(cli):
    drifting = np.append(SKEWED + np.linspace(0, 9, 50), 500)
    many = {f"variant {i}": SKEWED * i for i in range(1, 40)}
    for text in (cli("describe", write("x.txt", drifting)).out, str(harness.describe(many))):
        assert len(text.splitlines()) <= 24
        assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"wilson", "exact"}))
def test_every_method_is_shown_when_asked_for(cli, method):
    assert METHODS[method] in cli("describe", write("x.txt", NORMAL), "--method", method).text


@pytest.mark.parametrize("name", ["sd", "cov", "gini", "lorenz-gap", "jain-index", "harmonic-mean"])
def test_any_summary_can_lead_with_a_bootstrap_interval(name):
    sample = one(NORMAL, statistic=name, method="bca")
    assert sample.lead.low < getattr(sample, name.replace("-", "_")) < sample.lead.high


def test_a_one_sided_bound_on_a_quantile(cli):
    outcome = cli("describe", write("x.txt", range(1, 101)), "--quantile", 0.9, "--sides", "upper")
    assert "The p90 of 100 values is 90.1 (at most 96, 95% confidence)." in outcome.out


@pytest.mark.parametrize(
    ("spellings", "described", "compared"),
    [
        (["geometric", "geomean", "Geometric-Mean"], "geometric_mean", "geometric"),
        (["p90", "90%", "0.9", 0.9], "p90", "p90"),
    ],
)
def test_describe_and_compare_take_the_same_spellings(spellings, described, compared):
    for name in spellings:
        assert one(NORMAL, statistic=name).lead.statistic == described
        (comparison,) = harness.compare(NORMAL, NORMAL[::-1] + 1, statistic=name).comparisons
        assert comparison.statistic == compared
    with pytest.raises(harness.UsageError, match="'gini' is no statistic here"):
        harness.compare(NORMAL, NORMAL + 1, statistic="gini")


def test_too_few_replicates_for_the_level_are_marked():
    assert "replicates" in one(NORMAL, method="percentile", confidence=0.9999).lead.doubt


def test_outcomes_and_counts_give_the_same_proportion():
    outcomes = np.random.default_rng(4).permutation(200) < 30
    assert one(outcomes).lead == one("30/200").lead == one("30 of 200", method="wilson").lead


def test_typed_units_are_converted():
    sample = one(n=10, mean="20ms", sd="500 us")
    assert (sample.mean, sample.sd, sample.unit) == (0.02, 0.0005, "s")


def test_samples_are_picked_by_benchmark_and_variant(cli):
    rows = [f"{b},{v},{x}" for b in ("sort", "hash") for v in ("old", "new") for x in (3, 4, 6)]
    Path("x.csv").write_text("\n".join(["benchmark,variant,time", *rows]))
    picked = cli("describe", "x.csv", "--only", "s*", "--only", "new", "--json", "-").json
    assert [(s["benchmark"], s["variant"]) for s in picked["samples"]] == [("sort", "new")]
    assert "hash, old" in cli("describe", "x.csv").text


def test_failed_runs_are_left_out_aloud(cli):
    result = {"command": "x", "times": [1, 2, 4, 9], "exit_codes": [0, 0, 0, 1]}
    Path("x.json").write_text(json.dumps({"results": [result]}))
    outcome = cli("describe", "x.json")
    assert "of 3 values" in outcome.text
    assert "Left out: 1 of the runs failed" in outcome.text


def test_the_detailed_page_has_the_lorenz_curve():
    result = harness.describe(SKEWED)
    assert "Lorenz curve" in [chart.title for chart in result.document(detailed=True).charts()]
    assert not result.document().charts()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give either a file"),
        ("--mean 3 --sd 1", "give --n too"),
        ("--n 5 --mean 3", "both --mean and --sd"),
        ("--n 5 --mean 3 --sd -1", "cannot be negative"),
        ("--n 5 --mean 3ms --sd 1", "different units"),
        ("missing.txt", "missing.txt: No such file"),
        ("12/10", "is no count"),
        ("3/1000 --method normal", "10 of each outcome"),
        ("1 2 -3 --method log", "above zero"),
        ("1 2 3 --statistic meen", "did you mean 'mean'"),
        ("1 2 3 --quantile 99", "write one like p99"),
        ("1 2 3 --only nothing", "no benchmark or variant is called 'nothing'"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    outcome = cli("describe", *arguments.split())
    assert outcome.code == 2
    assert cause in outcome.text


@given(st.floats(1e-12, 1e12), st.sampled_from([NORMAL, SKEWED]))
def test_a_change_of_unit_changes_nothing(factor, values):
    before, after = one(values), one(values * factor)
    assert (after.reason, after.box_cox_power) == (before.reason, before.box_cox_power)
    assert after.gini == pytest.approx(before.gini)
    for old, new in zip(before.intervals, after.intervals, strict=True):
        assert (new.method, new.reliable) == (old.method, old.reliable)
        assert (new.low / factor, new.high / factor) == pytest.approx((old.low, old.high))


@given(
    st.lists(st.sampled_from(AWKWARD) | st.floats(-1e308, 1e308), min_size=1, max_size=4),
    st.sampled_from([1, 9]),
    st.booleans(),
)
def test_awkward_values_give_no_nan_and_no_traceback(values, repeats, positive):
    values = np.abs(values * repeats) if positive else values * repeats
    result = harness.describe(values, statistic=["mean", "sd", "gini", "cov", "geomean", "p10"])
    shown = repr((result.samples, result.document(), result.document(detailed=True)))
    assert not re.search(r"\bnan\b", shown)
