"""The sentence that a verdict's report opens with."""

from harness.model import Verdict
from harness.report.document import Text
from harness.report.verdict import words
from harness.report.verdict.flags import words as flag_words
from harness.verdict.flags.advice import Advice
from harness.verdict.outcome import Outcome


def leading_advice(outcome: Outcome) -> Advice | None:
    """The advice, unless a failure or a missing benchmark leaves none to give."""
    advice = outcome.advice
    has_failed = advice and not advice.recommended and outcome.verdict == Verdict.FAILED
    return None if has_failed or outcome.missing else advice


def headline(outcome: Outcome) -> Text:
    advice = leading_advice(outcome)
    return flag_words.headline(outcome, advice) if advice else words.headline(outcome)
