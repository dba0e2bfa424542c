"""Stored nights against a pinned baseline, whose own intervals count."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import harness
from tests.nightly import PIN, commit_of, normal_rows, replications, store_night


def store(factors, sd=0.01, start=0, count=10, **more):
    rng = np.random.default_rng(start)
    for night, factor in enumerate(factors, start):
        folder = store_night(night, replications(rng, normal_rows(rng, sd, count), factor), **more)
    return folder


def found(**options):
    (series,) = harness.history("results", **options).series
    return [(point.index, point.status) for point in series.change_points]


@pytest.mark.parametrize("before", [0, 1, 3, 12])
def test_a_clear_change_is_raised_on_its_first_night_and_stays(before):
    store([1] * before + [1.5], sd=0.001)
    ((_, point),) = harness.history("results").regressions
    good = commit_of(before - 1) if before else PIN
    assert (point.index, point.good_commit, point.bad_commit) == (before, good, commit_of(before))
    assert point.change.low < 0.5 < point.change.high
    store([1.5] * 9, sd=0.001, start=before + 1)
    assert found() == [(before, "regression")]


def test_the_same_jump_is_not_raised_where_that_night_was_noisy_or_nights_differ_as_much():
    store([1] * 6)
    store([1.1], sd=0.3, start=6)
    store([1, 1.06, 0.95, 1.03, 0.93, 1.05, 0.97, 1.1], name="other")
    assert harness.history("results").exit_code == 0


def exit_codes(factors):
    codes = []
    for night, factor in enumerate(factors):
        store([factor], sd=0.005, start=night, count=6)
        codes.append(harness.history("results").exit_code)
    return "".join(map(str, codes))


def test_a_night_that_stood_out_closes_its_alarm_and_the_third_such_needs_two():
    assert exit_codes([1, 1, 1, 1, 1.2] * 3 + [1.2]) == "00001" + "00001" + "00000" + "1"


@pytest.mark.parametrize(
    "factors",
    [
        [1, 1, 1, 1.5, 1.2, 1.2],
        [1, 1, 1, 1.5, 1.45, 1.5, 1.4],
        [1.5, 1.2, 1.3],
        [1 + 0.007 * night for night in range(14)],
    ],
)
def test_an_alarm_stands_while_the_series_is_worse_however_it_moves_on(factors):
    assert exit_codes(factors).lstrip("0").count("0") == 0
    assert harness.history("results").exit_code == 1


@pytest.mark.parametrize("seed", [0, 1])
def test_a_little_more_on_every_night_is_raised_at_a_first_look(seed):
    store(np.exp(np.random.default_rng(seed).exponential(0.003, 40).cumsum()), sd=0.003, count=6)
    assert harness.history("results").exit_code == 1


def test_a_look_with_a_wider_margin_loses_no_alarm():
    store([1] * 4 + [1.2], count=6)
    assert found() == [(4, "regression")]
    store([1.2] * 9, start=5, count=6)
    assert (found(margin="30%"), found()) == ([(4, "small")], [(4, "regression")])


def test_a_nights_interval_is_that_of_its_own_report_which_leaves_out_waits():
    rng = np.random.default_rng(0)
    rows = normal_rows(rng, 0.01)
    waits = rng.exponential(0.5, len(rows))
    rows += np.column_stack([waits, waits, np.ones(len(rows))])
    folder = store_night(0, replications(rng, rows, 0.9))
    (series,) = harness.history("results").to_dict()["series"]
    change = harness.compare(folder).to_dict()["comparisons"][0]["change"]
    assert series["intervals"] == [{end: 1 + change[end] for end in ("estimate", "low", "high")}]
    assert series["values"][0] == pytest.approx(0.9, abs=0.01)


def test_stalls_that_leave_the_typical_run_alone_are_raised():
    turns = iter(range(10**6))
    store([1] * 5 + [lambda: 3 if next(turns) % 4 == 0 else 1] * 3, count=60)
    ((_, point),) = harness.history("results").regressions
    assert (point.index, round(point.change.estimate, 1)) == (5, 0.5)


def test_a_new_host_hides_nothing_behind_a_pin():
    store([1] * 5, host={"cpu": "old"})
    store([1.2] * 3, start=5, host={"cpu": "new"})
    assert found() == [(5, "regression")]


def test_a_change_on_the_night_of_a_new_pin_is_raised():
    store([1] * 12)
    store([1.3], start=12, commits={"pinned": commit_of(11), "tonight": commit_of(12)})
    assert found() == [(12, "regression")]


def test_a_long_history_that_was_always_worse_than_its_pin_says_so_and_passes(cli):
    store([1.2] * 32, count=4, sd=0.001)
    outcome = cli("history", "results")
    assert (outcome.code, "worse than pinned since the first night" in outcome.text) == (0, True)
    assert found(recent="all") == [(0, "regression")]


@pytest.mark.parametrize("failing", ["tonight", "pinned"])
def test_a_night_on_which_every_run_failed_is_raised_until_one_passes(cli, failing):
    store([1] * 3)
    rng = np.random.default_rng(0)
    broken = {"status": "timeout", "metrics": {}, "message": "no end in 10 s"}
    runs = replications(rng, normal_rows(rng, 0.01, 1))
    store_night(3, [replace(run, **broken) if run.variant == failing else run for run in runs])
    outcome = cli("history", "results", "--json", "-")
    (outage,) = outcome.json["outages"]
    assert (outcome.code, outage["kind"], outage["bad_commit"]) == (1, "failing", commit_of(3))
    assert outage["reason"].endswith("no end in 10 s")
    store([1], start=4)
    assert cli("history", "results").code == 0


def test_nights_that_cannot_be_read_any_more_are_a_series_that_stopped(cli):
    store([1] * 7)
    for folder in sorted(Path("results/nightly").iterdir())[-3:]:
        (folder / "runs.jsonl").write_text("")
    outcome = cli("history", "results")
    assert (outcome.code, "has not been measured since 2025-01-05" in outcome.text) == (1, True)


@pytest.mark.parametrize(
    ("first", "then"), [("results/nightly", "results"), ("results", "results/nightly")]
)
def test_an_acceptance_holds_whichever_folder_is_given(cli, first, then):
    store([1, 1, 1, 1.2])
    store([1, 1, 1, 1.2], name="other")  # Its nights have the same times.
    assert cli("history", then).code == 1
    only = ["--only", "nightly"] * (first == "results")
    assert cli("history", first, "--accept", "--note", "meant", *only).code == 0
    store([1.2], start=4)
    for folder in (then, first):
        series = cli("history", folder, "--json", "-").json["series"]
        points = [(p["status"], p["note"]) for each in series for p in each["change_points"]]
        assert points == [("accepted", "meant"), *[("regression", "")] * (folder == "results")]


def test_an_acceptance_holds_when_a_second_experiment_appears(cli):
    store([1, 1, 1, 1.2])
    cli("history", "results", "--accept")
    store([1], name="other", start=9)
    assert cli("history", "results").code == 0
    assert len(json.loads(Path("results/history.alarms.json").read_text())) == 1
