"""`resume --more`."""

from dataclasses import replace

from harness.analysis.conclusion import conclude
from harness.analysis.referee import Referee
from harness.model import Design


def extended(referee: Referee, more: int) -> Design:
    """The design with `more` replications for each benchmark that is open, or else for all."""
    deciding = conclude(referee).deciding
    open_ones = {each.group for each in deciding if each.needs_more}
    totals = {
        name: max(standings.done, standings.fixed_count or 0) + more
        for name, standings in referee.standings.items()
        if name in open_ones or not open_ones
    }
    return replace(referee.design, extensions=(*referee.design.extensions, totals))
