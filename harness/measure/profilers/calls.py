"""A Python benchmark is profiled in a worker that calls it in a loop. Only those calls count."""

from collections import defaultdict
from pathlib import Path

from harness.measure.functions.interpreter import SCRIPT
from harness.measure.profilers.base import Stacks

_WORKER = str(Path(SCRIPT).parent)
_OUTERMOST, _AROUND_CALLS = "_main", "profiled"  # Functions of the worker.


def within_calls(found: Stacks) -> Stacks:
    """Without the worker's own frames, and without its start, imports, setups and warm-up."""
    kept: Stacks = defaultdict(float)
    for stack, cost in found.items():
        ours = {
            frame.name.rpartition(".")[2] for frame in stack if frame.source.startswith(_WORKER)
        }
        is_starting = not stack[0].source or stack[0].source.startswith("<frozen")
        is_aside = is_starting or (_OUTERMOST in ours and _AROUND_CALLS not in ours)
        if not is_aside and not stack[-1].source.startswith(_WORKER):
            kept[tuple(frame for frame in stack if not frame.source.startswith(_WORKER))] += cost
    return kept
