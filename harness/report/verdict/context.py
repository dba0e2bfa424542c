"""Where an outcome came from, as far as its report needs to know."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from harness.model import RUNS_FOR_A_PASS, Caveat, Experiment
from harness.profiles.explanation import Explanation
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome

_MORE_THAN_ANYONE_RUNS = 10_000  # It is also the most that `auto` runs.


def hopeless(outcome: Outcome) -> bool:
    return any((e.more_replications or 0) > _MORE_THAN_ANYONE_RUNS for e in still_open(outcome))


def still_open(outcome: Outcome) -> list[Comparison]:
    """None are once the gate has failed, since no further run would make it pass."""
    if outcome.exit_code in (1, 4):
        return []
    if outcome.advice and outcome.decision.fail_on == "never":  # Only the advice is asked for.
        return []
    answered = outcome.decision.one_side_answered
    return [
        each
        for each in outcome.deciding
        if each.needs_more and not answered(each.regression_ruled_out, each.gain_ruled_out)
    ]


@dataclass(frozen=True)
class Context:
    experiment: Experiment | None = None
    folder: Path | None = None
    interrupted: bool = False
    unfinished: bool = False  # `harness resume` has work to do.
    rerun: str = ""  # For other tools' files: the `harness run` command that measures them anew.
    caveats: tuple[Caveat, ...] = ()
    explanations: tuple[Explanation, ...] = ()

    def next_command(self, outcome: Outcome) -> str | None:
        """The command that would settle what is open."""
        more = [each.more_replications or 0 for each in still_open(outcome)]
        chosen = outcome.advice and outcome.advice.recommended
        if chosen and not chosen.confirmed:  # As many fresh runs again, or those of a pass.
            more.append(max(chosen.comparisons[0].n[0], RUNS_FOR_A_PASS))
        if hopeless(outcome) and self.folder and not self.unfinished:
            return None
        if self.folder and (any(more) or self.unfinished):
            folder = str(self.folder)
            words = ["harness", "resume", f"./{folder}" if folder.startswith("-") else folder]
            return shlex.join(words if self.unfinished else [*words, "--more", str(max(more))])
        return self.rerun if more and self.rerun else None
