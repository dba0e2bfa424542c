"""The report of `run`, `resume` and `compare`: the verdict, the evidence, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.model import Verdict
from harness.names import some
from harness.report.document import Block, Code, Document, Figures, Section, Text
from harness.report.explanation.page import explained
from harness.report.verdict import charts, tables
from harness.report.verdict.builds import costs, with_costs
from harness.report.verdict.context import Context, hopeless, still_open
from harness.report.verdict.flags.page import advice_blocks
from harness.report.verdict.headline import headline, leading_advice
from harness.report.verdict.setup import setup
from harness.report.verdict.warnings import PROMINENT, warnings
from harness.report.verdict.words import (
    badness,
    cross_checks,
    directions,
    metric_name,
    patterns,
    sentence,
    signed,
    span,
    standing,
    tone,
)
from harness.units import format_duration, format_setting
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

_MOST_NOTES = 8  # More would push the verdict off a small screen.


def page(outcome: Outcome, context: Context, detailed: bool) -> Document:
    deciding = outcome.deciding
    single = len(deciding) == 1 and not outcome.rankings
    blocks: list[Block] = [Text(each.message, "unsure") for each in warnings(outcome, context)]
    if advice := leading_advice(outcome):
        blocks += advice_blocks(outcome, advice, detailed)
        if detailed and deciding and not advice.toggled:
            every = list(_comparisons(outcome, detailed, single=single))
            blocks.append(Section("Each set on each benchmark", every, folded=True))
    else:
        blocks += _comparisons(outcome, detailed, single=single)
    blocks += explained(context.explanations, detailed=detailed, named=not single)
    blocks += _others(outcome, detailed)
    blocks += _caveats(outcome, context, detailed)
    blocks += _next_step(outcome, context)
    if detailed:
        blocks += _closer_look(outcome, single=single)
        blocks += setup(context.experiment) if context.experiment else ()
    if context.folder:
        blocks.append(Text(f"The runs are stored in {context.folder}", "muted", local=True))
    title = context.experiment.name if context.experiment else "comparison"
    return Document(title, headline(outcome), blocks)


def _comparisons(outcome: Outcome, detailed: bool, *, single: bool) -> Iterator[Block]:
    deciding = outcome.deciding
    if single or detailed:
        gauge = tables.gauge(deciding[0]) if single else None
        ranked = {(ranking.benchmark, ranking.metric) for ranking in outcome.rankings}
        drawn = [c for c in outcome.comparisons if c.decides or (c.benchmark, c.metric) in ranked]
        yield Figures(partial(charts.forest, drawn), gauge)
    yield from _evidence(deciding[0], outcome, detailed) if single else _overview(outcome)


def _closer_look(outcome: Outcome, *, single: bool) -> Iterator[Block]:
    measured = [(each, each.change) for each in tables.worst_first(outcome.deciding) if each.change]
    label, sections = tables.labeller(outcome.deciding), []
    for each, change in measured:
        figures = Figures(partial(charts.evidence, each))
        checks = Section("Tests and checks", [tables.tests(each)], folded=True)
        if single:
            yield from (figures, checks)
            continue
        blocks = [
            Text(sentence(each, outcome.decision.confidence)),
            *_evidence(each, outcome, detailed=True),
        ]
        gist = Text(f"{standing(each)}, {signed(change.estimate)}", tone(each))
        sections.append(Section(label(each), [*blocks, figures, checks], folded=True, gist=gist))
    if sections:
        yield Section("Each comparison, worst first", sections)
    for sample in outcome.lone:
        if sample.decides and sample.n > 1:
            figures = Figures(partial(charts.lone, sample))
            title = ", ".join(filter(None, (sample.benchmark, sample.variant, sample.metric.name)))
            yield Section(title, [figures], folded=len(outcome.lone) > 5 or bool(measured))


def _evidence(each: Comparison, outcome: Outcome, detailed: bool) -> Iterator[Block]:
    if not each.change:
        return
    if sides := tables.sides(each):
        yield with_costs(sides, outcome.builds)
    if not detailed:
        yield Text(cross_checks(each), "muted")
        return
    yield tables.methods(each)
    if each.statistic != "typical":
        yield Text(f"The verdict rests on the first row, because {each.reason}.", "muted")
    if each.regression_ruled_out and each.units_name in ("replications", "runs"):
        rarest = 1 / (1 - (1 - outcome.decision.confidence) ** (1 / each.n[1]))
        note = f"A slow run that comes less than once in {rarest:,.0f} may not have come up yet."
        yield Text(note, "muted")


def _overview(outcome: Outcome) -> Iterator[Block]:
    deciding = outcome.deciding
    one_ranking = len(outcome.rankings) == 1
    just_ranked = one_ranking and len({(c.benchmark, c.metric.name) for c in deciding}) == 1
    if deciding and not just_ranked:
        yield Text(_key(deciding), "muted")
        yield tables.overview(deciding)
    if outcome.builds and not just_ranked:
        yield costs(outcome.builds)
    for mean in outcome.suite_means():
        yield Text(
            f"Geometric mean of {mean.benchmarks} benchmarks, {mean.candidate},"
            f" {metric_name(mean.metric)}: {signed(mean.change.estimate)} ({span(mean.change)})."
        )
    for ranking in outcome.rankings:
        table = tables.ranks(ranking, deciding)
        if just_ranked:
            yield with_costs(table, outcome.builds)
            continue
        blocks: list[Block] = [table]
        if fresh := ranking.confirmation:
            blocks.append(Text(f"On fresh runs: {sentence(fresh, outcome.decision.confidence)}"))
        yield Section(f"Ranking {ranking.benchmark}".strip(), blocks, folded=not one_ranking)


def _key(deciding: Sequence[Comparison]) -> str:
    """What the overview's changes are of, which its rows leave out where all agree."""

    def shared(names: set[str], otherwise: str) -> str:
        return names.pop() if len(names) == 1 else otherwise

    old = shared({each.baseline for each in deciding}, "the baseline")
    new = shared({each.candidate for each in deciding}, "each candidate")
    metric = shared({f" in {metric_name(each.metric)}" for each in deciding}, "")
    rise = shared({f"; + is {directions(each.metric)[1]}" for each in deciding}, "")
    margin = shared({f" Margin ±{format_setting(each.margin)}." for each in deciding}, "")
    return f"Change{metric} from {old} to {new}{rise}.{margin}"


def _others(outcome: Outcome, detailed: bool) -> Iterator[Block]:
    """What was measured and does not decide."""
    lone = [s for s in outcome.lone if s.decides or detailed or len(outcome.lone) <= 5]
    if lone:
        yield tables.lone(lone, outcome.decision.confidence)
    for new, title in ((True, "New, with no baseline"), (False, "Only in the baseline")):
        if names := list({each.benchmark: 0 for each in outcome.unmatched if each.new == new}):
            yield Text(f"{title}: {some(names, len(names) if detailed else 10)}.")
    side = [each for each in outcome.comparisons if not each.decides and each.change]
    if side and detailed:
        table = replace(tables.overview(side), fold_from=None)
        yield Section("Figures that do not decide", [table], folded=True)


def _noteworthy(outcome: Outcome, detailed: bool) -> list[Comparison]:
    """In short advice, notes on sets that nobody is to ship would only be in the way."""
    if detailed or not (advice := leading_advice(outcome)) or not advice.recommended:
        return outcome.deciding
    chosen = advice.recommended.variant
    return [c for c in outcome.deciding if c.candidate == chosen or c.verdict == Verdict.FAILED]


def _caveats(outcome: Outcome, context: Context, detailed: bool) -> Iterator[Block]:
    label = tables.labeller(outcome.deciding)
    where: dict[str, list[str]] = {}
    for each in tables.worst_first(_noteworthy(outcome, detailed)):
        for message in (*patterns(each), *(caveat.message for caveat in each.caveats)):
            where.setdefault(message, []).append(label(each))
    shown = len(where) if detailed else _MOST_NOTES
    for message, labels in list(where.items())[:shown]:
        first, _, output = message.partition("\n")
        everywhere = len(labels) == len(outcome.deciding)
        yield Text(first if everywhere else f"{some(labels, 3)}: {first}", "unsure")
        if output:
            yield Code(output)
    if len(where) > shown:
        yield Text(f"{len(where) - shown} more such notes are shown with --verbose.", "muted")
    unsettled = outcome.verdict not in (Verdict.BETTER, Verdict.EQUIVALENT, Verdict.WORSE)
    for caveat in (*outcome.caveats, *context.caveats):
        # Shuffled pairs keep a verdict right on a noisy machine; noise only delays one.
        if caveat.code in PROMINENT:
            continue
        if caveat.code not in ("busy", "throttled") or unsettled or detailed:
            yield Text(caveat.message, "unsure")


def _next_step(outcome: Outcome, context: Context) -> Iterator[Block]:
    command = context.next_command(outcome)
    if context.unfinished:
        yield Text("The experiment is not finished.", "unsure")
    elif worse := outcome.regressions:
        worst = max(worse, key=badness)
        is_gate = worst.benchmark or (context.experiment and context.experiment.commits)
        if is_gate and outcome.exit_code == 1 and (not outcome.advice or outcome.advice.toggled):
            name = shlex.quote(worst.benchmark or worst.candidate)
            yield Text(f"If this change is meant, add --accept {name}", "muted")
    elif hopeless(outcome):
        yield Text("More runs would hardly settle it. Widen --margin, or use a quieter machine.")
    elif open_ones := [each for each in still_open(outcome) if each.more_replications]:
        yield Text(
            _more_runs(open_ones, outcome, context, rerun=bool(command and not context.folder))
        )
    if command:
        yield Code(command, local=bool(context.folder))


def _more_runs(
    open_ones: Sequence[Comparison], outcome: Outcome, context: Context, *, rerun: bool
) -> str:
    most = max(open_ones, key=lambda each: each.more_replications or 0)
    more = most.more_replications or 0
    costs = {c.group: (c.more_seconds or 0) / (c.more_replications or 1) for c in open_ones}
    seconds = more * sum(costs.values())
    advice = f"Run {more:,} more"
    advice += " a side" if not most.paired else " replications" if context.experiment else ""
    advice += f" (about {format_duration(seconds)})" if seconds else ""
    only_gains = len(outcome.deciding) > 1 and all(each.passes for each in open_ones)
    advice += ' to tell "same" from "better".' if only_gains else " to settle it."
    return advice + " Shuffled, paired runs get there sooner." * rerun
