"""Verdicts in plain words."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from harness.model import BUILT_IN_METRICS, Dependence, Metric, Verdict, loss_sign
from harness.names import some
from harness.report.document import Text, Tone
from harness.report.phrases import plural, with_interval
from harness.stats.classical.quantiles import quantile
from harness.stats.estimate import Estimate
from harness.units import SECONDS, format_percent, format_quantity, format_setting, quantile_of
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome, Ranking

_TONES: dict[Verdict, Tone] = {
    Verdict.FAILED: "bad",
    Verdict.WORSE: "bad",
    Verdict.INCONCLUSIVE: "unsure",
    Verdict.BETTER: "good",
    Verdict.EQUIVALENT: "plain",
}
_STATISTICS = {"typical": "typical run", "geometric": "geometric mean"}
# Beyond these ratios a change is given in times. Readers take "50% faster" for 1.5 times as fast.
_IN_PERCENT = (1 / 1.5, 1.95)


def standing(each: Comparison) -> str:
    """The verdict, but "inconclusive" would alarm where only the size of a gain is open."""
    if each.accepted:
        return "accepted"
    return (
        "same or better" if each.verdict == Verdict.INCONCLUSIVE and each.passes else each.verdict
    )


def tone(each: Comparison) -> Tone:
    if each.accepted:
        return "unsure"
    return _TONES[each.verdict] if standing(each) == each.verdict else "plain"


def directions(metric: Metric) -> tuple[str, str]:
    """What a fall and a rise are called."""
    if metric.unit.partition("/")[0] == SECONDS and metric.better == "lower":
        return "faster", "slower"
    return ("better", "worse") if metric.better == "lower" else ("worse", "better")


def headline(outcome: Outcome) -> Text:
    deciding, verdict = outcome.deciding, outcome.verdict
    if verdict is None:
        return Text(_lone_sentence(outcome))
    confidence = outcome.decision.confidence
    if not deciding:
        return Text("Nothing was compared: the variants have no benchmark in common.", "bad")
    if outcome.missing and verdict != Verdict.FAILED and not outcome.regressions:
        return Text(f"A regression is not ruled out: {lacking(outcome)}", "unsure")
    mood = "good" if outcome.passes else _TONES[verdict]
    one_benchmark = len({(each.benchmark, each.metric.name) for each in deciding}) == 1
    if one_benchmark and outcome.rankings and verdict != Verdict.FAILED:
        text = _ranking_sentence(outcome.rankings[0], deciding, confidence)
        return Text(text + (few_runs(deciding) if "on only" not in text else ""), mood)
    if len(deciding) == 1:
        return Text(sentence(deciding[0], confidence), mood)
    return Text(_suite_sentence(outcome, verdict), mood)


def sentence(each: Comparison, confidence: float) -> str:
    """Such as "O3 is 4.1% faster than O2 (2.9% to 5.2%, 95% confidence, 34 replications)."."""
    return _claim(each, confidence) + " This is accepted." * each.accepted + few_runs([each])


def lacking(outcome: Outcome) -> str:
    candidates = list({each.candidate: 0 for each in outcome.unmatched if not each.new})
    lack = "lacks" if len(candidates) == 1 else "lack"
    return f"{some(candidates, 2)} {lack} {some(outcome.missing, 4)}."


def few_runs(comparisons: Sequence[Comparison]) -> str:
    """A further sentence for a pass that rests on few runs, or nothing."""
    if not (counts := [each.runs or 0 for each in comparisons if each.few_runs]):
        return ""
    which = "This rests" if len(comparisons) == 1 else f"{len(counts)} of the verdicts rest"
    which += "s" * (len(counts) == 1 < len(comparisons))
    span = f"{min(counts)} to " * (min(counts) < max(counts)) + plural(max(counts), "run")
    return f" {which} on only {span}, too few to show rare slow ones."


def patterns(each: Comparison) -> Iterator[str]:
    """What the one figure for the change leaves unsaid."""

    def said(change: float) -> str:
        if abs(change) < each.margin:
            return "about the same"
        return f"{format_percent(abs(change))} {_adjective(each.metric, rise=change > 0)}"

    if odd := each.odd_runs:
        part = f"{odd.share:.0%}" if odd.share >= 0.01 else format_percent(odd.share)
        where = f"in {part} of {'runs' if each.units_name == 'replications' else each.units_name}"
        if odd.inputs:
            ends = "longest" if odd.inputs == "longest" else "least time"
            if not is_time(each.metric):
                ends = f"the {'highest' if odd.inputs == 'longest' else 'lowest'} values"
            where = f"on the {part} of inputs that {'take' if is_time(each.metric) else 'have'}"
            where += f" {ends}"
        yield f"{each.candidate} is {said(odd.change)} {where}, and {said(odd.rest)} otherwise."
    for growth in each.growth:
        size = format_percent(abs(growth.change))
        yield (
            f"The cost of {growth.variant} grows from run to run: its last runs are {size}"
            f" {_adjective(each.metric, rise=growth.change > 0)} than its first. If runs leave"
            " something behind, clear it in `prepare`."
        )


def is_time(metric: Metric) -> bool:
    """Plain values that are better when lower are mostly times too."""
    return metric.better == "lower" and (metric.unit[:1] == SECONDS or metric.name == "value")


def _claim(each: Comparison, confidence: float) -> str:
    old, new, change = each.baseline, each.candidate, each.change
    if each.verdict == Verdict.FAILED:
        return f"{new} failed." if new == old else f"The comparison of {new} with {old} failed."
    if change is None:
        return f"No verdict on {new} against {old}: nothing has been measured yet."
    basis = f"{format_setting(confidence)} confidence, {count(each)}"
    if each.constant and each.units_name in ("replications", "runs"):
        basis = f"one figure a side, repeated in {count(each)}"
    margin = format_setting(each.margin)
    scope = "" if each.metric.name in ("wall", "time", "value") else f" in {each.metric.name}"
    if quantile_of(each.statistic) and change.method != "exact":
        scope += f" at the {each.statistic}"
    scope += " on average" * each.mean_took_over
    bounds = span(change, each.margin)
    if each.verdict == Verdict.EQUIVALENT:
        return f"{new} is the same as {old}{scope}, within {margin} ({bounds}, {basis})."
    if each.verdict == Verdict.INCONCLUSIVE:
        if each.regression_ruled_out:
            worse = _adjective(each.metric, rise=each.metric.better == "lower")
            claim = f"{new} is at most {margin} {worse} than {old}{scope}, and may be better"
        else:
            claim = f"It is too early to tell {new} from {old}{scope}"
        return f"{claim} ({bounds}, {basis})."
    adjective = _adjective(each.metric, rise=change.low > 0)
    judged = "" if adjective in ("faster", "slower") else f", which is {each.verdict}"
    size, bounds = _size(each, change, as_times=not judged)
    return f"{new} is {size} {adjective} than {old}{scope}{judged} ({bounds}, {basis})."


def gain_in_words(each: Comparison, change: Estimate) -> tuple[str, str]:
    """Such as "4.1% faster" and its bounds, for a change in this comparison's metric."""
    adjective = _adjective(each.metric, rise=change.low > 0)
    size, bounds = _size(each, change, as_times=adjective in ("faster", "slower"))
    scope = "" if each.metric.name in ("wall", "time", "value") else f" in {each.metric.name}"
    return f"{size} {adjective}{scope}", bounds


def change_cells(each: Comparison) -> tuple[str, str]:
    """The change and its bounds, for a table."""
    if not (change := each.change):
        return "", ""
    adjective = _adjective(each.metric, rise=change.estimate > 0)
    is_sure = each.verdict in (Verdict.BETTER, Verdict.WORSE) and math.isfinite(change.estimate)
    if is_sure and adjective in ("faster", "slower") and _is_large(change):
        size, bounds = _size(each, change, as_times=True)
        return f"{size} {adjective}", bounds.removesuffix(" times")
    return signed(change.estimate), span(change, each.margin)


def cross_checks(each: Comparison) -> str:
    """The t-test, the bootstrap and the QQ check, in at most three lines."""
    evidence = each.evidence
    parts, subject = [], "the mean's change"
    for name, found in (("A t-test", evidence.mean), ("A bootstrap", evidence.bootstrap)):
        if found and "%" in (bounds := span(found, each.margin)):
            parts.append(f"{name} puts {subject} at {bounds}.")
            subject = "it"
        elif found:
            parts.append(f"{name} cannot size the change yet.")
    shape = [check for check in evidence.checks if "QQ" in check.name and check.p is not None]
    if shape and all(check.passed for check in shape):
        parts.append("The noise is bell-shaped (QQ check), as the t-test assumes.")
    elif shape:
        parts.append("The noise is not bell-shaped (QQ check), so the t-test is rough.")
    return " ".join(parts)


def signed(change: float) -> str:
    return (
        format_percent(change, signed=True)
        if math.isfinite(change)
        else "up"
        if change > 0
        else "down"
    )


def span(change: Estimate, margin: float = 0.0) -> str:
    """The bounds, with as many digits as it takes to keep them off zero and the margin."""
    show = partial(format_percent, signed=True, apart_from=margin)
    if math.isinf(change.estimate):
        return "no ratio to zero"
    has_low, has_high = change.low != -1 and math.isfinite(change.low), math.isfinite(change.high)
    if not has_high:
        return f"{show(change.low)} or more" if has_low else "no interval yet"
    if not has_low:
        return f"{show(change.high)} or less"
    if change.low == change.high:
        return f"exactly {show(change.low)}"
    return f"{show(change.low)} to {show(change.high)}"


def share(found: Estimate) -> str:
    return with_interval(found, format_percent)


def count(each: Comparison) -> str:
    old, new = each.n
    if each.observations and each.observations.baseline.dependence == Dependence.EXACT:
        return plural(new, each.units_name.removesuffix("s"))
    if old != new and each.paired:
        return (
            f"{plural(old, 'replication')} and {plural(new - old, 'more run')} of {each.candidate}"
        )
    if old != new:
        return f"{old:,} and {new:,} {each.units_name}"
    return plural(old, each.units_name.removesuffix("s")) + ("" if each.paired else " a side")


def metric_name(metric: Metric) -> str:
    is_clock = metric in BUILT_IN_METRICS and metric.unit == SECONDS
    return metric.name + " time" * is_clock


def statistic_name(each: Comparison) -> str:
    return _STATISTICS.get(each.statistic, each.statistic)


def _adjective(metric: Metric, *, rise: bool) -> str:
    words = directions(metric)
    return (words if "faster" in words else ("lower", "higher"))[bool(rise)]


def _is_large(change: Estimate) -> bool:
    return change.low >= -1 and not _IN_PERCENT[0] < 1 + change.estimate < _IN_PERCENT[1]


def _size(each: Comparison, change: Estimate, *, as_times: bool) -> tuple[str, str]:
    """The size of a change whose direction is known, and its bounds."""
    show: Callable[[float], str] = partial(format_percent, apart_from=each.margin)
    if math.isinf(change.estimate) and (test := each.evidence.t_test):  # The baseline is zero.
        change, show = test.difference, partial(format_quantity, unit=each.metric.unit)
    elif as_times and _is_large(change):
        change = change.mapped(lambda end: max(1 + end, 1 / (1 + end)) if end > -1 else math.inf)
        show = partial(format_quantity, unit="times", digits=3)
    sizes = [abs(end) for end in (change.estimate, change.low, change.high)]
    near, far = sorted(sizes[1:])
    size = show(sizes[0]) if math.isfinite(sizes[0]) else "far"
    if math.isinf(far):
        return size, f"at least {show(near)}" if math.isfinite(near) else "from zero"
    return size, "exactly" if near == far else f"{show(near).removesuffix(' times')} to {show(far)}"


def _suite_sentence(outcome: Outcome, verdict: Verdict) -> str:
    deciding = outcome.deciding
    counts = Counter(each.verdict for each in deciding)
    total = plural(len(deciding), "comparison")
    words = Counter(map(standing, sorted(deciding, key=severity)))
    tally = ", ".join(f"{n} {word}" for word, n in words.items())
    if verdict == Verdict.FAILED:
        return f"{counts[verdict]} of {total} failed ({tally})."
    if worse := outcome.regressions:
        worst = max(worse, key=badness)
        where = f"in {worst.benchmark}, " if worst.benchmark else ""
        part = f"{len(worse)} of {total} {'is' if len(worse) == 1 else 'are'} worse"
        most = ": " if len(worse) == 1 else ", most of all: "
        return f"{part}{most}{where}{sentence(worst, outcome.decision.confidence)}"
    level = f"{format_setting(outcome.decision.confidence)} confidence"
    if outcome.passes:
        other = "" if outcome.regression_ruled_out else " but those accepted"
        return f"No regression{other} in {total} ({tally}; {level}).{few_runs(deciding)}"
    open_ones = sum(not each.passes for each in deciding)
    return f"It is too early to rule out a regression in {open_ones} of {total} ({tally})."


def severity(each: Comparison) -> tuple[int, float]:
    """Sorts the worst first, and what is unchanged last."""
    order = [
        "failed",
        "worse",
        "inconclusive",
        "accepted",
        "better",
        "same or better",
        "equivalent",
    ]
    return order.index(standing(each)), -badness(each)


def badness(each: Comparison) -> float:
    change = each.change.estimate if each.change else 0.0
    return loss_sign(each.metric.better) * change


def _ranking_sentence(ranking: Ranking, deciding: list[Comparison], confidence: float) -> str:
    leader, *others = ranking.ranks
    rivals = [rank.variant for rank in others if rank.could_be_best]
    total = plural(len(ranking.ranks), "variant")
    opening = f"{leader.variant} is the best of {total}"
    if rivals:
        named = " or ".join(rivals) if len(rivals) < 3 else plural(len(rivals), "other")
        opening = f"{leader.variant} leads {total}, though {named} could still be the best"
    own = next((each for each in deciding if each.candidate == leader.variant), None)
    if ranking.confirmation:
        return f"{opening}; on fresh runs, {_continued(ranking.confirmation, confidence)}"
    return f"{opening}; {_continued(own, confidence)}" if own else f"{opening}."


def _continued(each: Comparison, confidence: float) -> str:
    text = sentence(each, confidence)
    return text if text.startswith(each.candidate) else text[0].lower() + text[1:]


def _lone_sentence(outcome: Outcome) -> str:
    samples = [sample for sample in outcome.lone if sample.decides]
    if len(samples) != 1:
        return f"Recorded {plural(len(samples), 'result')}, with nothing to compare them to."
    (sample,) = samples
    median = format_quantity(quantile(sample.values, 0.5), sample.metric.unit)
    claim = "takes" if sample.metric.name == "wall" else f"has a {sample.metric.name} of"
    return f"{sample.variant} {claim} {median} (the median of {plural(sample.n, 'run')})."
