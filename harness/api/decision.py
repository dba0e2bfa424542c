"""The options that say how to decide, as every call takes them."""

from dataclasses import replace
from typing import Any, get_args

from harness.api.arguments import one_of
from harness.errors import UsageError, did_you_mean
from harness.model import Alternative, Decision, FailOn, Method
from harness.units import parse_confidence, parse_percentage, parse_statistic

_READERS: dict[str, Any] = {
    "margin": parse_percentage,
    "confidence": parse_confidence,
    "precision": parse_percentage,
    "statistic": parse_statistic,
    "alternative": lambda value: one_of(value, get_args(Alternative), "alternative"),
    "method": lambda value: one_of(value, get_args(Method), "method"),
    "fail_on": lambda value: one_of(value, get_args(FailOn), "fail_on"),
}


def take_decision(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the decision's keywords from `options`, and return those that were set, checked."""
    given = {name: options.pop(name, None) for name in _READERS}
    return {name: _READERS[name](value) for name, value in given.items() if value is not None}


def only_decision(options: dict[str, Any]) -> dict[str, Any]:
    chosen = take_decision(options)
    for unknown in options:
        raise UsageError(f"unknown keyword '{unknown}'; {did_you_mean(unknown, _READERS)}")
    return chosen


def overridden(decision: Decision, changes: dict[str, Any]) -> Decision:
    """An option beats the stored setting, and so also the statistic that would clash with it."""
    if changes.keys() & {"method", "statistic"}:
        decision = replace(decision, statistic=None, method="auto")
    return replace(decision, **changes)
