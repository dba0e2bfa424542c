import io
import re

import pytest
from wcwidth import wcswidth

import harness
from harness.report.document import Document, Table, Text
from harness.report.formats import terminal
from tests.report.results import AWKWARD, store


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("width", [40, 80, 120])
@pytest.mark.parametrize("verbose", [[], ["-v"]])
def test_lines_fit_and_end_in_ink(cli, monkeypatch, width, verbose):
    monkeypatch.setenv("COLUMNS", str(width))
    folder = store("s", dict.fromkeys(AWKWARD, 0.1), variants=tuple(AWKWARD[-2:]), n=5)
    out = cli("compare", folder, *verbose).out
    assert all(wcswidth(line) <= width for line in out.splitlines()[1:])
    assert not re.search(" \n|[\x1b\x07]", out)
    assert "[bold red]\\x1b[31m\\x07" in out


def test_a_long_name_stays_whole_on_a_line_of_its_own():
    name = "a-very-long-name/" * 4
    lines = str(harness.compare(store("s", {name: 0.1, "short": 0}))).splitlines()
    below = lines[lines.index(name) + 1]
    assert below.startswith(" ") and below.endswith("worse")
    assert lines[lines.index(name) + 2].index("equivalent") == below.index("worse")


def test_a_table_of_many_columns_loses_nothing():
    cells = [f"cell{i:03}-wide" for i in range(10)]
    lines = terminal.render(Document("", Text("x"), [Table([], [cells], "r" * 10)])).splitlines()
    assert max(map(len, lines)) <= 80
    assert sorted("".join("".join(lines[1:]).split())) == sorted("".join(cells))


@pytest.mark.parametrize(
    ("stream", "environment", "coloured"),
    [
        (Screen, {}, True),
        (Screen, {"NO_COLOR": "1"}, False),
        (Screen, {"TERM": "dumb"}, False),
        (io.StringIO, {}, False),
        (io.StringIO, {"FORCE_COLOR": "1"}, True),
    ],
)
def test_colour_changes_nothing_else(monkeypatch, stream, environment, coloured):
    for name, value in ({"TERM": "xterm"} | environment).items():
        monkeypatch.setenv(name, value)
    result, out = harness.compare(store("s", {"a": 0.1, "b": 0})), stream()
    terminal.show(result.document(), out)
    assert ("\x1b" in out.getvalue()) == coloured
    assert re.sub("\x1b.*?m", "", out.getvalue()) == f"{result}\n"


def test_a_passed_gate_does_not_read_as_an_open_question():
    steady = [99.9, 100.1, 100, 100, 100.1, 99.9]
    variants = {"old": steady, "a": [97, 100.5, 98, 99, 96.5, 101], "b": [100, *steady[:-1]]}
    result = harness.compare(variants, alternative="worse", paired=False)
    assert (result.verdict, result.exit_code) == ("inconclusive", 0)
    assert str(result).startswith("No regression in 2 comparisons (1 same or better, 1 equivalent")
    assert "inconclusive" not in str(result) and "Run " not in str(result)
