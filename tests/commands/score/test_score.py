from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import harness

MIRRORED = {"better": "worse", "worse": "better"}
TRUTH = np.arange(200) % 2
NOISE = np.random.default_rng(1).normal(size=(2, 200))
SCORES = {"truth": TRUTH, "old": NOISE[0] + TRUTH, "new": NOISE[1] + 2.5 * TRUTH}


def predictions(both, only_old, only_new, neither):
    """A table in which the two systems are wrong in this many cases."""
    wrong = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [both, only_old, only_new, neither], axis=0)
    truth = np.arange(len(wrong)) % 2
    return {"truth": truth, "old": truth ^ wrong[:, 0], "new": truth ^ wrong[:, 1]}


def write(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path("x.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return "x.csv"


def test_error_rates_and_the_paired_test_match_scipy(cli):
    report = cli("score", write(predictions(10, 20, 4, 166)), "--json", "-").json
    old, (matchup,) = report["systems"][0], report["comparisons"]
    wilson = stats.binomtest(30, 200).proportion_ci(method="wilson")
    assert (old["error_rate"]["low"], old["error_rate"]["high"]) == pytest.approx(tuple(wilson))
    assert old["confusion"] == [[85, 15], [15, 85]]
    assert (report["verdict"], matchup["only_wrong"]) == ("better", [20, 4])
    assert matchup["p"] == pytest.approx(stats.binomtest(4, 24).pvalue)


@pytest.mark.parametrize(
    ("counts", "verdict", "code"),
    [
        ((10, 20, 4, 166), "better", 0),
        ((10, 4, 20, 166), "worse", 1),
        ((10, 5, 4, 166), "inconclusive", 3),
        ((0, 0, 0, 100), "inconclusive", 3),
        ((400, 0, 0, 100), "equivalent", 0),
    ],
)
def test_the_verdict_sets_the_exit_code(cli, counts, verdict, code):
    file = write(predictions(*counts))
    outcome = cli("score", file)
    assert (outcome.code, cli("score", file, "--fail-on", "never").code) == (code, 0)
    assert verdict in outcome.text


@given(*[st.integers(0, 30)] * 3)
def test_swapping_the_systems_mirrors_the_verdict(both, only_old, only_new):
    table = predictions(both, only_old, only_new, 50)
    there, back = harness.score(table), harness.score(table, systems=["new", "old"])
    assert back.verdict == MIRRORED.get(there.verdict, there.verdict)


def test_equal_systems_are_rarely_told_apart():
    tables = np.random.default_rng(2).multinomial(100, [0.05, 0.08, 0.08, 0.79], 300)
    assert np.mean([harness.score(predictions(*t)).verdict in MIRRORED for t in tables]) < 0.08


def test_scores_are_judged_by_area_until_a_threshold_is_given():
    def deciding(**options):
        matchups = harness.score(SCORES, **options).comparisons
        return [(matchup.statistic, matchup.verdict) for matchup in matchups if matchup.decides]

    assert deciding() == [("ROC area", "better")]
    assert deciding(threshold=1) == [("error rate", "better")]
    assert deciding(systems=["new", "old"]) == [("ROC area", "worse")]


@given(st.sampled_from([1e-300, 1e-3, 1e300]), st.sampled_from([0, -5, 5]))
def test_the_scale_of_scores_changes_nothing(factor, shift):
    moved = SCORES | {name: (SCORES[name] + shift) * factor for name in ("old", "new")}
    assert harness.score(moved).comparisons[0] == harness.score(SCORES).comparisons[0]


@given(
    st.lists(st.tuples(*[st.sampled_from([0.3, -2.5, 1e300, 5e-324])] * 2), min_size=2, max_size=6)
)
def test_awkward_scores_give_no_nan(rows):
    old, new = zip(*rows, strict=True)
    result = harness.score({"truth": TRUTH[: len(rows)], "old": old, "new": new}, threshold=0)
    assert result.verdict == "inconclusive" or len(rows) > 3
    assert "nan" not in repr((result.systems, result.comparisons, result.document(detailed=True)))


def test_the_test_set_size_is_that_of_plan():
    (old, _) = harness.score(predictions(10, 10, 0, 180), accuracy="2%").systems
    planned = harness.plan("20/200", accuracy="2%")
    assert (old.cases_needed, old.more_cases) == (planned.total, planned.more) == (865, 665)


def test_labels_match_however_they_are_spelled():
    table = {"Actual": ["Yes", "no.", "\uff39ES", "No"], "a": [1.0, 0.0, 0.0, 0.0], "b": [True] * 4}
    assert [system.errors for system in harness.score(table).systems] == [1, 2]


def test_several_classes_and_other_columns(cli):
    table = {"id": [7, 3, 9, 4], "text": list("wxyz"), "label": ["cat", "dog", "eel", "cat"]}
    file = write(table | {"net": ["cat", "Dog", "cat", "fox"]})
    report = cli("score", file, "--json", "-").json
    (net,) = report["systems"]
    assert net["confusion"] == [[1, 0, 0, 1], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert [caveat["code"] for caveat in report["caveats"]] == ["skipped-columns", "unknown-labels"]
    assert (report["verdict"], net["classes"][0]["precision"]["estimate"]) == (None, 0.5)


def test_one_class_against_the_rest():
    table = {"truth": ["cat", "dog", "eel", "cat"], "p": [0.9, 0.6, 0.1, 0.5]}
    (system,) = harness.score(table, positive="cat").systems
    assert (system.labels, system.confusion) == (["not cat", "cat"], [[1, 1], [0, 2]])
    assert system.area.estimate == 0.75


def test_many_classes_list_their_commonest_confusions(cli):
    file = write({"truth": [*range(30)] * 2, "net": [*range(30), 1, *range(1, 30)]})
    assert "most often mistaken for cases 0 1 1" in cli("score", file, "-v").text


def test_the_detailed_page_has_the_roc_curves():
    (chart,) = harness.score(SCORES).document(detailed=True).charts()
    assert [series.label for series in chart.series if series.label] == ["old", "new"]
    assert max(len(series.x) for series in chart.series) <= 150


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n1,0\n0,0", "", "with --truth"),
        ("truth\n1\n0", "", "no column holds predictions"),
        ("truth,a\n1,0\n0,0\n1,1", "--system b", "no column 'b'"),
        ("truth,a\n1,0\n0,\n1,1", "", "line 3, column 'a': no label or score"),
        ("truth,a\n1,0.2\n0,0.4\n1,oops\n1,0.6", "", "line 4, column 'a': 'oops' is not a score"),
        ("truth,a\nspam,0.2\nham,0.4", "", "--positive"),
        ("truth,a\nspam,0.2\nham,0.4", "--positive spom", "did you mean 'spam'"),
        ("truth,a\n1,0.2\n1,0.4", "", "both kinds"),
        ("truth,a,b\n1,1,2.5\n0,0,-3.5\n0,0,1.5", "", "give the --threshold"),
        ("truth,a\n1,0\n0,0\n1,1", "--method normal", "10 right and 10 wrong"),
    ],
)
def test_bad_input_names_its_cause(cli, text, options, cause):
    Path("x.csv").write_text(text)
    outcome = cli("score", "x.csv", *options.split())
    assert outcome.code == 2
    assert cause in outcome.text


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(harness.UsageError, match="same cases"):
        harness.score({"truth": [1, 0], "a": [1]})
