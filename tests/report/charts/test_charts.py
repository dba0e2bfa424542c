import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.report.charts import distribution
from harness.report.charts.model import Axis, Chart, Series
from harness.report.charts.scales import scales_of
from harness.report.verdict import charts as verdict_charts
from tests.report.results import AWKWARD, store

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def scale(values, unit="", label="x"):
    chart = Chart("", "", Axis(label, unit), Axis(), [Series("points", values, values)])
    return scales_of(chart)[0]


@given(st.lists(FINITE, max_size=3), st.sampled_from(["", "%", "s", "B/s", "allocs/op"]))
def test_any_values_get_distinct_ticks_within_the_range(values, unit):
    found = scale(values, unit)
    labels = [label for _, label in found.ticks]
    assert len(set(labels)) == len(labels) >= 1
    assert found.clip([at for at, _ in found.ticks]) == pytest.approx([at for at, _ in found.ticks])
    assert np.isfinite(found.share(values)).all()


@pytest.mark.parametrize(
    ("values", "unit", "title", "tick"),
    [
        ([0.016, 0.021], "s", "x (ms)", (0.018, "18")),
        ([2e6, 9e6], "B/s", "x (MB/s)", (4e6, "4")),
        ([-0.03, 0.05], "%", "x", (0.02, "+2%")),
        ([1e9, 5e9], "", "x (×1e9)", (2e9, "2")),
    ],
)
def test_ticks_are_in_the_unit_that_the_title_names(values, unit, title, tick):
    found = scale(values, unit)
    assert found.title == title
    assert (pytest.approx(tick[0]), tick[1]) in found.ticks


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([7] * 10, [7] * 10),
        ([7] * 10, [9] * 10),
        ([0] * 10, [0] * 10),
        ([0] * 6, [1, 2, 3, 4, 5, 6]),
        ([1], [2]),
        ([-3, 1, 4, -1, 5], [9, -2, 6, 5, -3]),
        ([1e-300, 2e-300, 3e-300, 1e-300], [1e300, 2e300, 3e300, 1e300]),
        ([-1e308, 1e308, 0, 1e308], [1e308, -1e308, 0, 1]),
    ],
)
def test_degenerate_data_give_every_report(old, new, paired):
    result = harness.compare(old, new, paired=paired)
    for form in ("text", "markdown", "html", "junit", "csv"):
        assert not re.search(r"\b(nan|inf)\b|[MHVL\d ](nan|inf)[MHVLh\d ]", result.render(form))


def test_the_narrowing_ends_at_the_deciding_interval():
    rng = np.random.default_rng(0)
    result = harness.sample(
        {"a": lambda _: rng.normal(10, 0.3), "b": lambda _: rng.normal(11, 0.3)}
    )
    band, change = (
        result.document(detailed=True).charts()[-1].series[0],
        result.comparisons[0].change,
    )
    assert (band.x[-1], band.low[-1], band.high[-1]) == (
        result.comparisons[0].n[0],
        change.low,
        change.high,
    )
    assert band.high[0] - band.low[0] > 2 * change.half_width


def test_a_stall_does_not_squeeze_the_histogram():
    values = np.append(np.linspace(1, 2, 99), 500)
    chart = distribution.histogram_chart({"a": values}, "s")
    assert max(chart.series[0].x) < 5
    assert "1 far-off value" in chart.reading


def test_the_terminal_builds_no_chart(cli, monkeypatch):
    for name in ("forest", "evidence"):
        monkeypatch.setattr(verdict_charts, name, lambda _: pytest.fail("built"))
    assert "Tests and checks" in cli("compare", store("two", {"a": 0, "b": 0}), "-v").out


def test_figures_hold_the_data():
    figures = harness.compare([1, 2, 4], [3, 5, 9]).figures()
    axes = figures["runs-in-time-order"].axes[0]
    assert [list(line.get_ydata()) for line in axes.lines] == [[1, 2, 4], [3, 5, 9]]


def test_plot_files_keep_names_as_text(cli):
    old, new = "_old $x^{$", "<new> $a$"
    result = harness.compare({old: [1, 2], new: [3, 5]})
    result.save_plots("plots")
    texts = {each.text for each in ElementTree.parse("plots/histogram.svg").iter()}
    assert {old, new} <= texts


def test_plot_files_have_safe_names_of_their_own(cli):
    folder = store("odd", dict.fromkeys(["../a", "a/", AWKWARD[2]], 0.1), variants=("lone",), n=3)
    assert cli("compare", folder, "--plots", "new/plots", "--plot-format", "png").code == 0
    files = list(Path("new/plots").iterdir())
    assert len(files) == 9
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in files)
