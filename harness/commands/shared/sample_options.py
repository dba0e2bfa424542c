"""`describe` and `plan` share these options."""

from functools import partial

from harness.names import listed
from harness.settings import SETTINGS, Setting, choice
from harness.units import parse_count

# Packets and trials are counted in far larger numbers than runs are.
large_count = partial(parse_count, most=10**18)

FIGURES = {
    "mean": Setting(str, "the mean, like 20 or 20ms", "VALUE"),
    "sd": Setting(str, "the standard deviation", "VALUE"),
}
LEVEL = {
    "confidence": SETTINGS["confidence"],
    "sides": choice(("both", "lower", "upper"), "which bounds an interval has (both)"),
}
SELECTION = {
    "only": Setting(listed, "a benchmark or variant, or a pattern with *", "NAME", many=True),
    "metric": Setting(str, "this metric, not the deciding ones", "NAME"),
}
