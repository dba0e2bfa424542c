"""The fields of the JSON report of `run`, `resume` and `compare`."""

from typing import Any

from harness.model import Verdict
from harness.report.explanation.data import record
from harness.report.verdict.context import Context
from harness.report.verdict.headline import headline
from harness.report.verdict.warnings import warnings
from harness.stats.classical.means import moments
from harness.stats.classical.quantiles import quantile
from harness.verdict.comparison import Comparison
from harness.verdict.flags.advice import Advice
from harness.verdict.outcome import Outcome


def verdict_data(outcome: Outcome, context: Context) -> dict[str, Any]:
    experiment = context.experiment
    return {
        "verdict": outcome.verdict,
        "summary": headline(outcome).text,
        "regression_ruled_out": outcome.regression_ruled_out,
        "decision": outcome.decision,
        "comparisons": [_comparison(each) for each in outcome.comparisons],
        "geometric_means": [
            {**vars(mean), "metric": mean.metric.name} for mean in outcome.suite_means()
        ],
        "rankings": [
            {
                "benchmark": ranking.benchmark,
                "metric": ranking.metric.name,
                "ranks": ranking.ranks,
                "confirmation": ranking.confirmation and _comparison(ranking.confirmation),
            }
            for ranking in outcome.rankings
        ],
        "explanations": list(map(record, context.explanations)),
        **_advice(outcome.advice),
        "builds": outcome.builds,
        "unmatched": outcome.unmatched,
        "missing": outcome.missing,
        "samples": [
            {
                "benchmark": sample.benchmark,
                "variant": sample.variant,
                "metric": sample.metric.name,
                "unit": sample.metric.unit,
                **vars(moments(sample.values)),
                "median": quantile(sample.values, 0.5),
            }
            for sample in outcome.lone
        ],
        "caveats": list(
            dict.fromkeys([*warnings(outcome, context), *outcome.caveats, *context.caveats])
        ),
        "interrupted": context.interrupted,
        "next_command": context.next_command(outcome),
        "experiment": context.folder and str(context.folder),
        "seed": experiment and experiment.design.seed,
    }


def _advice(advice: Advice | None) -> dict[str, Any]:
    lists = "effects", "interactions", "left_out", "ties", "sets"
    return {name: getattr(advice, name, ()) for name in lists} | {
        name: getattr(advice, name, None) for name in ("recommended", "rejected", "luck")
    }


def verdict_fields(each: Comparison) -> dict[str, Any]:
    """The fields that open a comparison in both the JSON and the CSV report."""
    names = "baseline", "candidate", "decides", "verdict", "regression_ruled_out", "accepted"
    subject = {"benchmark": each.benchmark, "metric": each.metric.name, "unit": each.metric.unit}
    return subject | {name: getattr(each, name) for name in names}


def _comparison(each: Comparison) -> dict[str, Any]:
    change = each.change and {**vars(each.change), "statistic": each.statistic}
    return verdict_fields(each) | {
        "better": each.metric.better,
        "by_stalls": each.mean_took_over and each.verdict in (Verdict.BETTER, Verdict.WORSE),
        "few_runs": each.few_runs,
        "odd_runs": each.odd_runs,
        "growth": each.growth,
        "margin": each.margin,
        "paired": each.paired,
        "n": each.n,
        "more_replications": each.more_replications,
        "more_seconds": each.more_seconds,
        "change": change and {**change, "step": each.step, "reason": each.reason},
        **vars(each.evidence),
        "caveats": each.caveats,
    }
