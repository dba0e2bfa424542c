"""Compare variants of a system, and get a verdict that holds on a noisy machine.

variant      One of the systems compared. The first is the baseline, the others are candidates.
benchmark    One workload that every variant runs.
run          One execution of one variant on one benchmark.
replication  One run of every variant, back to back, in random order, with one shared seed.
margin       The smallest relative change that matters.
verdict      better, worse, equivalent, inconclusive or failed, said of a candidate.
"""

import os
from importlib import import_module
from typing import Any

from harness.commands import COMMANDS

__version__ = "0.1.0"

# Everything is loaded on first use, so that `harness --help` does not wait for numpy.
_HOMES = {
    "HarnessError": "errors",
    "UsageError": "errors",
    "Verdict": "model",
    "assert_no_regression": "commands.sample.assertion",
    "sample": "commands.sample.api",
    "timed": "commands.sample.api",
    **{
        name: f"commands.{name}.api"
        for name in COMMANDS
        if os.path.exists(f"{__path__[0]}/commands/{name}/api.py")  # noqa: PTH110
    },
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
