"""What version 0.1 stored, in tests/released, opens whole and goes on."""

import shutil

import pytest

import harness
from tests.workbench import ROOT, lines_in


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
