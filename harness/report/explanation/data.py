"""An explanation's fields in the JSON report."""

from typing import Any

from harness.profiles.blame import FunctionChange
from harness.profiles.explanation import Explanation
from harness.report.explanation.words import notes, sentence

_MOST_UNCHANGED = 50  # The dearest ones. `profiles.json` has them all.


def record(each: Explanation) -> dict[str, Any]:
    profile = each.profile
    return {
        "benchmark": profile.benchmark,
        "baseline": profile.baseline,
        "candidate": profile.candidate,
        "profiler": profile.profiler or None,
        "summary": sentence(each),
        "pairs": len(profile.old.runs),
        "waiting": each.measured.waiting,
        "functions": [
            _function(found, profile.unit) for found in sorted(each.blamed, key=lambda f: -f.change)
        ],
        "unchanged": [_function(found, profile.unit) for found in each.unchanged[:_MOST_UNCHANGED]],
        "notes": list(notes(each)),
    }


def _function(found: FunctionChange, unit: str) -> dict[str, Any]:
    return {
        "name": found.function.name,
        "file": found.function.file or None,
        "baseline": found.baseline,
        "candidate": found.candidate,
        "unit": unit,
        "noise": found.noise,
        "library": found.function.library or None,
        "status": found.status or None,
        "caller": found.caller or None,
        "includes": found.includes,
    }
