"""The advice of a flag experiment, in plain words."""

import math

from harness.model import Verdict, loss_sign
from harness.names import some
from harness.report.document import Text
from harness.report.phrases import plural
from harness.report.verdict.words import directions, few_runs, gain_in_words, signed, span
from harness.units import format_percent, format_setting
from harness.verdict.flags.advice import Advice, Effect, LeftOut, Recommendation
from harness.verdict.outcome import Outcome

_FAULTS = {
    "build": "breaks the build",
    "output": "changes the output",
    "run": "makes a run fail",
    "erratic": "was on in runs that failed now and then",
    "stall": "makes a few runs so slow that its gain is lost",
}


def headline(outcome: Outcome, advice: Advice) -> Text:
    failed = {each.candidate: 0 for each in outcome.deciding if each.verdict == Verdict.FAILED}
    but = f" {some(list(failed), 3)} failed." if failed else ""
    chosen = advice.recommended
    if not chosen:
        return Text(f"No set can be recommended yet: none has had its fresh runs.{but}", "unsure")
    if chosen.variant == advice.baseline:
        return Text(_keep(advice) + but, "bad" if failed else "plain")
    name = " ".join(chosen.flags) if chosen.flags else chosen.variant
    claim = _claim(chosen, advice, outcome.decision.confidence)
    if not chosen.confirmed:
        return Text(f"{name} looks best, but that is not confirmed yet: {claim}.{but}", "unsure")
    text = f"Ship {name}: {claim}.{_harm(chosen, advice)}{but}"
    text += few_runs(chosen.comparisons[:1])
    return Text(text, "bad" if failed else "unsure" if chosen.worse else "good")


def label(parameter: str, value: str, advice: Advice) -> str:
    """A flag speaks for itself. Any other value needs its parameter."""
    if advice.toggled:
        return parameter
    is_unique = sum(each.value == value for each in advice.effects) == 1
    return value if value.startswith("-") and is_unique else f"{parameter}={value or '(none)'}"


def effect_label(each: Effect, advice: Advice) -> str:
    return label(each.parameter, each.value, advice)


def left_out(each: LeftOut) -> str:
    company = f" together with {' '.join(each.together_with)}" if each.together_with else ""
    # A difference in the output may be harmless, which only the reader can tell.
    detail = each.message.removeprefix("its output differs") * (each.reason == "output")
    return f"{each.flag} is left out, since it {_FAULTS[each.reason]}{company}{detail}."


def _claim(chosen: Recommendation, advice: Advice, confidence: float) -> str:
    change, level = chosen.change, f"{format_setting(confidence)} confidence"
    scope = f" over {advice.benchmarks} benchmarks" * (advice.benchmarks > 1)
    if not change.holds(0) and loss_sign(advice.metric.better) * change.estimate < 0:
        size, bounds = gain_in_words(chosen.comparisons[0], change)
        return f"on fresh runs it is {size} than {advice.baseline}{scope} ({bounds}, {level})"
    if chosen.confirmed:
        worse = directions(advice.metric)[advice.metric.better == "lower"]
        opening = f"it has fewer flags than {advice.baseline}, and on fresh runs is hardly {worse}"
        return f"{opening}{scope} ({span(change)}, {level})"
    if math.isinf(change.half_width):
        return "it has had too few fresh runs"
    return f"fresh runs put its change from {advice.baseline}{scope} at {span(change)} ({level})"


def _harm(chosen: Recommendation, advice: Advice) -> str:
    several = len({each.metric.name for each in chosen.comparisons}) > 1
    worse = [
        f"{each.benchmark} {each.metric.name * several}".strip()
        + f" ({signed(each.change.estimate)})"
        for each in chosen.comparisons
        if each.verdict == Verdict.WORSE and each.change
    ]
    if worse:
        return f" But it makes {some(worse, 3)} worse."
    if unsure := [
        each.benchmark or each.metric.name for each in chosen.comparisons if not each.passes
    ]:
        return f" It could still make {some(unsure, 3)} worse."
    return " It makes no benchmark worse." * (advice.benchmarks > 1)


def _keep(advice: Advice) -> str:
    opening = f"Keep {advice.baseline}:"
    if rejected := advice.rejected:
        return (
            f"{opening} {rejected.variant} looked best, but fresh runs did not bear that out"
            f" ({span(rejected.change)})."
        )
    if not advice.toggled:
        others = plural(len(advice.sets) - 1, "other set")
        return f"{opening} of the {others}, none is clearly better."
    flags = plural(len(advice.effects), "flag")
    if all(each.inert for each in advice.effects):
        return (
            f"{opening} every build made the same program, with or without the {flags}."
            " If that is not meant, see that the build gets them, and starts clean."
        )
    bound = ""
    if 0 < advice.most_gain < 1:
        bound = f", and none alone gains more than {format_percent(advice.most_gain)}"
    return f"{opening} of {flags}, none is shown to help{bound}."
