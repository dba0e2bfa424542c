"""Tries a benchmark out before any run counts: does it work, and how is it to be called?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from harness.measure.functions.interpreter import Failure
from harness.measure.functions.pace import SLIGHT, Pace, Rehearsal, confirmed, in_doubt, reconciled
from harness.measure.functions.trials import Trial, ask_all, set_up

# A call has used up what its setup made if the next one takes under half as long, and this many
# seconds less. The CPU's cold caches alone seldom make such a gap.
_USED_UP, _GAP = 2, 1e-5
_TRIES = 3  # A gap counts only if it comes every time.
_TOO_SHORT = 2e-6  # Seconds. Timed alone, a shorter call would be mostly the clock's own time.

NewTrials = Callable[[], list[Trial]]


@dataclass
class Plan:
    """All but `between_setups` and `apart` are by variant."""

    between_setups: int = 0  # Calls after which it is set up anew; 0 for never.
    apart: bool = False  # The variants cannot be set up at the same time, as when they need a port.
    paces: dict[str, Pace] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)  # Of the modules that it imported.

    def groups(self, trials: list[Trial]) -> list[list[Trial]]:
        return [[each] for each in trials] if self.apart else [trials]

    def note(self, trials: Sequence[Trial]) -> None:
        self.failures |= {each.slot.variant: each.failure for each in trials if each.failure}


def rehearse(new_trials: NewTrials, margin: float, *, apart: bool) -> Plan:
    plan = _planned(new_trials, margin, apart=apart)
    raised = any(each.status == "failed" and not each.skipped for each in plan.failures.values())
    if raised and not apart and not _hangs(plan) and sum(not t.failure for t in new_trials()) > 1:
        alone = _planned(new_trials, margin, apart=True)
        plan = alone if len(alone.failures) < len(plan.failures) else plan
    _confirm(new_trials, plan, margin)
    plan.paces = reconciled(plan.paces, margin)
    return plan


def _planned(new_trials: NewTrials, margin: float, *, apart: bool) -> Plan:
    """asv sets up before every call. That hides what builds up over many calls and is slow, so
    here a function is called again and again, unless it shows that it needs its setup.
    """
    if not any(t.case.has_setup and t.case.is_timed for t in new_trials()):
        return _rehearsed(new_trials(), Plan(0, apart), margin)
    probed = Plan(0, apart)
    number, uses_up, changes = _probe(new_trials(), probed)
    if _hangs(probed):
        return probed
    if not number and not uses_up:
        repeated = _rehearsed(new_trials(), Plan(0, apart), margin)
        builds_up = any(pace.period for pace in reconciled(repeated.paces, margin).values())
        if _hangs(repeated) or not (repeated.failures or (changes and not builds_up)):
            return repeated
        fresh = _rehearsed(new_trials(), Plan(1, apart), margin, patience=0)
        needs_setup = len(fresh.failures) < len(repeated.failures) or (changes and not builds_up)
        return fresh if needs_setup else repeated
    # asv used to make `number` calls after one setup, and now sets up between them too.
    return _rehearsed(
        new_trials(), Plan(1 if uses_up or probed.failures else number, apart), margin
    )


def _confirm(new_trials: NewTrials, plan: Plan, margin: float) -> None:
    """What may be the machine's doing is looked for again, since every run would pay for it."""
    # Right after a setup, calls are cold and scatter so much that chance makes larger periods.
    slight = max(margin, SLIGHT) if plan.between_setups else margin
    paces = {name: pace for name, pace in plan.paces.items() if in_doubt(pace, slight)}
    if trials := [each for each in new_trials() if each.slot.variant in paces]:
        # The later half of the calls must be warm, to tell the cold ones by.
        calls = 2 * max(pace.warm_up for pace in paces.values())
        again = _rehearsed(trials, Plan(plan.between_setups, plan.apart), margin, calls=calls)
        plan.paces |= {n: confirmed(paces[n], pace, slight) for n, pace in again.paces.items()}


def _hangs(plan: Plan) -> bool:
    return any(each.status == "timeout" for each in plan.failures.values())


def _probe(everyone: list[Trial], plan: Plan) -> tuple[int, bool, bool]:
    """Returns its `number`, whether a call uses up its setup, and whether it changes that."""
    number, uses_up, changes = 0, False, False
    for trials in plan.groups(everyone):
        with set_up(trials, 0):
            number = int(max(number, *(each.settings.get("number", 0) for each in trials)))
            changed = [] if number == 1 else ask_all(trials, "changes_instance")
            for trial, has_changed in zip(trials, changed, strict=False):
                for _ in range(_TRIES):
                    trial.ask("first_and_second")
                    first, second = trial.receive(2 * trial.timeout) or (0.0, 0.0)
                    if first < _USED_UP * second + _GAP:
                        changes = changes or (has_changed and second > _TOO_SHORT)
                        break
                else:
                    uses_up = True
        plan.note(trials)
    return number, uses_up, changes


def _rehearsed(
    everyone: list[Trial], plan: Plan, margin: float, patience: float = 1, calls: int = 0
) -> Plan:
    for trials in plan.groups(everyone):
        with set_up(trials, plan.between_setups):
            rehearsals = {
                t: Rehearsal(margin, max(int(t.settings.get("min_run_count", 0)), calls), patience)
                for t in trials
                if t.case.is_timed
            }
            plan.paces |= _paces(rehearsals)
            ask_all([each for each in trials if not each.case.is_timed], "value")
            for trial, audit in zip(trials, ask_all(trials, "audit"), strict=True):
                plan.files[trial.slot.variant], strays = audit or ([], [])
                trial.worker.refuse(strays)
        plan.note(trials)
    return plan


def _paces(rehearsals: dict[Trial, Rehearsal]) -> dict[str, Pace]:
    """The variants rehearse side by side, since none is compared with another."""
    for trial in rehearsals:
        trial.ask("try_out")
    wanted, paces = dict.fromkeys(rehearsals, (1, 1)), {}
    while wanted:
        for trial, (calls, _) in wanted.items():
            rehearsals[trial].add(trial.batches(calls))
        wanted = {t: more for t in wanted if not t.failure and (more := rehearsals[t].next())}
        for trial, (calls, batches) in wanted.items():
            trial.ask("time", calls, batches, None)
    for trial, rehearsal in rehearsals.items():
        if not trial.failure:
            pace = rehearsal.pace
            warm_up = max(pace.warm_up, round(trial.settings["warmup_time"] / pace.seconds))
            least = max(pace.least, int(trial.settings["number"]))
            paces[trial.slot.variant] = replace(pace, warm_up=warm_up, least=least)
    return paces
