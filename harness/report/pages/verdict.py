"""The report of `run`, `resume` and `compare`: the verdict, the evidence, and what to do next."""

from collections.abc import Iterator
from dataclasses import replace

from harness.analysis.comparison import Comparison
from harness.analysis.outcome import Outcome
from harness.model import Verdict
from harness.readers.source import some
from harness.report.context import Context
from harness.report.document import Block, Code, Document, Section, Text
from harness.report.pages import verdict_tables as tables
from harness.report.pages.verdict_words import headline, sentence, signed, span
from harness.units import format_duration, format_percent

_MOST_NOTES = 8
_MORE_THAN_ANYONE_RUNS = 100_000


def page(outcome: Outcome, context: Context, detailed: bool) -> Document:
    deciding = outcome.deciding
    single = len(deciding) == 1 and not outcome.rankings
    blocks = list(_evidence(deciding[0], outcome, detailed) if single else _overview(outcome))
    blocks += _others(outcome, detailed)
    blocks += _caveats(outcome, context, detailed)
    blocks += _next_step(outcome, context)
    if detailed and not single:
        label = tables.labeller(deciding)
        blocks += [
            Section(label(each), list(_details(each, outcome)), folded=True)
            for each in tables.worst_first(deciding)
            if each.change
        ]
    if context.folder:
        blocks.append(Text(f"The runs are stored in {context.folder}", "muted"))
    title = context.experiment.name if context.experiment else "comparison"
    return Document(title, headline(outcome), blocks)


def _details(each: Comparison, outcome: Outcome) -> Iterator[Block]:
    yield Text(sentence(each, outcome.decision.confidence))
    yield from _evidence(each, outcome, detailed=True)


def _evidence(each: Comparison, outcome: Outcome, detailed: bool) -> Iterator[Block]:
    if not each.change:
        return
    yield from filter(None, (tables.gauge(each), tables.sides(each)))
    yield tables.methods(each, detailed=detailed)
    note = f"This interval decides because {each.reason}."
    if each.statistic == "typical":
        shape = next((check for check in each.evidence.checks if "QQ" in check.name), None)
        note = ""
        if shape and shape.statistic is not None:
            note = f"The differences' QQ plot is {'straight' if shape.passed else 'not straight'}. "
        if each.regression_ruled_out:
            unseen = 1 - (1 - outcome.decision.confidence) ** (1 / each.n[1])
            note += f"A stall in under {format_percent(unseen)} of runs could have gone unseen."
    if note:
        yield Text(note.strip(), "muted")
    if detailed:
        yield tables.tests(each)


def _overview(outcome: Outcome) -> Iterator[Block]:
    deciding = outcome.deciding
    one_ranking = len(outcome.rankings) == 1
    just_ranked = one_ranking and len({(c.benchmark, c.metric.name) for c in deciding}) == 1
    if deciding and not just_ranked:
        yield tables.overview(deciding)
    for mean in outcome.suite_means():
        yield Text(
            f"Geometric mean of {mean.benchmarks} benchmarks, {mean.candidate},"
            f" {mean.metric.name}: {signed(mean.change.estimate)} ({span(mean.change)})."
        )
    for ranking in outcome.rankings:
        table = tables.ranks(ranking, deciding)
        if just_ranked:
            yield table
            continue
        blocks: list[Block] = [table]
        if fresh := ranking.confirmation:
            blocks.append(Text(f"On fresh runs: {sentence(fresh, outcome.decision.confidence)}"))
        yield Section(f"Ranking {ranking.benchmark}".strip(), blocks, folded=not one_ranking)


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


def _caveats(outcome: Outcome, context: Context, detailed: bool) -> Iterator[Block]:
    label = tables.labeller(outcome.deciding)
    where: dict[str, list[str]] = {}
    for each in tables.worst_first(outcome.deciding):
        for caveat in each.caveats:
            where.setdefault(caveat.message, []).append(label(each))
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
        if caveat.code not in ("busy", "throttled") or unsettled or detailed:
            yield Text(caveat.message, "unsure")


def _next_step(outcome: Outcome, context: Context) -> Iterator[Block]:
    command = context.next_command(outcome)
    open_ones = [each for each in outcome.deciding if each.needs_more and each.more_replications]
    if context.unfinished:
        yield Text("The experiment was interrupted. To finish it:", "unsure")
    elif open_ones and outcome.decision.alternative == "worse" and outcome.regression_ruled_out:
        return
    elif open_ones:
        most = max(open_ones, key=lambda each: each.more_replications or 0)
        more = most.more_replications or 0
        each_costs = {
            c.group: (c.more_seconds or 0) / (c.more_replications or 1) for c in open_ones
        }
        seconds = more * sum(each_costs.values())
        advice = f"Run {more:,} more"
        advice += " a side" if not most.paired else " replications" if context.experiment else ""
        advice += f" (about {format_duration(seconds)})" if seconds else ""
        advice += " to settle it"
        if more > _MORE_THAN_ANYONE_RUNS:
            advice += ", or widen the margin"
        if command and not context.folder:
            advice += ". Shuffled, paired runs get there sooner"
        yield Text(advice + (":" if command else "."))
    if command:
        yield Code(command)
