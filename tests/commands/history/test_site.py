import os
import re
from pathlib import Path

import numpy as np
import pytest

import harness
from tests.nightly import commit_of, normal_rows, replications, store_night
from tests.report.formats.test_html import browser  # noqa: F401 (a fixture)
from tests.workbench import commit, git

NAME = '</script><img src=x onerror=alert(1)> <a href="//b">&amp;</a> ../x'
PROJECT = "https://forge.example/team/app"


@pytest.fixture
def site(cli):
    commit({"a": "1"})
    git("remote", "add", "origin", "https://me:hunter2secret@forge.example/team/app.git")
    rng = np.random.default_rng(0)
    for night in range(8):
        factors = {"calm": 1, NAME: 1.2 if night >= 6 else 1}
        runs = [replications(rng, normal_rows(rng, 0.01, 8), f, n) for n, f in factors.items()]
        store_night(night, runs[0] + runs[1])
    assert cli("history", "results", "--site", "public").code == 1
    return Path("public").absolute()


@pytest.mark.parametrize("width", [360, 1200])
def test_a_reader_follows_a_regression_from_the_overview_to_its_commit(site, browser, width):  # noqa: F811
    page, events = browser.new_page(viewport={"width": width, "height": 900}), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda each: each.url.startswith(site.as_uri()) or events.append(each))

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") == width

    page.goto((site / "index.html").as_uri())
    assert fits() and page.locator("h2").first.inner_text() == "Open regressions"
    page.fill("#filter", "CALM")
    assert page.locator(".cards b:visible").all_inner_texts() == ["calm"]
    page.fill("#filter", "")
    page.click("#regressions h3 a")
    assert page.inner_text("h1") == NAME
    dots = page.locator(".scatterlayer .point")
    dots.last.wait_for(state="attached")
    assert fits() and dots.count() == 3 * 8  # The ratio, and both variants' own values.

    box = page.locator(".xy .point").nth(6).bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    assert "2025-01-07" in page.locator(".hovertext").text_content()
    page.mouse.click(x, y)
    link = page.locator("#chosen a", has_text=f"commit {commit_of(6)[:8]}")
    assert link.get_attribute("href") == f"{PROJECT}/commit/{commit_of(6)}"

    whole = page.evaluate("chart.layout.xaxis.range")
    page.locator("[data-title='Zoom in']").click()
    page.wait_for_function("(whole) => chart.layout.xaxis.range[0] > whole[0]", arg=whole)

    page.click("#chosen a:text('report')")
    assert page.locator("td").first.inner_text() == NAME
    assert fits() and page.locator("td").nth(4).inner_text() == "worse"
    page.close()
    assert events == []


def test_every_link_within_the_site_works_and_no_secret_or_path_is_in_it(site):
    pages = {path: path.read_text(encoding="utf-8") for path in site.rglob("*.html")}
    assert len(pages) == 1 + 2 + 8
    for path, text in pages.items():
        assert "hunter2" not in text and str(Path.cwd()) not in text and "<img" not in text
        for target in re.findall(r'<[^>]* (?:href|src)="(?!data:)([^"]*)"', text):
            assert target.startswith(PROJECT) or (path.parent / target).is_file()


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("git@github.com:team/app.git", "https://github.com/team/app/commit/"),
        ("ssh://git@gitlab.example:2222/a/b/app", "https://gitlab.example/a/b/app/-/commit/"),
        ("https://bitbucket.org/team/app/", "https://bitbucket.org/team/app/commits/"),
        ("/srv/git/app", None),
        ("javascript:alert(1)//", "https://javascript/alert%281%29/commit/"),
    ],
)
def test_commits_link_to_the_remote(remote, page):
    commit({"a": "1"})
    git("remote", "add", "upstream", remote)
    Path("t.csv").write_text("date,commit,ms\n2025-01-01,abc1234,1\n")
    harness.history("t.csv").save_site("public")
    (night,) = Path("public/nights").iterdir()
    links = re.findall(r'href="([^"]*abc1234)"', night.read_text(encoding="utf-8"))
    assert links == ([f"{page}abc1234"] if page else [])


def test_a_site_replaces_only_an_earlier_site_and_is_never_read_as_nights(cli):
    Path("nights").mkdir()
    for day in (1, 2):
        Path(f"nights/2025-01-0{day}.txt").write_text("0\n")
    assert cli("history", "nights", "--site", "nights/site").code == 0
    Path("nights/site/nights/mine.html").write_text("mine")
    Path("nights/2025-01-01.txt").rename("nights/2025-01-03.txt")
    outcome = cli("history", "nights", "--site", "nights/site", "--json", "-")
    assert [caveat["code"] for caveat in outcome.json["caveats"]] == ["few-nights"]
    assert sorted(name[:10] for name in os.listdir("nights/site/nights")) == [  # noqa: PTH208
        "2025-01-02",
        "2025-01-03",
        "mine.html",
    ]
    Path("docs").mkdir()
    Path("docs/index.html").write_text("mine")
    for folder in ("docs", "docs/index.html", "nights", "."):
        assert cli("history", "nights", "--site", folder).code == 2
    assert Path("docs/index.html").read_text() == "mine"
