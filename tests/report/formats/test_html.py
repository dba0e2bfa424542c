import re
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import harness
from harness.profiles import store as profiles
from harness.profiles.model import Function, Profile, Side
from harness.report.plain import one_line, printable
from tests.report.results import AWKWARD, DATA, program, store

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"
EVIDENCE = [
    "Cumulative distribution",
    "Histogram",
    "Runs in time order",
    "Paired differences",
    "QQ plot of the differences",
    "QQ plot of the bootstrap",
    "The interval as runs came in",
]


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[f"--disable-{feature}" for feature in QUIET]
        )


@pytest.fixture
def show(browser):
    """Open a page on a phone, and fail on any message, error, dialog or further request."""
    page, events = browser.new_page(viewport={"width": 360, "height": 700}), []
    address = Path("report.html").absolute().as_uri()
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url == address or events.append(request))

    def call(html):
        Path("report.html").write_text(html, encoding="utf-8")
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        return page

    yield call
    page.close()
    assert events == []


def titles(page):
    return page.locator("figcaption b").all_text_contents()


def test_verdict_then_forest_then_evidence_then_setup(show):
    facts = {"host": {"cpu": "Z80"}, "spec": {"margin": "2%"}, "command": "harness run 'a b'"}
    result = harness.compare(store("one", {"": 0.1}, **facts))
    page = show(result.render("html"))
    assert page.inner_text("body").splitlines()[0] == str(result).splitlines()[0]
    assert titles(page) == ["Change against the margin", *EVIDENCE]
    assert all(page.locator("figcaption span").all_text_contents())
    assert page.locator("pre").all_text_contents() == ["margin: 2%\n", "harness run 'a b'"]
    assert "Z80" in page.inner_text("section:has-text('Host')")


def test_the_flame_graph_is_to_scale_zooms_and_keeps_names_as_text(show):
    main, parse = Function("main"), Function("parse")
    common = {(main, Function(name)): 0.001 for name in AWKWARD}
    old, new = ({(main, parse): cost, **common} for cost in (0.002, 0.008))
    sides = (Side.of([each] * 6, [each]) for each in (old, new))
    profiles.save(Path(store("why", {"": 0.3})), [Profile("", "old", "new", "perf", "s", *sides)])
    page = show(harness.compare("why").render("html"))
    frames = page.locator(".flame > span")
    names = [printable(name) for name in sorted([*AWKWARD, "parse +6 ms"])]
    assert frames.all_text_contents() == ["all", "main", *names]
    assert page.locator(".flames :is(script, img, a)").count() == 0

    def share(frame):
        return frame.bounding_box()["width"] / frames.first.bounding_box()["width"]

    grown = page.locator(".flame > span.bad")
    assert share(grown) == pytest.approx(8 / 16, abs=0.01)
    assert "own: 2 ms → 8 ms" in grown.get_attribute("title")
    grown.click()
    assert share(grown) == pytest.approx(1, abs=0.01)
    frames.first.click()
    assert share(grown) == pytest.approx(8 / 16, abs=0.01)


def test_the_forest_puts_each_interval_where_its_figures_say(show):
    result = harness.compare(store("two", {"same": 0, "slow": 0.1}))
    page = show(result.render("html"))
    box = "each => { const b = each.getBBox(); return [b.x, b.x + b.width, b.y] }"
    left, right, _ = page.eval_on_selector(".rows .strips", box)
    low, high, top = page.eval_on_selector(".rows .whiskers.bad", box)
    drawn = [0.02 * (2 * (end - left) / (right - left) - 1) for end in (low, high)]
    change = result.comparisons[1].change
    assert drawn == pytest.approx([change.low, change.high], abs=0.001)
    assert (page.locator(".rows li").all_text_contents(), top) == (["slow", "same"], 250)


def test_sixty_benchmarks_are_all_drawn_in_a_small_file(show):
    html = harness.compare(store("many", {f"b{i}": i / 300 for i in range(60)}, n=12)).render(
        "html"
    )
    assert len(html.encode()) < 5_000_000
    assert titles(show(html))[1:] == EVIDENCE * 60


def test_names_stay_text(show):
    changes = dict.fromkeys(AWKWARD, 0.1) | {"broken": None}
    facts = {"host": {AWKWARD[0]: AWKWARD[0]}, "command": AWKWARD[0], "spec": {"x": AWKWARD}}
    folder = store("odd", changes, variants=tuple(AWKWARD[:2]), n=5, **facts)
    page = show(harness.compare(folder).render("html"))
    assert sorted(page.locator(".rows li").all_text_contents()) == sorted(map(one_line, AWKWARD))
    assert page.locator("script, img, a, pre b").count() == 0


def test_describe_and_score_have_their_pictures(show):
    page = show(harness.describe(DATA / "response-times.csv").render("html"))
    assert "Lorenz curve" in titles(page)
    page = show(harness.score(DATA / "spam-scores.csv").render("html"))
    assert titles(page) == ["ROC curve"]
    assert page.locator("td[style]").all_text_contents()[:4] == ["109", "33", "14", "44"]


def test_history_plots_each_series(show):
    result = harness.history(DATA / "nightly.csv", remember=False)
    assert sorted(titles(show(result.render("html")))) == sorted(s.name for s in result.series)


def test_dark_pages_are_dark(show):
    page = show(harness.compare([1, 2, 3], [2, 3, 4]).render("html"))
    red = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4))"
    light = page.evaluate(red)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(red) < 50 < 200 < light


def test_a_notebook_keeps_its_own_style(show):
    page = show(harness.compare([1, 2, 3], [2, 3, 4])._repr_html_())
    selectors = page.evaluate("""() => [...document.styleSheets].flatMap(s => [...s.cssRules])
        .flatMap(rule => rule.media ? [...rule.cssRules] : [rule]).map(r => r.selectorText)""")
    assert len(selectors) > 20
    for selector in selectors:
        for part in re.sub(r"\(.*\)", "", selector).split(", "):
            assert part.startswith(".harness-report")
    assert titles(page) == ["Change against the margin"]
