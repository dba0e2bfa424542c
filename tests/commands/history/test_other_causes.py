"""Small steps, outages, rhythms, hosts and drift, in series that have no intervals."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import harness

NIGHTS = np.arange(240)
NOISE = 100 + np.random.default_rng(3).normal(0, 0.3, len(NIGHTS))
STAIRS = NOISE * 1.015 ** (NIGHTS // 25)


def table(days=NIGHTS, **columns):
    rows = zip(days.tolist(), *columns.values(), strict=False)
    lines = [",".join(map(str, [date(2025, 1, 6) + timedelta(day), *rest])) for day, *rest in rows]
    Path("t.csv").write_text("\n".join([",".join(["date", *columns]), *lines]))
    return "t.csv"


def listed(data, **options):
    series = harness.history(data, remember=False, **options).series[0]
    return [(p.index, p.status) for p in series.change_points if p.size >= 0.02]


@pytest.mark.parametrize("better", ["lower", "higher"])
def test_small_steps_are_raised_once_they_add_up_to_the_margin(better):
    values = STAIRS if better == "lower" else 1 / STAIRS
    codes = [harness.history(values[:n], better=better).exit_code for n in (45, 58, 240)]
    ((_, point),) = harness.history(values, better=better).regressions
    assert (codes, point.kind, point.index) == ([0, 1, 1], "creep", 25)
    assert point.change.low < 1.015 ** (9 if better == "lower" else -9) - 1 < point.change.high


def test_accepted_small_steps_are_raised_again_after_two_more():
    harness.history(STAIRS[:60], alarms="a.json", accept=True)
    assert [harness.history(STAIRS[:n], alarms="a.json").exit_code for n in (90, 115)] == [0, 1]


def test_small_steps_that_are_taken_back_add_up_to_nothing():
    assert listed(NOISE * 1.015 ** (NIGHTS // 40 % 2), recent="all") == []


@pytest.mark.parametrize(("cell", "needed"), [("timeout", 1), ("failed", 1), ("", 3)])
def test_a_series_that_fails_or_stops_is_raised_until_it_is_back_or_accepted(cli, cell, needed):
    def night(missed, then=(), *options):
        parse = [*NOISE[:20], *[cell] * missed, *then]
        return cli("history", table(parse=parse, other=NOISE), *options)

    assert [night(missed).code for missed in (needed - 1, needed, 15, 60)] == [0, 1, 1, 1]
    assert "parse has" in night(15).text and "since 2025-01-26 (15 nights)" in night(15).text
    assert night(15, (), "--only", "other").code == 0
    assert night(15, (), "--junit", "-").out.count("<failure") == 1
    assert night(15, (), "--accept").code == night(16).code == night(16, [100]).code == 0
    assert night(16, [100, *[cell] * 3]).code == 1


def test_a_series_that_never_worked_is_raised_and_one_that_ended_long_ago_is_not(cli):
    Path("t.csv").write_text("date,benchmark,ms\n2025-01-01,a,1\n2025-01-01,b,crash\n")
    assert "b has failed since 2025-01-01" in cli("history", "t.csv").text
    result = harness.history(table(old=[*NOISE[:20], *[""] * 99], new=NOISE))
    assert (result.exit_code, [outage.status for outage in result.outages]) == (0, ["earlier"])


def test_a_weekly_benchmark_has_not_stopped():
    weekly = [value if i % 7 == 0 else "" for i, value in enumerate(NOISE[:48])]
    assert not harness.history(table(weekly=weekly, daily=NOISE)).outages


@pytest.mark.parametrize(("period", "high"), [(7, 5), (7, 3), (14, 7), (30, 10)])
@pytest.mark.parametrize("missing", [0, 0.15])
def test_a_rhythm_raises_no_alarm_and_hides_none(period, high, missing):
    days = NIGHTS[np.random.default_rng(0).random(len(NIGHTS)) >= missing]
    values = NOISE[days] * (1 + 0.1 * (days % period < high))
    for n in range(150, 150 + period, 3):
        assert listed(table(days, ms=values[:n]), recent="all") == []
        stepped = values[: n + 4] * (1 + 0.04 * (np.arange(n + 4) >= n))
        assert listed(table(days, ms=stepped)) == [(n, "regression")]


def test_a_new_host_raises_no_alarm_and_hides_no_later_step():
    hosts = np.where(NIGHTS < 40, 1, 2)
    values = NOISE * np.where(NIGHTS < 40, 1, 1.2) * np.where(NIGHTS < 46, 1, 1.1)
    assert listed(table(host=hosts, ms=values[:45])) == [(40, "host")]
    assert "the machine may be why" in repr(harness.history("t.csv"))
    assert listed(table(host=hosts, ms=values[:50])) == [(40, "host"), (46, "regression")]


def test_a_faster_host_fixes_nothing():
    values = NOISE * np.where(NIGHTS < 30, 1, 1.1) * np.where(NIGHTS < 40, 1, 0.8)
    data = table(host=np.where(NIGHTS < 40, "old", "new"), ms=values[:50])
    assert listed(data, recent="all") == [(30, "regression"), (40, "host")]


@pytest.mark.parametrize(("seed", "stay"), [(0, 1), (1, 1), (2, 4)])
def test_hosts_that_take_turns_raise_no_alarm_and_hide_none(seed, stay):
    hosts = np.random.default_rng(seed).choice(3, len(NIGHTS))[NIGHTS // stay]
    values = NOISE * (1 + 0.15 * hosts) * np.where(NIGHTS < 80, 1, 1.05)
    names = [f"runner-{host}" for host in hosts]
    for n in range(20, 80, 4):
        # A host's first visit is a step, until one that came before it is back.
        first_visit = {"host"} if hosts[n - 1] not in hosts[: n - 3 * stay] else set()
        assert {status for _, status in listed(table(host=names, ms=values[:n]))} <= first_visit
    assert listed(table(host=names, ms=values[:84])) == [(80, "regression")]


def test_a_step_on_the_night_of_a_new_host_is_raised_once_the_old_host_shows_it():
    is_new = (NIGHTS >= 40) & (NIGHTS < 50)
    values, hosts = NOISE * (1 + 0.2 * is_new) * np.where(NIGHTS < 40, 1, 1.1), 1 + is_new
    assert listed(table(host=hosts, ms=values[:50])) == [(40, "host")]
    assert harness.history(table(host=hosts, ms=values[:54])).exit_code == 1


def test_a_host_with_a_new_name_every_night_excuses_nothing():
    values = NOISE[:44] * np.where(NIGHTS[:44] < 40, 1, 1.1)
    assert listed(table(host=[f"runner-{i}" for i in NIGHTS], ms=values)) == [(40, "regression")]


def test_drift_fails_no_job_unless_it_is_a_ratio_and_a_sharp_step_in_it_does():
    rng, raised, as_ratios, stepped = np.random.default_rng(0), 0, 0, 0
    for _ in range(20):
        values = 1 + 0.02 * (
            rng.normal(size=200) + lfilter([1], [1, -0.95], rng.normal(0, 0.3, 200))
        )
        raised += harness.history(values, recent="all").exit_code
        as_ratios += harness.history({"baseline": [1] * 200, "new": values}, recent="all").exit_code
        stepped += harness.history(values * np.where(NIGHTS[:200] < 196, 1, 1.2)).exit_code
    assert (raised <= 2, as_ratios >= 5, stepped) == (True, True, 20)


def test_wandering_hides_neither_a_doubling_nor_a_rise_on_every_night():
    rng = np.random.default_rng(0)
    for _ in range(5):
        walk = np.exp(rng.normal(0, 0.02, 120).cumsum() + rng.normal(0, 0.02, 120))
        assert harness.history(walk * (1 + (NIGHTS[:120] >= 116))).exit_code == 1
        rise = NOISE[:120] * np.exp(rng.exponential(0.005, 120).cumsum())
        assert harness.history(rise, recent="all").exit_code == 1
