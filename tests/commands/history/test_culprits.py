"""From an alarm to its commit, in a real repository."""

import shlex
from pathlib import Path

import pytest

from tests.workbench import commit, git

SPEC = """\
name: nightly
variants: {pinned: {git: v1}, tonight: {git: HEAD}}
benchmarks: {flat: echo 100, big sort: cat cost}
metrics: {cost: {regex: '(\\d+)'}}
replications: 3
fail_on: never
"""


@pytest.fixture
def culprit():
    commit({"cost": "100", "my bench.yaml": SPEC})
    git("tag", "v1")
    commit({"other": "1"})
    slow = commit({"cost": "150"}, "Sort twice")
    commit({"other": "2"})
    return slow


def test_the_printed_command_names_the_real_spec_and_finds_the_commit(cli, culprit):
    cli("run", "my bench.yaml")
    Path("results").rename("../moved")
    lines = cli("history", "../moved/nightly").out.splitlines()
    (command,) = [shlex.split(line) for line in lines if "harness bisect" in line]
    assert command[-2:] == ["my bench.yaml", "--only=big sort"]
    assert cli(*command[1:], "--json", "-").json["commit"] == culprit


def test_bisect_finds_it_for_nights_that_had_no_spec_and_remembers(cli, culprit):
    cli("run", "--git", "v1", "--git", "HEAD", "--parse", "cat cost", "--runs", "3")
    assert "harness history results --bisect" in cli("history", "results").text
    outcome = cli("history", "results", "--bisect", "--json", "-")
    (point,) = outcome.json["series"][0]["change_points"]
    assert (outcome.code, point["culprits"]) == (1, [culprit])
    assert '"Sort twice" is the culprit' in cli("history", "results").text


def test_a_search_that_cannot_be_made_is_named_and_the_alarm_stands(cli):
    Path("t.txt").write_text("1\n" * 30 + "2\n" * 4)
    outcome = cli("history", "t.txt", "--bisect")
    assert (outcome.code, "is not bisected" in outcome.text) == (1, True)


def test_init_pins_the_present_commit(cli):
    assert "git repository" in cli("init", "--nightly").err
    pin = commit({"a": "1"})
    assert cli("init", "--nightly").code == 0
    commit({"a": "2"})
    assert cli("run", "nightly.yaml", "--runs", "2").code == 0
    assert cli("history", "results", "--json", "-").json["series"][0]["baseline"] == "pinned"
    assert f'pinned: {{git: "{pin}"}}' in Path("nightly.yaml").read_text()
