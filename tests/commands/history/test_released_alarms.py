"""The table, alarms and JSON report that version 0.1 left in tests/released/history."""

import json
import shutil
from pathlib import Path

import pytest

from tests.workbench import ROOT

ALARMS = Path("nightly.csv.alarms.json")


@pytest.fixture(autouse=True)
def released(isolated):
    shutil.copytree(ROOT / "tests/released/history", ".", dirs_exist_ok=True)


def standing(report):
    return {
        series["name"]: [(p["night"], p["status"], p["note"]) for p in series["change_points"]]
        for series in report["series"]
    }


def fields(report):
    series = report["series"][0]
    return {*report, *report["settings"], *series, *series["change_points"][0]}


def test_the_report_is_as_it_was_and_the_alarms_are_left_alone(cli):
    then, alarms = json.loads(Path("report.json").read_text()), ALARMS.read_bytes()
    outcome = cli("history", "nightly.csv", "--json", "-")
    assert (outcome.code, standing(outcome.json)) == (1, standing(then))
    assert fields(then) <= fields(outcome.json)
    assert ALARMS.read_bytes() == alarms


def test_both_alarms_outlast_the_recent_nights_and_the_raised_one_can_be_accepted(cli):
    rows = Path("nightly.csv").read_text().splitlines()
    later = [f"2025-04-{day:02},d{day:06}," + rows[-1 - day % 5][19:] for day in range(1, 21)]
    Path("nightly.csv").write_text("\n".join([*rows, *later]))
    outcome = cli("history", "nightly.csv", "--json", "-")
    assert outcome.code == 1
    assert standing(outcome.json) == {
        "parse": [("2025-03-19", "accepted", "validates UTF-8 now")],
        "render": [("2025-03-20", "regression", "")],
    }
    assert cli("history", "nightly.csv", "--accept").code == 0
    assert [alarm["state"] for alarm in json.loads(ALARMS.read_text())] == ["accepted"] * 2


def test_a_report_is_not_taken_for_a_history(cli):
    assert cli("history", "report.json").code == 2
