"""The site has an overview, a page for each series, and a page for each night."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.commands.history import page, words
from harness.commands.history.changes import Trend
from harness.commands.history.culprits import command_for
from harness.commands.history.nights import Night
from harness.commands.history.site import links, plots
from harness.commands.history.site.folder import ASSETS, INDEX, page_name
from harness.commands.history.suite import Suite
from harness.model import Verdict
from harness.report.plain import one_line, printable
from harness.units import format_percent, format_quantity

_VERDICT_TONES = {
    Verdict.WORSE.value: "bad",
    Verdict.BETTER.value: "good",
    "inconclusive": "unsure",
}


class _Row(NamedTuple):
    """This is one series on one night's page."""

    name: str
    page: str
    value: str
    change: str = ""
    interval: str = ""
    verdict: str = ""


class Site:
    def __init__(self, suite: Suite, repository: str | None) -> None:
        given = links.of_repository(repository) if repository else None
        logs = {name: log for name, log in suite.logs.items() if log.nights}
        self._suite = suite
        self.links = {name: given or links.of_log(log) for name, log in logs.items()}
        self.nights = {
            name: {night.label: page_name(night.label, name, night.label) for night in log.nights}
            for name, log in logs.items()
        }
        self.series = {
            each.name: page_name(
                each.line.source_key.benchmark, each.line.log, each.line.source_key
            )
            for each in suite.series
        }

    def files(self) -> Iterator[tuple[str, str]]:
        """Yield each file's path and text. The overview is last, so that its links all work."""
        from plotly.offline import get_plotlyjs

        yield f"{ASSETS}/plotly.min.js", get_plotlyjs()
        for asset in files(__package__).joinpath("assets").iterdir():
            yield f"{ASSETS}/{asset.name}", asset.read_text(encoding="utf-8")
        by_log = defaultdict(list)
        for series in (ranked := page.ranked(self._suite)):
            by_log[series.line.log].append(series)
            yield f"series/{self.series[series.name]}", self._series_page(series)
        for log, names in self.nights.items():
            nights = self._suite.logs[log].nights
            pages = [None, *names.values(), None]
            for night, earlier, own, later in zip(
                nights, pages, pages[1:], pages[2:], strict=False
            ):
                neighbours = {"earlier": earlier, "later": later}
                yield f"nights/{own}", self._night_page(night, log, by_log[log], neighbours)
        headline = page.headline(self._suite)
        yield INDEX, self._render("index.html", "", headline=headline, ranked=ranked)

    def without_places(self, message: str) -> str:
        """The site is published, so its notes do not say where the nights lie on this machine."""
        for log in self._suite.logs.values():
            message = message.replace(f"{log.home.absolute().parent}/", "") if log.home else message
        return message

    def _series_page(self, series: Trend) -> str:
        line, own = series.line, self.links[series.line.log]
        commits = [line.commit(i) for i in range(series.n)]
        data = plots.chart_data(series) | {
            "labels": [_label(label) for label in series.nights],
            "commits": [commit and _label(commit) for commit in commits],
            "commitPages": [own.commit(commit) for commit in commits],
            "reports": [self.nights[line.log][label] for label in series.nights],
        }
        outage = self._suite.outage_by_name.get(series.name)
        return self._render("series.html", "../", series=series, data=data, outage=outage)

    def _night_page(
        self, night: Night, log: str, series: Sequence[Trend], neighbours: dict[str, str | None]
    ) -> str:
        rows = [self._row(each, night) for each in series if each.line.source_key in night.values]
        rows.sort(key=lambda row: row.verdict != Verdict.WORSE)
        return self._render("night.html", "../", night=night, log=log, rows=rows, **neighbours)

    def _row(self, series: Trend, night: Night) -> _Row:
        key = series.line.source_key
        start = series.name, self.series[series.name], format_quantity(night.values[key], key.unit)
        if report := night.reported.get(key):
            change, low, high = (format_percent(each - 1, signed=True) for each in report[:3])
            return _Row(*start, change, f"{low} to {high}", report.verdict)
        ratio = night.ratios.get(key)
        return _Row(*start, "" if ratio is None else format_percent(ratio - 1, signed=True))

    def _render(self, template: str, root: str, **values: Any) -> str:
        shared = {"site": self, "suite": self._suite, "root": root}
        return _templates().get_template(template).render(shared | values)


@cache
def _label(text: str) -> str:
    return one_line(words.short(text))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {"words": words, "plots": plots, "command_for": command_for}
    environment.globals |= {"assets": ASSETS, "percent": format_percent, "tones": _VERDICT_TONES}
    return environment
