"""These options of `score` shape its figures, and are keywords of its Python call too."""

from harness.errors import UsageError
from harness.settings import SETTINGS, Setting, choice
from harness.units import parse_percentage, parse_quantity


def _threshold(text: str) -> float:
    value, unit = parse_quantity(text)
    if unit not in ("", "%"):
        raise UsageError(f"'{text}' is no score; write a plain number")
    return value / 100 if unit else value


SCORING = {
    "threshold": Setting(_threshold, "lowest positive score (0.5, if 0 to 1)", "SCORE"),
    "accuracy": Setting(
        parse_percentage, "say how many cases give an error rate to ± this many points (1%%)", "PCT"
    ),
    "method": choice(("wilson", "exact", "normal"), "an error rate's interval (wilson)"),
    **{key: SETTINGS[key] for key in ("confidence", "margin", "fail_on")},
}
