import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.cli import output
from harness.cli.main import COMMANDS
from tests.report.results import program, store


@pytest.fixture(autouse=True)
def inputs(isolated):
    Path("old.txt").write_text("10\n11\n10\n11\n10\n")
    Path("new.txt").write_text("20\n21\n20\n21\n21\n")


def arguments(*words):
    parser = argparse.ArgumentParser()
    parser.add_argument("--out")
    parser.add_argument("--export")
    output.add_reports(parser)
    return parser.parse_args(words)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--json - --csv -", "--json - goes there too"),
        ("--json r --html ./r", "--json r goes there too"),
        ("--json r --plots r", "--json r goes there too"),
        ("--html stored", "is a folder"),
        ("--html missing/", "is a folder"),
        ("--html missing/r.html", "no such folder"),
        ("--csv old.txt", "overwrite an input"),
        ("--csv link", "overwrite an input"),
        ("--json stored/experiment.json", "overwrite a stored experiment"),
        ("--json stored/runs.jsonl", "overwrite a stored experiment"),
        ("--plots old.txt", "name a folder"),
        ("--plots old.txt/plots", "is not a folder"),
        ("--plot-format png", "needs --plots"),
        ("--json " + "x" * 300, "too long"),
    ],
)
def test_a_bad_target_is_refused_before_any_work(cli, options, cause):
    store("stored", {"": 0}, n=2)
    Path("link").symlink_to("new.txt")
    done = cli("compare", "old.txt", "new.txt", *options.split())
    assert (done.code, done.out) == (2, "")
    assert cause in done.err


def test_data_in_a_folder_that_is_read_are_inputs(cli):
    assert "overwrite an input" in cli("describe", ".", "--json", "old.txt").err


def test_a_report_may_replace_an_earlier_one_beside_its_experiment(cli):
    store("stored", {"": 0})
    assert [cli("compare", "stored", "--json", "stored/r.json").code for _ in "12"] == [0, 0]


def test_no_permission(monkeypatch):
    Path("locked").mkdir(0o555)
    if os.geteuid() == 0:  # Root may write anywhere.
        monkeypatch.setattr(os, "access", lambda path, _: path.stat().st_mode & 0o200)
    output.check_reports(arguments("--json", "r.json"))
    with pytest.raises(harness.UsageError, match="no permission"):
        output.check_reports(arguments("--json", "locked/r.json"))


def test_reports_inside_an_experiment_that_is_not_there_yet():
    args = arguments("--out", "a/b", "--html", "a/b/c/r.html", "--csv", "a/r.csv")
    output.check_reports(args)
    assert not Path("a").exists()
    assert output.emit(harness.compare("old.txt", "new.txt"), args) == 1
    assert Path("a/b/c/r.html").stat().st_size and Path("a/r.csv").stat().st_size
    for target, cause in (("x/runs.jsonl", "stored experiment"), ("x", "is a folder")):
        with pytest.raises(harness.UsageError, match=cause):
            output.check_reports(arguments("--out", "x", "--json", target))


def test_extra_targets_are_checked_and_written(capsys):
    Path("e.csv").touch()
    output.check_reports(arguments("--export", "e.csv"), ["e.csv"])
    with pytest.raises(harness.UsageError, match="goes there too"):
        output.check_reports(arguments("--json", "-"), ["-"])
    extra = {"e.csv": lambda: "file", "-": lambda: "alone"}
    output.emit(harness.compare("old.txt", "new.txt"), arguments(), extra)
    assert (Path("e.csv").read_text(), capsys.readouterr().out) == ("file", "alone")


def test_one_failure_loses_no_other_report(capsys):
    Path("taken").mkdir()
    extra = {"crash": lambda: 1 / 0, "last": lambda: "kept"}
    args = arguments("--json", "taken", "--csv", "r.csv")
    assert output.emit(harness.compare("old.txt", "new.txt"), args, extra) == 4
    out, err = capsys.readouterr()
    assert "worse" in out and "worse" in Path("r.csv").read_text() and Path("last").exists()
    assert "cannot write taken" in err and "cannot write crash" in err


def test_a_closed_pipe_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "harness", "compare", "old.txt", "new.txt", "--json", "r.json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (json.loads(Path("r.json").read_text())["verdict"], done.stderr) == ("worse", b"")


def test_the_job_summary_is_added_to(cli, monkeypatch):
    summary = Path("summary.md")
    summary.write_text("earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    report = cli("compare", "old.txt", "new.txt", "--markdown", "-").out
    assert summary.read_text(encoding="utf-8") == f"earlier\n{report}"
    summary.write_text("x" * 2**20)
    done = cli("compare", "old.txt", "new.txt")
    assert (done.code, summary.stat().st_size) == (1, 2**20)
    assert "summary is full" in done.err


def test_junit_is_offered_only_where_something_can_fail(cli):
    assert "--junit" in cli("compare", "--help").out
    assert "--junit" not in cli("describe", "--help").out


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(cli, command):
    assert f"harness {command}" in cli(command, "--help").out.partition("examples:")[2]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("hi", "history"),
        ("run --jun", "--junit"),
        ("compare --fail-on ne", "never"),
        ("compare ol", "old.txt"),
        ("compare --html ne", "new.txt"),
    ],
)
def test_bash_completes(cli, typed, offered):
    script = f"""{cli("completion", "bash").out}
        COMP_WORDS=(harness {typed}); COMP_CWORD={len(typed.split())}
        _shtab_harness; echo "${{COMPREPLY[@]}}" """
    done = subprocess.run([program("bash")], input=script, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish", "tcsh"])
def test_other_shells_get_the_options(cli, shell):
    assert "plot-format" in cli("completion", shell).out
