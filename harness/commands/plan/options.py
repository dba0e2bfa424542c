"""These options of `plan` are the keywords of its Python call too."""

from typing import Any

from harness.commands.shared import sample_options
from harness.commands.shared.arguments import counts_in
from harness.errors import UsageError
from harness.settings import Setting, choice
from harness.units import parse_duration, parse_percentage


def parse_rate(value: Any) -> float:
    if counts := counts_in(text := str(value)):
        return counts[0] / counts[1]
    rate = 0.0 if text.strip("0.%") == "" and "0" in text else parse_percentage(text)
    if rate > 1:
        raise UsageError(f"a rate of {text} is over 100%")
    return rate


def _power(text: str) -> float:
    if not 0.5 <= (power := parse_percentage(text)) < 1:
        raise UsageError(f"'{text}' is no power; write one from 50% to under 100%")
    return power


FIGURES = sample_options.FIGURES | {
    "rate": Setting(parse_rate, "a proportion, like 0.5%% or 1/10000"),
    "quantile": Setting(str, "give a quantile, like p99, an interval", "Q"),
}
GOAL = sample_options.LEVEL | {
    "accuracy": Setting(
        parse_percentage,
        "know a mean to ± this share of it, or a rate to ± this many points (1%%)",
        "PCT",
    ),
    "within": Setting(str, "know a mean to ± this, like 0.5ms", "VALUE"),
    "change": Setting(parse_percentage, "detect this change (2%%)", "PCT", ("--margin",)),
    "power": Setting(_power, "the chance of detecting it (80%%)", "PCT"),
    "method": choice(("z", "t"), "z for a typed mean, otherwise t"),
    "done": Setting(sample_options.large_count, "runs already made", "N"),
    "run_time": Setting(parse_duration, "how long a run takes", "TIME"),
}
