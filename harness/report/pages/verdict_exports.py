"""A verdict for other programs: a test case, or a spreadsheet's row, for each comparison."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from harness.analysis.comparison import Comparison
from harness.analysis.outcome import Outcome
from harness.report import terminal
from harness.report.context import Context
from harness.report.junit import Case
from harness.report.pages.verdict import page
from harness.report.pages.verdict_words import passes


def cases(outcome: Outcome, context: Context) -> Iterator[Case]:
    for each in outcome.deciding:
        alone = Outcome(outcome.decision, [each])
        report = page(alone, replace(context, caveats=()), detailed=False)
        # CI systems follow a case by its names, and drop one whose names they have seen.
        yield Case(
            each.benchmark or report.title,
            f"{each.candidate} against {each.baseline}: {each.metric.name}",
            alone.exit_code,
            report.headline.text,
            terminal.render(report),
            waived=not passes(each),
        )


def record(each: Comparison) -> dict[str, Any]:
    """Changes are fractions, and values are in base units."""
    change, evidence = each.change, each.evidence
    fields = {
        "benchmark": each.benchmark,
        "metric": each.metric.name,
        "unit": each.metric.unit,
        "baseline": each.baseline,
        "candidate": each.candidate,
        "decides": each.decides,
        "verdict": each.verdict,
        "regression_ruled_out": each.regression_ruled_out,
        "change": change and change.estimate,
        "change_low": change and change.low,
        "change_high": change and change.high,
        "level": change and change.level,
        "margin": each.margin,
        "statistic": each.statistic,
        "method": change and change.method,
        "paired": each.paired,
        "p": evidence.t_test and evidence.t_test.p,
        "more_replications": each.more_replications,
    }
    sides = evidence.sides or (None, None)
    for name, n, side in zip(("baseline", "candidate"), each.n, sides, strict=True):
        fields |= {
            f"{name}_n": n,
            f"{name}_median": side and side.median,
            f"{name}_mean": side and side.mean.estimate,
            f"{name}_sd": side and side.sd,
        }
    return fields
