import json
import shutil
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.model import Design, Experiment, Run
from harness.readers import detect
from harness.readers.source import Source
from harness.readers.tools import Reader
from harness.store import Store

COUNT, STEP = 40, 35
DAYS = [date(2024, 1, 1) + timedelta(days=i) for i in range(COUNT)]
HASHES = [f"a{i * 7919 % 4093:06x}" for i in range(COUNT)]
FLAT = (100 + np.random.default_rng(0).normal(size=COUNT)).round(2).tolist()
STEPPED = [round(value * (1.2 if i >= STEP else 1), 2) for i, value in enumerate(FLAT)]
ROWS = list(zip(DAYS, HASHES, STEPPED, FLAT, strict=True))
SHUFFLED = [ROWS[i] for i in np.random.default_rng(1).permutation(COUNT)]


def lines(header, row, rows=ROWS):
    return "\n".join([header, *(row.format(d=d, c=c, s=s, f=f) for d, c, s, f in rows)]) + "\n"


def indexes(outcome):
    return {s["name"]: [p["index"] for p in s["change_points"]] for s in outcome.json["series"]}


ALONE = {
    "column": lines("", "{s}"),
    "array": json.dumps(STEPPED),
    "records": json.dumps([{"date": str(d), "value": s} for d, _, s, _ in SHUFFLED]),
    "iso": lines("date,value", "{d},{s}", SHUFFLED),
    "no header": lines("", "{d},{s}", SHUFFLED),
    "newest first": lines("date,commit,time (ms)", "{d},{c},{s}", ROWS[::-1]),
    "commits": lines("commit,seconds", "{c},{s}"),
    "american": lines("Date,Value", "{d.month}/{d.day}/{d:%y},{s}", SHUFFLED),
    "british": lines("Date,Value", "{d:%d/%m/%Y} 02:00,{s}", SHUFFLED),
    "german": lines("Datum;Zeit", "{d:%d.%m.%Y};{s}", SHUFFLED),
    "words": lines("day,value", '"{d:%b %d, %Y}",{s}', SHUFFLED),
    "excel": lines("day,value", "{d:%d-%b-%y},{s}", SHUFFLED),
    "compact": lines("date,value", "{d:%Y%m%d},{s}", SHUFFLED),
    "counter": lines("night,value", "{d:%j},{s}", SHUFFLED),
    "zones": lines("timestamp,value,author", "{d}T02:00:00+01:00,{s},x{c}", SHUFFLED),
    "with sd": lines("date,mean,stddev", "{d},{s},{f}"),
    "repeats": lines("date,value", "{d},{s}\n{d},{s}\n{d},999"),
}
SUITES = {
    "wide": lines("date,parse,build", "{d},{s},{f}", SHUFFLED),
    "long": lines("date,commit,name,value", "{d},{c},parse,{s}\n{d},{c},build,{f}", SHUFFLED),
    "long, undated": lines("benchmark,value", "parse,{s}\nbuild,{f}"),
    "dates across": "\n".join(
        ",".join(map(str, row))
        for row in (["benchmark", *DAYS], ["parse", *STEPPED], ["build", *FLAT])
    ),
}


@pytest.mark.parametrize("form", [*ALONE, *SUITES])
def test_every_form_of_table_gives_the_same_step(cli, form):
    Path("data").write_text((ALONE | SUITES)[form])
    outcome = cli("history", "data", "--json", "-")
    assert outcome.code == 1, outcome.text
    if form in SUITES:
        assert indexes(outcome) == {"parse": [STEP], "build": []}
    else:
        assert list(indexes(outcome).values()) == [[STEP]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines("date,value", "{d:%d/%m/%Y},{s}", ROWS[:9]), "line 2, column 'date': the date '01/"),
        (ALONE["british"] + "01/31/2024,1\n", "its month"),
        (ALONE["iso"] + "2024-13-01,1\n", "line 42, column 'date': '2024-13-01' is not a date"),
        (ALONE["iso"] + ",1\n", "the date is missing"),
        (ALONE["iso"] + "2024-03-01,slow\n", "'slow' is not a number"),
        (lines("date,commit", "{d},{c}"), "no column of measurements"),
        ('{"results": [{"command": "a", "times": [1, 2]}]}', "one night's hyperfine results"),
        ("BenchmarkA 10 5 ns/op\n", "one night's go results"),
        ('{"Action": "output", "Package": "p", "Output": "BenchmarkA 10 5 ns/op"}', "night's go"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(cli, text, message):
    Path("data").write_text(text)
    outcome = cli("history", "data")
    assert outcome.code == 2
    assert message in outcome.text


@pytest.mark.parametrize("text", ["tick 1\ntick 2\n", '{"tick": 1}\n{"tick": 2}\n'])
def test_one_night_of_any_registered_tool_is_not_taken_for_a_table(cli, monkeypatch, text):
    def read(text, origin):
        return Source("tick", (origin.sample("", "time", "s", [1, 2]),))

    monkeypatch.setattr(detect, "readers", lambda: [Reader("tick", read_text=read)])
    Path("data").write_text(text)
    assert "one night's tick results" in cli("history", "data").text


def test_date_order_settles_ambiguous_dates(cli):
    Path("data").write_text("date,value\n01/02/2024,1\n02/01/2024,2\n")
    (series,) = cli("history", "data", "--date-order", "dmy", "--json", "-").json["series"]
    assert (series["nights"], series["values"]) == (["2024-01-02", "2024-02-01"], [2, 1])


def test_a_gap_is_named(cli):
    Path("data").write_text(ALONE["iso"] + "2024-03-01,n/a\n")
    assert "line 42: a value is missing" in cli("history", "data").text


def test_a_baseline_column_cancels_a_change_of_machine(cli):
    Path("data").write_text(lines("date,baseline,main", "{d},{s},{s}"))
    assert cli("history", "data").code == 0
    assert cli("history", "data", "--absolute").code == 1


@pytest.mark.parametrize("name", ["night-{i}.json", "{d}-{c}.json", "{d:%d.%m.%Y}/times.json"])
def test_files_are_put_in_order_and_a_damaged_one_is_named(cli, name):
    for i, (d, c, s, _) in enumerate(ROWS):
        path = Path("nights", name.format(i=i, d=d, c=c))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"results": [{"command": "a", "times": [s, s, 9 * s]}]}))
    Path("nights/torn.json").write_text('{"results": [{"comm')
    for _ in range(2):  # The second time, the file of alarms lies among them.
        outcome = cli("history", "nights", "--json", "-")
        assert list(indexes(outcome).values()) == [[STEP]]
        (caveat,) = outcome.json["caveats"]
        assert "torn.json" in caveat["message"]


def test_two_files_a_night_are_two_series(cli):
    Path("nights").mkdir()
    for day, _, stepped, flat in ROWS:
        Path(f"nights/parse-{day}.txt").write_text(f"{stepped}\n")
        Path(f"nights/build-{day}.txt").write_text(f"{flat}\n")
    assert indexes(cli("history", "nights", "--json", "-")) == {"parse": [STEP], "build": []}


def test_files_of_unknown_order_are_refused_unless_listed(cli):
    Path("nights").mkdir()
    for name in ("oak", "elm"):
        Path("nights", name).write_text(f"{ord(name[0])}\n")
    assert "cannot tell the order" in cli("history", "nights").text
    assert harness.history("nights/oak", "nights/elm").series[0].values.tolist() == [111, 101]


def store_nights(times_of, commits_of, **design):
    for i, day in enumerate(DAYS):
        times = times_of(i)
        experiment = Experiment(
            "nightly", Design(tuple(times), 1, **design), f"{day}T02:00:00Z", commits=commits_of(i)
        )
        with Store.create(Path("results/nightly", str(day)), experiment) as store:
            for replication in range(3):
                for position, (variant, time) in enumerate(times.items()):
                    run = Run("", replication, variant, position, 0, metrics={"wall": time})
                    store.append(run)


def test_a_pinned_baseline_tells_code_from_machine(cli):
    machine = [1.0] * 20 + [1.5] * 20
    store_nights(
        lambda i: {"v1": 100 * machine[i], "main": STEPPED[i] * machine[i]},
        lambda i: {"v1": "f" * 40, "main": HASHES[i]},
    )
    outcome = cli("history", "results", "--json", "-")
    (series,) = outcome.json["series"]
    (point,) = series["change_points"]
    assert (series["baseline"], point["index"], outcome.code) == ("v1", STEP, 1)
    assert (point["good_commit"], point["bad_commit"]) == (HASHES[STEP - 1], HASHES[STEP])
    assert point["change"]["low"] < 0.2 < point["change"]["high"]


def test_a_baseline_that_is_yesterdays_candidate_hides_nothing(cli):
    def commits(i):
        return {HASHES[i - 1]: HASHES[i - 1], HASHES[i]: HASHES[i]}

    store_nights(lambda i: {HASHES[i - 1]: STEPPED[max(i - 1, 0)], HASHES[i]: STEPPED[i]}, commits)
    outcome = cli("history", "results", "--json", "-")
    assert indexes(outcome) == {"candidate": [STEP]}
    assert outcome.json["caveats"][0]["code"] == "moving-baseline"


def test_pinning_anew_is_no_change(cli):
    store_nights(
        lambda i: {"release": 100 if i < 20 else 70, "main": STEPPED[i]},
        lambda i: {"release": "ab"[i >= 20], "main": HASHES[i]},
    )
    outcome = cli("history", "results", "--json", "-")
    assert indexes(outcome) == {"main": [STEP]}
    assert outcome.json["series"][0]["repins"] == [20]


def test_an_experiment_damaged_after_it_was_cached_is_named(cli):
    store_nights(lambda i: {"main": STEPPED[i]}, lambda i: {})
    assert indexes(cli("history", "results", "--json", "-")) == {"main": [STEP]}
    Path("results/nightly/2024-01-03/runs.jsonl").write_text("oops\n{}\n")
    outcome = cli("history", "results", "--json", "-")
    assert indexes(outcome) == {"main": [STEP - 1]}
    assert "2024-01-03/runs.jsonl, line 1" in outcome.json["caveats"][0]["message"]


def test_the_experiments_own_margin_applies(cli):
    store_nights(lambda i: {"main": STEPPED[i]}, lambda i: {}, benchmark_margins={"": 0.5})
    assert cli("history", "results").code == 0
    assert cli("history", "results", "--margin", "5%").code == 1


def test_a_step_in_the_first_week_of_experiments_is_raised(cli):
    store_nights(
        lambda i: {"v1": 100, "main": FLAT[i] * (1.15 if i >= 4 else 1)},
        lambda i: {"v1": "f" * 40, "main": HASHES[i]},
    )
    outcome = cli("history", *(f"results/nightly/{day}" for day in DAYS[:7]), "--json", "-")
    assert (outcome.code, indexes(outcome)) == (1, {"main": [4]})


def test_bisections_and_calibrations_are_no_nights(cli):
    store_nights(lambda i: {"main": FLAT[i]}, lambda i: {})
    shutil.copytree(f"results/nightly/{DAYS[0]}", "results/bisect-nightly/1/step-1")
    Path("results/bisect-nightly/1/bisect.json").write_text("{}")
    harness.calibrate("sleep 0", replications=15, trials=10, budget="0.05s")
    assert [s["n"] for s in cli("history", "results", "--json", "-").json["series"]] == [COUNT]
    assert "no nights" in cli("history", "results/bisect-nightly").text


def test_a_spec_may_be_named_like_a_calibration():
    experiment = Experiment("calibrate-lens", Design(("main",), 1), "2025-01-01T02:00:00Z")
    with Store.create(Path("results/calibrate-lens/1"), experiment) as store:
        store.append(Run("", 0, "main", 0, 0, metrics={"wall": 1.0}))
    assert harness.history("results").series[0].n == 1


def test_a_gap_in_json_lines_is_named_by_its_own_line(cli):
    rows = [{"date": str(d), "value": None if d.day == 3 else s} for d, _, s, _ in ROWS[:9]]
    Path("data").write_text("\n".join(map(json.dumps, rows)))
    assert "line 3: a value is missing" in cli("history", "data").text
