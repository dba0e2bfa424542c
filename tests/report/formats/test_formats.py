import csv
import html
import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import harness
from harness.report.document import Code, Document, Section, Table, Text
from harness.report.formats import markdown
from harness.report.plain import one_line
from tests.report.results import AWKWARD, DATA, store

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SIGNS = st.text("\\`*_[]()<>&|~$#!@:;-+=/. 1aw\n", min_size=1, max_size=8).filter(str.strip)


@given(st.one_of(SIGNS, st.sampled_from(AWKWARD[:-1])))
def test_markdown_renders_any_text_as_itself(text):
    def shape_and_words(name):
        blocks = [Text(name), Table([name], [[Text(name, "bad")]], "l")]
        blocks += [Section(name, [Text(name, "unsure")]), Section(name, [Text(name)], folded=True)]
        page = GITHUB.render(markdown.render(Document("", Text(name), blocks)))
        page = page.replace("<!-- -->", "")
        words = [html.unescape(part).strip() for part in re.split("<[^>]*>", page) if part.strip()]
        return re.findall("<[^>]*>", page), words

    assert shape_and_words(text) == (shape_and_words("x")[0], [one_line(text).strip()] * 8)


def test_markdown_mentions_nobody_and_keeps_output_in_its_block():
    page = markdown.render(Document("", Text(AWKWARD[5]), [Code("```\n<b>\n````")]))
    assert not re.search("@team|#12|:tada:|://", page)
    assert "<b>" not in GITHUB.render(page)


def test_markdown_has_regressions_first_and_folds_the_unchanged():
    page = harness.compare(store("s", {"same": 0, "quick": -0.2, "slow": 0.1})).render("markdown")
    shown, folded = page.split("<details>")
    assert re.findall(r"^\| ([a-z]+) ", shown, re.M) == ["slow", "quick"]
    assert re.findall(r"^\| ([a-z]+) ", folded, re.M) == ["same"]


def test_a_long_comment_is_cut_from_the_end_and_says_so():
    rows = [[f"{i} {'名' * 50}", "worse"] for i in range(3000)]
    table = Table(["", "verdict"], rows, "ll", fold_from=100, fold_title="rest")
    details = Section("details", [Text("word " * 300)] * 100, folded=True)
    page = markdown.render(Document("", Text("Bad."), [table, details, Code("harness resume x")]))
    assert 60_000 < len(page.encode()) < 65_536
    kept = len(re.findall("名 ", page))
    assert "| 0 名" in page and f"and {3000 - kept:,} more" in page
    assert "harness resume x" in page and "Shortened" in page
    assert page.count("<details>") == page.count("</details>") == 1


@pytest.mark.parametrize(
    ("fail_on", "worse", "open_one"),
    [
        ("inconclusive", "failure", "failure"),
        ("worse", "failure", "skipped"),
        ("never", "skipped", "skipped"),
    ],
)
@pytest.mark.parametrize("left", [["same"], ["open"], ["slow", "open"], ["same", "broken"]])
def test_junit_agrees_with_the_exit_code(cli, fail_on, worse, open_one, left):
    changes = {"same": 0, "open": 0, "slow": 0.1, "broken": None}
    folder = store("s", {name: changes[name] for name in left}, noise={"open": 0.3}, n=8)
    done = cli("compare", folder, "--fail-on", fail_on, "--junit", "-")
    suite = ElementTree.fromstring(done.out).find("testsuite")
    tags = {"same": "system-out", "open": open_one, "slow": worse, "broken": "error"}
    assert {case.get("classname"): case[0].tag for case in suite} == {n: tags[n] for n in left}
    assert int(suite.get("tests")) == len(left)
    assert bool(int(suite.get("failures")) + int(suite.get("errors"))) == bool(done.code)


def test_junit_shows_an_interruption_and_a_score():
    result = harness.compare(store("s", {"same": 0}))
    result.context = replace(result.context, interrupted=True)
    assert ElementTree.fromstring(result.render("junit")).get("errors") == "1"
    swapped = harness.score(DATA / "spam-scores.csv", systems=["new", "old"])
    assert ElementTree.fromstring(swapped.render("junit")).get("failures") == "1"


def test_names_stay_text_in_xml_and_in_cells():
    result = harness.compare(store("s", dict.fromkeys(AWKWARD, -0.1), n=5))
    cases = ElementTree.fromstring(result.render("junit")).iter("testcase")
    assert [case.get("classname") for case in cases] == list(map(one_line, AWKWARD))
    rows = list(csv.DictReader(io.StringIO(result.render("csv"))))
    assert [float(row["change"]) for row in rows] == [c.change.estimate for c in result.comparisons]
    names = [row["benchmark"] for row in rows]
    assert [name.replace("'", "") for name in names] == list(map(one_line, AWKWARD))
    assert not any(re.search("(^|;) *[-+=@]", name) for name in names)


def test_csv_of_other_commands_is_their_main_table(cli):
    def rows(*arguments):
        return list(csv.DictReader(io.StringIO(cli(*arguments, "--csv", "-").out)))

    assert float(rows("describe", "-3", "-1", "-8")[0]["mean"]) == -4
    assert [row["errors"] for row in rows("score", DATA / "spam-scores.csv")] == ["47", "23"]
    assert rows("plan", "--mean", 20, "--sd", 5, "--accuracy", "5%")[0]["total"] == "97"


def test_save_goes_by_the_ending():
    result = harness.compare([1, 2, 3], [2, 3, 4])
    for name, form in (("r.HTML", "html"), ("r.md", "markdown"), ("r.xml", "junit")):
        result.save(name)
        assert Path(name).read_text(encoding="utf-8") == result.render(form)
    with pytest.raises(harness.UsageError, match=r"\.html"):
        result.save("r.doc")
    with pytest.raises(harness.UsageError, match="markdown"):
        result.render("markdwn")
