"""`harness.assert_no_regression`: a gate for a test suite."""

from collections.abc import Mapping
from typing import Any

from harness.commands.sample.api import sample
from harness.commands.sample.callables import Measurement
from harness.errors import UsageError
from harness.report.verdict.result import VerdictResult


def assert_no_regression(
    subject: VerdictResult | Mapping[str, Measurement], **options: Any
) -> VerdictResult:
    """Fail, with the report as the message, unless a regression is ruled out.

    `subject` is a result, or else functions and options for `harness.sample`, which then stops as
    soon as a regression is ruled out. With `fail_on="worse"`, an open question passes.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    if isinstance(subject, Mapping):
        result = sample(subject, **{"alternative": "worse", **options})
    elif not isinstance(subject, VerdictResult):
        raise UsageError("give the result of run, compare or sample, or functions by name")
    elif options:
        raise UsageError(
            f"the result is decided; give {', '.join(options)} to the call that made it"
        )
    else:
        result = subject
    if result.verdict is None:
        raise UsageError("nothing was compared, so no regression can be ruled out")
    # `fail_on="never"` must not make an assertion that cannot fail.
    if result.exit_code or result.outcome.regressions:
        raise AssertionError(str(result))
    return result
