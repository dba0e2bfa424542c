"""What version 0.1 stored, in tests/released, opens whole and goes on."""

import json
import shutil
from pathlib import Path

import pytest

import harness
from tests.workbench import ROOT, commit, lines_in


@pytest.fixture(autouse=True)
def released(isolated):
    shutil.copytree(ROOT / "tests/released", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("folder", "verdict"),
    [
        ("equivalent", "equivalent"),
        ("worse", "worse"),
        ("better", "better"),
        ("unpaired", "better"),
        ("fixed", "worse"),
        ("ranked", "worse"),
    ],
)
def test_a_finished_experiment_keeps_its_verdict_and_takes_more_runs(folder, verdict):
    before = lines_in(f"{folder}/runs.jsonl")
    result = harness.compare(folder)
    assert (result.verdict, result.context.unfinished) == (verdict, False)
    assert harness.resume(folder).to_dict() == result.to_dict()
    assert harness.resume(folder, more=3).verdict == verdict
    after = lines_in(f"{folder}/runs.jsonl")
    assert after[: len(before)] == before != after


def test_a_pass_on_the_17_replications_of_then_says_how_few_they_are():
    assert "on only 17 runs" in str(harness.compare("equivalent")).splitlines()[0]


def test_an_interrupted_experiment_goes_on_to_the_runs_that_a_pass_takes_now():
    assert harness.compare("interrupted").exit_code == 3
    result = harness.resume("interrupted")
    assert (result.verdict, result.comparisons[0].n) == ("equivalent", (30, 30))


def leaves(value, path=()):
    """Every plain value of a JSON document, by the keys and indexes that lead to it."""
    if not (value and isinstance(value, dict | list)):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, v in items for place, leaf in leaves(v, (*path, key)).items()}


def changed(name, report):
    """The fields of a released report that hold another value now. None of them may be gone."""
    then, now = leaves(json.loads(Path(name).read_text())), leaves(report)
    assert [path for path in then if path not in now] == []
    prose = ("summary", "reason", "message")
    assert all(now[path] for path in then if path[-1] in prose and then[path])
    return {
        path: (value, now[path])
        for path, value in then.items()
        if path[-1] not in prose and now[path] != pytest.approx(value)
    }


def test_every_field_of_the_json_report_of_run_keeps_its_meaning(cli):
    outcome = cli("compare", "reported", "--json", "-")
    assert outcome.code == 1
    # The default rule is new, so the deciding interval moves a little. Nothing else does.
    moved = changed("reported.json", outcome.json)
    assert {path[:-1] for path in moved} <= {("comparisons", 0, "change")}
    assert all(now == pytest.approx(then, abs=0.02) for then, now in moved.values())
    assert changed("reported.json", cli("resume", "reported", "--json", "-").json) == moved


def test_a_new_run_reports_every_field_too(cli):
    Path("spec.yaml").write_text(
        json.dumps(json.loads(Path("reported/experiment.json").read_text())["spec"])
    )
    then = json.loads(Path("reported.json").read_text())
    now = cli("run", "spec.yaml", "--json", "-").json
    assert then.keys() <= now.keys()
    assert then["comparisons"][0].keys() <= now["comparisons"][0].keys()
    assert now["verdict"] == then["verdict"]


@pytest.fixture
def culprit(released, monkeypatch):
    """Make the bisected repository again. Fixed dates give its commits the ids that they had."""
    monkeypatch.chdir("bisect")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2025-01-01T00:00:00Z")
    script = Path(shutil.copy("../cost.sh", ".")).read_text()
    commits = [
        commit({"base": f"{cost}\n", "cost.sh": script}, f"Cost {cost}")
        for cost in (1000, 1001, 1300, 1301)
    ]
    assert commits[-1] == json.loads(Path("bisected/bisect.json").read_text())["bad"]
    return commits[2]


@pytest.mark.parametrize("folder", ["bisected", "bisecting"])
@pytest.mark.parametrize(
    "command", ["resume", "bisect --good HEAD~3 spec.yaml --seed 1 --out"], ids=["resume", "again"]
)
def test_a_finished_or_interrupted_bisection_keeps_its_runs_and_names_the_culprit(
    cli, culprit, command, folder
):
    before = {path: lines_in(path) for path in Path(folder).glob("step-*/runs.jsonl")}
    outcome = cli(*command.split(), folder, "--json", "-")
    assert (outcome.code, outcome.json["commit"]) == (1, culprit)
    assert len(outcome.json["steps"]) == len(list(Path(folder).glob("step-*"))) == 4
    for path, lines in before.items():
        whole = len(lines) // 2 * 2  # The interruption cut one replication short.
        assert lines_in(path)[:whole] == lines[:whole]


def test_the_json_report_of_a_bisection_keeps_its_fields_and_findings(cli, culprit):
    moved = changed("bisected.json", cli("resume", "bisected", "--json", "-").json)
    assert {path[-1] for path in moved} <= {"estimate", "low", "high", "replications"}
