import shlex
from pathlib import Path

import numpy as np
import pytest

import harness

NIGHTS = np.arange(400)
NOISE = 1 + np.random.default_rng(0).normal(0, 0.01, len(NIGHTS))
STEPPED = 100 * NOISE * np.where(NIGHTS >= 50, 1.1, 1)


@pytest.fixture
def night(cli):
    def check(values, *options):
        np.savetxt("my times.txt", values)
        return cli("history", "my times.txt", *options)

    return check


def statuses(values, **options):
    return [point.status for point in harness.history(values, **options).series[0].change_points]


def test_a_step_is_watched_then_raised_on_its_third_night(night):
    assert "far worse than usual" in night(STEPPED[:51]).text
    assert [night(STEPPED[:n]).code for n in (50, 51, 52, 53)] == [0, 0, 0, 1]


def test_a_raised_regression_stands_until_the_printed_command_accepts_it(night, cli):
    night(STEPPED[:54])
    later = night(STEPPED[:200], "--html", "history.html")
    assert later.code == 1
    (command,) = [line for line in later.out.splitlines() if "--accept" in line]
    assert cli(*shlex.split(command)[1:], "--note", "checks more").code == 0
    outcome = night(STEPPED[:300])
    assert (outcome.code, "checks more" in outcome.text) == (0, True)


def test_an_acceptance_covers_no_later_step(night):
    twice = STEPPED * np.where(NIGHTS >= 56, 1.1, 1)
    assert night(twice[:57], "--accept").code == 0
    points = night(twice[:61], "--json", "-").json["series"][0]["change_points"]
    found = {point["index"]: point["status"] for point in points}
    assert (found[50], found[56]) == ("accepted", "regression")


def test_an_old_regression_that_was_never_raised_is_named_and_passes(night):
    outcome = night(STEPPED[:200])
    assert (outcome.code, "1 earlier one still stands" in outcome.text) == (0, True)
    assert not list(Path().glob("*.alarms.json"))
    assert night(STEPPED[:200], "--recent", "all").code == 1


def test_a_fix_closes_the_regression_and_says_so(night):
    fixed = STEPPED / np.where(NIGHTS >= 56, 1.1, 1)
    assert night(fixed[:56]).code == 1
    outcome = night(fixed[:60])
    assert (outcome.code, "is closed" in outcome.text) == (0, True)


def test_half_a_fix_is_none():
    assert statuses((STEPPED / np.where(NIGHTS >= 70, 1.04, 1))[:99]) == ["earlier", "better"]


def test_accepted_creep_is_raised_again_after_a_further_margin(night):
    creeping = NOISE * (1 + 0.0005 * NIGHTS)
    assert "creeping" in night(creeping[:200]).text
    assert night(creeping[:200], "--accept").code == 0
    assert [night(creeping[:n]).code for n in (215, 290)] == [0, 1]


def test_accepting_one_series_leaves_the_other():
    suite = {"a": STEPPED[:55], "b": STEPPED[:55]}
    harness.history(suite, alarms="alarms.json")
    harness.history(suite, alarms="alarms.json", only="a", accept=True)
    assert [s.name for s, _ in harness.history(suite, alarms="alarms.json").regressions] == ["b"]


def test_direction_margin_and_zeros():
    assert statuses(STEPPED[:55], better="higher") == ["better"]
    assert statuses(1 / STEPPED[:55], unit="MB/s") == ["regression"]
    assert statuses(STEPPED[:55], margin="20%") == ["small"]
    assert statuses([0] * 30 + [2] * 4) == ["regression"]
    assert statuses([7] * 30) == statuses([7]) == []


def test_trouble_with_the_file_of_alarms_is_named(night):
    assert "cannot write" in night(STEPPED[:55], "--alarms", "none/alarms.json").text
    assert night(STEPPED[:55], "--alarms", "none/alarms.json", "--accept").code == 2
    assert night(STEPPED[:55], "--no-remember").code == 1
    assert not list(Path().glob("*.alarms.json"))
    Path("my times.txt.alarms.json").write_text("[{}]")
    assert "alarms.json is damaged" in night(STEPPED[:55]).text


def test_reports_hold_the_step_and_keep_names_as_text():
    result = harness.history({"<b>x": STEPPED[:55], "zero": [0] * 50 + [2] * 5, "flat": NOISE})
    assert result.render("junit").count("<failure") == 2
    assert len(result.render("csv").splitlines()) == 4
    assert "0 to 2" in result.render("markdown")
    page = result.render("html")
    assert "<b>x" not in page
    assert page.count("<svg") >= 3
    assert max(len(chart.series[0].x) for chart in result.document(detailed=True).charts()) == 150


@pytest.mark.parametrize(("step", "sd"), [(0.25, 0.005), (0.25, 0.02), (0.1, 0.005), (0.1, 0.01)])
def test_a_plain_step_in_the_first_week_is_raised_and_stays(step, sd):
    rng, at_once, later = np.random.default_rng(2), 0, 0
    for _ in range(100):
        values = rng.normal(1, sd, 12) * (1 + step * (NIGHTS[:12] >= 4))
        at_once += [p.index for _, p in harness.history(values[:7]).regressions] == [4]
        later += [p.index for _, p in harness.history(values, recent=None).regressions] == [4]
    assert min(at_once, later) >= 95


@pytest.mark.parametrize(
    "values",
    [
        [100, 101, 99, 100, 125],
        [100, 101, 99, 100, 125, 126],
        [100, 101, 99, 100, 110, 160, 125],
        [*STEPPED[:30], 125, 126],
    ],
)
def test_nights_that_stand_out_unconfirmed_get_no_reassuring_headline(night, values):
    outcome = night(values)
    assert (outcome.code, "Not confirmed yet" in outcome.text) == (0, True)


def test_a_passing_burst_is_no_regression_and_a_flat_series_gets_the_all_clear(night):
    assert statuses([100, 101, 99, 100, 125, 126, 100]) == []
    assert "No open regression" in night(STEPPED[:50]).text


def test_a_step_the_size_of_an_earlier_stall_takes_a_fourth_night():
    values = NOISE * np.where((NIGHTS == 80) | (NIGHTS >= 150), 2, 1)
    assert [statuses(values[:n]) for n in (153, 154)] == [["unconfirmed"], ["regression"]]
