"""The blocks of a flag experiment's report. Those that decide what to ship come first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.model import loss_sign
from harness.names import some
from harness.report.document import Block, Code, Figures, Gauge, Section, Table, Text
from harness.report.phrases import plural
from harness.report.verdict import tables
from harness.report.verdict.builds import with_costs
from harness.report.verdict.flags import charts, words
from harness.report.verdict.words import directions, metric_name, signed, span
from harness.stats.estimate import Estimate
from harness.units import format_percent
from harness.verdict.flags.advice import Advice, Effect
from harness.verdict.outcome import Outcome

Cell = str | Text | Gauge
_MOST_SETS = 5  # With these, the advice fits one screen.
_MOST_COLUMNS = 3  # Of benchmarks. More do not fit a terminal.


def advice_blocks(outcome: Outcome, advice: Advice, detailed: bool) -> Iterator[Block]:
    margin = outcome.decision.margin
    yield from _sets(outcome, advice, detailed)
    chosen = advice.recommended
    if chosen and len(chosen.comparisons) > 1:
        table = tables.overview(chosen.comparisons)
        yield replace(table, header=["fresh runs", *table.header[1:]], fold_from=None)
    yield from _effects(advice, detailed)
    for each in advice.left_out:
        yield Text(words.left_out(each), "unsure")
        if detailed and each.message and each.reason != "output":
            yield Code(each.message)
    if detailed:
        yield Figures(partial(charts.effects, advice, margin))
        yield Figures(partial(charts.speed_against_size, advice, outcome.builds))
        yield from _by_benchmark(advice, margin)
    if advice.toggled and outcome.builds:
        twins = f" {advice.identical:,} made a program that another had, which was measured once."
        built = f"The search built {plural(len(outcome.builds), 'set')} of flags."
        yield Text(built + twins * bool(advice.identical) + _luck(advice), "muted")
    elif advice.luck and detailed:
        yield Text(_luck(advice).strip(), "muted")
    if outcome.exit_code == 1 and not advice.toggled:
        worse = list({each.candidate: 0 for each in outcome.regressions})
        verb = "is" if len(worse) == 1 else "are"
        yield Text(
            f"The gate fails, since {some(worse, 2)} {verb} worse than"
            f" {advice.baseline} on a benchmark. `fail_on: never` turns the gate off.",
            "unsure",
        )


def _luck(advice: Advice) -> str:
    if not advice.luck or advice.luck < 0.001:
        return ""
    return f" Beyond the flags' effects, binaries differ by about {format_percent(advice.luck)}."


def _sets(outcome: Outcome, advice: Advice, detailed: bool) -> Iterator[Block]:
    chosen = advice.recommended.variant if advice.recommended else ""
    changes = {each.variant: each.change for each in advice.sets if not advice.toggled}
    for each in filter(None, (advice.recommended, advice.rejected)):
        changes[each.variant] = each.change
    first = dict.fromkeys(filter(None, (chosen, advice.baseline)))
    names = [*first, *(name for name in changes if name not in first)]
    shown = names if detailed or len(names) <= _MOST_SETS + 1 else names[:_MOST_SETS]
    ship = "ship" if advice.recommended and advice.recommended.confirmed else "leads"
    notes = dict.fromkeys(advice.ties, Text("a tie", "muted")) | {chosen: Text(ship, "good")}
    rows: list[list[Cell]] = [
        [
            name,
            *(
                ("", "")
                if name == advice.baseline
                else (signed(changes[name].estimate), span(changes[name]))
            ),
            notes.get(name, ""),
        ]
        for name in shown
    ]
    if len(rows) > 1 or outcome.builds:
        header = [metric_name(advice.metric), "change", "interval", ""]
        table = with_costs(Table(header, rows, "lrll"), outcome.builds)
        yield replace(
            table,
            fold_from=_MOST_SETS if len(rows) > _MOST_SETS + 1 else None,
            fold_title=plural(len(rows) - _MOST_SETS, "more set"),
        ).without_empty_columns()
    if len(shown) < len(names):
        yield Text(f"{len(names) - len(shown):,} more sets are shown with --verbose.", "muted")


def _effects(advice: Advice, detailed: bool) -> Iterator[Block]:
    sign = loss_sign(advice.metric.better)
    live = sorted(
        (e for e in advice.effects if not e.inert), key=lambda e: sign * e.change.estimate
    )
    paired = {name for each in advice.interactions for name in each.parameters}
    shown = [e for e in live if e.is_shown or e.parameter in paired or len(live) <= _MOST_SETS]
    rest = [each for each in live if each not in shown]
    columns = 1 < advice.benchmarks <= _MOST_COLUMNS
    names = [each.benchmark for each in live[0].benchmarks] if live and columns else []

    def row(each: Effect) -> list[Cell]:
        own = [_toned(found.change, sign) for found in each.benchmarks if columns]
        return [
            words.effect_label(each, advice),
            _toned(each.change, sign),
            span(each.change),
            *own,
        ]

    rows = [row(each) for each in shown]
    for pair in advice.interactions:
        both = (
            words.label(*each, advice) for each in zip(pair.parameters, pair.values, strict=True)
        )
        cells: list[Cell] = [_toned(pair.change, sign), span(pair.change), *[""] * len(names)]
        rows.append(["{} with {}, further".format(*both), *cells])
    if rows or (rest and detailed):
        yield Table(
            [f"effect (+ is {directions(advice.metric)[1]})", "change", "interval", *names],
            [*rows, *map(row, rest if detailed else ())],
            "lrl" + "r" * len(names),
            fold_from=len(rows) if rest and detailed else None,
            fold_title=f"{len(rest):,} with no effect shown",
        )
    if notes := " ".join(
        _without_effect(rest, [e for e in advice.effects if e.inert], bool(shown))
    ):
        yield Text(notes, "muted")


def _without_effect(rest: Sequence[Effect], inert: Sequence[Effect], others: bool) -> Iterator[str]:
    if rest:
        most = max(abs(end) for each in rest for end in (each.change.low, each.change.high))
        bound = f"; none moves the result by more than {format_percent(most)}" if most < 1 else ""
        flags = plural(len(rest), "other flag" if others else "flag")
        yield f"No effect is shown for {flags}{bound}."
    if inert:
        yield f"The program is the same with or without {some([e.parameter for e in inert], 3)}."


def _by_benchmark(advice: Advice, margin: float) -> Iterator[Block]:
    sign = loss_sign(advice.metric.better)
    rows: list[list[Cell]] = [
        [
            words.effect_label(each, advice),
            own.benchmark,
            _toned(own.change, sign),
            span(own.change),
        ]
        for each in advice.effects
        for own in each.benchmarks
        if each.is_shown and advice.benchmarks > 1
    ]
    if rows:
        table = Table(["", "benchmark", "change", "interval"], rows, "llrl")
        figures = Figures(partial(charts.effects_by_benchmark, advice, margin))
        yield Section("Effects on each benchmark", [table, figures], folded=True)


def _toned(change: Estimate, sign: int) -> Text:
    if change.holds(0):
        return Text(signed(change.estimate), "muted")
    return Text(signed(change.estimate), "bad" if sign * change.estimate > 0 else "good")
