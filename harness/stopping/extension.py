"""`resume --more`."""

from dataclasses import replace

from harness.model import Design
from harness.stopping.conclusion import conclude
from harness.stopping.experiment import ExperimentState


def extended(state: ExperimentState, more: int) -> Design:
    """The design with `more` replications for each benchmark that is open, or else for all."""
    deciding = conclude(state).deciding
    open_ones = {each.group for each in deciding if each.needs_more}
    totals = {
        name: max(benchmark.done, benchmark.fixed_count or 0) + more
        for name, benchmark in state.benchmarks.items()
        if name in open_ones or not open_ones
    }
    return replace(state.design, extensions=(*state.design.extensions, totals))
