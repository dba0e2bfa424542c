"""When the time spent waiting for other programs is left out of a benchmark's wall times."""

from collections.abc import Sequence

from harness.model import Run

# An estimate for several threads errs in a way that depends on their number. Between runs of nearly
# one width, most of that cancels.
_WIDER = 1.15
# Beyond this, a program's time hangs on how evenly its threads share the work, which the estimate
# takes to be perfect.
WIDEST = 1.5


class Waiting:
    def __init__(self) -> None:
        self._widths: dict[str, float] = {}  # Of each variant's latest run.
        self._wall = self._left_out = 0.0

    @property
    def share(self) -> float:
        """The part of all wall time that has been left out."""
        return self._left_out / (self._wall or 1)

    def can_leave_out(self, runs: Sequence[Run]) -> bool:
        """Call it once with each replication. It is left out of all its runs, or of none."""
        good = [run for run in runs if run.status == "ok" and "wall" in run.metrics]
        self._widths |= {run.variant: run.width for run in good}
        widths = [run.width for run in good] if len(good) > 1 else [*self._widths.values()]
        alike = bool(good) and 0 < max(widths) <= min(_WIDER * min(widths), WIDEST)
        for run in good:
            self._wall += run.metrics["wall"]
            self._left_out += (run.metrics["wall"] - run.own_time) * alike
        return alike
