"""Planned looks at an ordinary interval, and the share of alpha that each may spend."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from harness.model import Design

_GROWTH = 1.5  # Each look costs alpha, and each run past the answer costs time.
_DENSE_LOOKS = 100


def is_sequential_look(n: int) -> bool:
    """An interval that is always valid still reads every pair, so many get a look per 1% more."""
    return n > 1 and n % (1 + n // _DENSE_LOOKS) == 0


def planned_looks(design: Design) -> Iterator[int]:
    """Replication counts, each a whole number of rounds through the builds."""
    look = 0
    for index in count():
        wanted = max(design.runs_for_a_pass * _GROWTH**index, look + 1)
        look = design.builds * math.ceil(wanted / design.builds)
        yield look


def next_look(design: Design, n: int) -> tuple[int, int]:
    """The index and the count of the first look at `n` replications or more."""
    return next((index, look) for index, look in enumerate(planned_looks(design)) if look >= n)


@dataclass(frozen=True)
class Spending:
    """`extensions` counts how often `resume --more` has added a look to this benchmark."""

    design: Design
    fixed_count: bool
    extensions: int

    def share(self, n: int, later: int = 0) -> float:
        """The shares of all looks keep false `worse` verdicts within alpha."""
        index = self.extensions + later
        if not self.fixed_count:
            index += next_look(self.design, n)[0]
            return 2 / ((index + 2) * (index + 3))
        # A two-sided interval errs towards `worse` with only half of alpha, which leaves room
        # for extensions; skewed data use up some of it. A one-sided one has to set some aside.
        first, rest = (1.0, 0.5) if self.design.decision.alternative == "two-sided" else (0.8, 0.2)
        return rest / (index * (index + 1)) if index else first
