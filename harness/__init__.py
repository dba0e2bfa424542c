"""Compare variants of a system, and get a verdict that holds on a noisy machine.

variant      One of the systems compared. The first is the baseline, the others are candidates.
benchmark    One workload that every variant runs.
run          One execution of one variant on one benchmark.
replication  One run of every variant, back to back, in random order, with one shared seed.
margin       The smallest relative change that matters.
verdict      better, worse, equivalent, inconclusive or failed, said of a candidate.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `harness --help` does not wait for numpy.
_HOMES = {
    "HarnessError": "harness.errors",
    "UsageError": "harness.errors",
    "Verdict": "harness.model",
    "assert_no_regression": "harness.api.assertion",
    "bisect": "harness.api.bisect",
    "calibrate": "harness.api.calibrate",
    "compare": "harness.api.compare",
    "describe": "harness.api.describe",
    "history": "harness.api.history",
    "plan": "harness.api.plan",
    "resume": "harness.api.resume",
    "run": "harness.api.run",
    "sample": "harness.api.sample",
    "score": "harness.api.score",
    "timed": "harness.api.sample",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
