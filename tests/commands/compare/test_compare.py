import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import harness
from harness.model import Run
from harness.stats.classical import bootstrap
from harness.stats.estimate import Estimate
from harness.stopping.hosts import disagreement
from harness.verdict.judgement import Judgement

MIRROR = {"better": "worse", "worse": "better"}
ANY = st.sampled_from([0.0, 1.0, -1.0, 5e-324, 1e-300, 1e300, -1.7e308, 1.7e308]) | st.floats(-9, 9)


def noisy(seed, n=30, factor=1.0, tail=False):
    rng = np.random.default_rng(seed)
    return factor * (1 + 0.02 * (rng.lognormal(0, 2, n) if tail else rng.normal(size=n)))


def go_file(name, **times):
    lines = (
        f"Benchmark{key}-2 1 {value + i % 2} ns/op\n"
        for key, value in times.items()
        for i in range(9)
    )
    Path(name).write_text("".join(lines))
    return name


@pytest.mark.parametrize(
    ("low", "high", "lower_is_better", "higher_is_better"),
    [
        (-0.01, 0.01, "equivalent", "equivalent"),
        (0.005, 0.015, "equivalent", "equivalent"),
        (0.005, 0.03, "worse", "better"),
        (-0.03, -0.005, "better", "worse"),
        (-0.03, 0.01, "inconclusive", "inconclusive"),
        (math.nan, math.nan, "inconclusive", "inconclusive"),
    ],
)
def test_the_verdict_follows_from_the_interval(low, high, lower_is_better, higher_is_better):
    change = Estimate(low, low, high, 0.95, "t")
    assert Judgement(change, 0.02, "lower").verdict == lower_is_better
    assert Judgement(change, 0.02, "higher").verdict == higher_is_better


@pytest.mark.parametrize("paired", [True, False])
def test_the_t_test_is_the_textbooks(paired):
    old, new = noisy(1), noisy(2, factor=1.01)
    found = harness.compare(old, new, paired=paired).to_dict()["comparisons"][0]["t_test"]
    expected = stats.ttest_rel(new, old) if paired else stats.ttest_ind(new, old, equal_var=False)
    ends = found["difference"]["low"], found["difference"]["high"]
    assert (found["statistic"], found["df"], found["p"], *ends) == pytest.approx(
        (expected.statistic, expected.df, expected.pvalue, *expected.confidence_interval())
    )


def test_the_shape_picks_the_interval():
    rng = np.random.default_rng(0)
    shapes = stats.norm.ppf(rng.permutation(99) / 100 + 0.01), rng.random(500), noisy(3, tail=True)
    found = [
        harness.compare(np.full(len(each), 9), 9 + each, paired=True).comparisons[0]
        for each in shapes
    ]
    assert [(each.step, each.change.method) for each in found] == [
        (1, "paired t"),
        (2, "paired t"),
        (3, "bootstrap"),
    ]
    assert harness.compare(noisy(1), noisy(2), method="log").comparisons[0].statistic == "geometric"


@given(st.integers(0, 999), st.integers(2, 40), st.floats(0.9, 1.1), st.booleans(), st.booleans())
def test_swapping_mirrors_and_units_change_nothing(seed, n, factor, tail, paired):
    old, new = noisy(seed, n, tail=tail), noisy(seed + 1, n, factor, tail)
    found = harness.compare(old, new, paired=paired).comparisons[0]
    scaled = harness.compare(old * 1e-9, new * 1e-9, paired=paired).comparisons[0]
    assert (scaled.verdict, scaled.change.low) == (found.verdict, pytest.approx(found.change.low))
    # A rise of 2% is undone by a fall of 1.96%, so the margin's very edge cannot mirror.
    assume(all(abs(abs(end) - 0.02) > 0.0005 for end in (found.change.low, found.change.high)))
    assert harness.compare(new, old, paired=paired).verdict == MIRROR.get(
        found.verdict, found.verdict
    )


@given(
    st.lists(st.tuples(ANY, ANY), min_size=1, max_size=25),
    st.booleans(),
    st.sampled_from([None, "median", "geometric", "p95"]),
)
def test_no_values_give_nan_or_a_traceback(pairs, paired, statistic):
    result = harness.compare(*zip(*pairs, strict=True), paired=paired, statistic=statistic)
    change = result.comparisons[0].change
    assert change.low <= change.high
    assert not any(math.isnan(end) for end in (change.estimate, change.low, change.high))
    assert "nan" not in result.render("text", detailed=True).lower()
    json.dumps(result.to_dict(), allow_nan=False)
    assert len(pairs) > 1 or result.exit_code == 3


@given(st.lists(ANY, min_size=1, max_size=7), st.sampled_from(["lower", "higher"]))
def test_no_values_break_the_stopping_rule(values, better):
    variants = {"old": lambda seed: values[seed % len(values)], "new": lambda seed: values[-1]}
    result = harness.sample(variants, max_replications=20, seed=1, better=better, unit="")
    assert "nan" not in str(result).lower()
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        (([1, 2], [1, math.nan]), {}, r"new\[1\] is nan"),
        (([1, 2], []), {}, "at least one"),
        (([1, 2], [1, 2, 3]), {"paired": True}, "cannot pair"),
        (([1, 2],), {}, "one variant"),
        (([1, 2], [1, 2]), {"margin": 5}, "did you mean 5%"),
        (([1, 2], [1, 2]), {"margn": 5}, "did you mean 'margin'"),
        (([1, 2], [1, 2]), {"rates": True}, "0 or 1"),
    ],
)
def test_bad_input_names_its_cause(sources, options, cause):
    with pytest.raises(harness.UsageError, match=cause):
        harness.compare(*sources, **options)


def test_benchmarks_are_matched_by_name(cli):
    old, new = go_file("old", A=1000, B=1000, Gone=5), go_file("new", Added=5, B=1001, A=1200)
    done = cli("compare", old, new, "--json", "-")
    verdicts = {each["benchmark"]: each["verdict"] for each in done.json["comparisons"]}
    assert (done.code, verdicts) == (1, {"A-2": "worse", "B-2": "equivalent"})
    assert {(each["benchmark"], each["new"]) for each in done.json["unmatched"]} == {
        ("Gone-2", False),
        ("Added-2", True),
    }
    assert "no benchmark in common" in cli("compare", old, go_file("other", Z=1)).err


def test_units_must_agree(cli):
    for name, cell in {"ms": "1 ms", "us": "1000 us", "bytes": "1 MB", "bare": "1"}.items():
        Path(name).write_text(f"{cell}\n" * 5)
    assert [cli("compare", "ms", other).code for other in ("us", "bytes", "bare")] == [0, 2, 2]


@pytest.mark.parametrize(
    ("factor", "n", "options", "code"),
    [
        (1.1, 30, (), 1),
        (1.1, 30, ("--fail-on", "never"), 0),
        (1.0, 2, (), 3),
        (1.0, 2, ("--fail-on", "worse"), 0),
        (0.9, 30, (), 0),
        (0.9, 30, ("--better", "higher"), 1),
    ],
)
def test_exit_codes(cli, factor, n, options, code):
    np.savetxt("old", noisy(1, n))
    np.savetxt("new", noisy(2, n, factor))
    assert cli("compare", "old", "new", *options).code == code


def test_a_crash_exits_with_4(cli, monkeypatch):
    monkeypatch.setattr("harness.commands.compare.api.load", lambda *_: 1 / 0)
    assert cli("compare", "old", "new").code == 4


def test_an_inconclusive_file_gets_the_command_that_settles_it():
    results = [{"command": name, "times": [1, 2, 3, 1, 2, 5]} for name in ("./a 'x y'", "./b")]
    Path("times.json").write_text(json.dumps({"results": results}))
    assert """harness run './a '"'"'x y'"'"'' ./b""" in str(harness.compare("times.json"))


def test_rates_from_counts_and_from_outcomes_agree():
    counts = harness.compare("10/1000", "30/1000")
    outcomes = harness.compare([1] * 10 + [0] * 990, [1] * 30 + [0] * 970, rates=True)
    assert counts.verdict == "worse"
    assert counts.comparisons[0].change == outcomes.comparisons[0].change


def test_sample_gives_a_pair_one_seed_and_its_verdict_needs_no_bootstrap(monkeypatch):
    monkeypatch.setattr(bootstrap, "replicates", None)
    seen = {"old": [], "new": []}
    variants = {
        "old": lambda s: seen["old"].append(s) or 1 + s % 7,
        "new": lambda s: seen["new"].append(s) or 1.1 * (1 + s % 7),
    }
    assert harness.sample(variants, warmup=0, seed=1).verdict == "worse"
    assert seen["old"] == seen["new"]
    assert len(set(seen["old"])) == len(seen["old"]) < 15


def test_sample_says_when_a_function_was_not_timed():
    result = harness.sample({"old": harness.timed(list), "new": lambda seed: None})
    assert result.verdict == "failed"
    assert "harness.timed" in str(result)


def test_timed_passes_the_seed_only_where_it_is_wanted():
    calls = []
    assert harness.timed(lambda seed: calls.append(seed), calls=2)(7) > 0
    assert harness.timed(lambda: calls.append(None), calls=1)(7) > 0
    assert calls == [7, 7, None]


@pytest.mark.parametrize(("odd", "reported"), [(1.0, []), (1.2, ["c"])])
def test_a_host_that_disagrees_is_reported(odd, reported):
    runs = [Run("", index, "", 0, 0, host="abc"[index % 3]) for index in range(90)]
    old = {run.replication: (run, 1.0) for run in runs}
    factors = (odd if run.host == "c" else 1.0 for run in runs)
    new = {
        run.replication: (run, v * f) for run, v, f in zip(runs, noisy(1, 90), factors, strict=True)
    }
    assert [caveat.message.split()[1] for caveat in disagreement(old, new, 0.02)] == reported


def test_paired_workloads_of_very_different_sizes():
    assert harness.compare([1, 2, 3, 4, 100], [2, 4, 6, 8, 200], paired=True).verdict == "worse"
    assert harness.compare([2, 4, 6, 8, 200], [1, 2, 3, 4, 100], paired=True).verdict == "better"


def test_a_tables_old_is_the_baseline_wherever_it_stands():
    Path("times.csv").write_text("variant,seconds\n" + "new,1.2\nold,1.0\n" * 5)
    assert harness.compare("times.csv").verdict == "worse"
