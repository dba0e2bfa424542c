"""A search of toggles: check the flags, screen them, follow up a few, and confirm the best set.

Each run names its stage and its set. What has been measured is read from that, and only the next
step is planned. So stored runs give the same report under another version of the design library.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby

from harness.direction import require_direction
from harness.model import Design, Run
from harness.spec.toggles import CONTROL, flags_in, name_of
from harness.stats.factorial import designs
from harness.stopping.flags import faults
from harness.stopping.flags.confirming import Confirming
from harness.stopping.flags.faults import Flags, Probe
from harness.stopping.flags.stage import Stage
from harness.verdict.flags import toggles
from harness.verdict.flags.advice import LeftOut
from harness.verdict.flags.cells import Cell, block_of, leading_subjects
from harness.verdict.flags.effects import Measurements, Model

CHECK, PROBE, SCREEN, FOLLOW_UP, CONFIRM = "check", "probe", "screen", "follow-up", "confirm"
_SECONDS = 60.0  # For each benchmark in each stage, as for an ordinary experiment.
_SHARE = 0.375  # Of a budget, for each of the two stages. A quarter is left for confirming.


@dataclass(frozen=True)
class Step:
    """Replications of these sets: one uncounted, or else as many as bring the stage to `rounds`."""

    stage: str
    benchmarks: tuple[str, ...]
    variants: tuple[str, ...]
    rounds: int = 0
    seed: int | None = None


class ToggleSearch:
    def __init__(self, design: Design, runs: Iterable[Run] = ()) -> None:
        self.design, self.baseline = design, design.variants[0]
        self.first_runs: dict[str, Run] = {}  # By variant.
        self.stages: dict[str, Stage] = {}
        self.confirmation: Confirming | None = None
        self.failure: Run | None = None  # One that no flag is to blame for, which ends the search.
        self.left_out: list[LeftOut] = []
        self.unexplained: list[Run] = []
        self.unchecked: set[str] = set()  # Benchmarks whose outputs cannot be compared.
        # By benchmark and whether they are warm-ups, the replications before the confirmation.
        self.counts: Counter[tuple[str, bool]] = Counter()
        self._probes: dict[Probe, Run] = {}
        self._failures: dict[str, Run] = {}  # By variant: those that are yet to be tracked down.
        self._probe: Probe | None = None
        self._restarts = 0
        self._plans: dict[str, tuple[str, ...]] = {}
        for _, replication in groupby(runs, key=lambda run: (run.benchmark, run.replication)):
            self.add(list(replication))

    def add(self, runs: Sequence[Run]) -> None:
        """Takes in the runs of one whole replication."""
        first = runs[0]
        if first.stage == CONFIRM:
            chosen = next((run.variant for run in runs if run.variant != self.baseline), "")
            self.confirming(chosen).add([self.renumbered(run) for run in runs])
            return
        self.counts[first.benchmark, first.warmup] += 1
        for run in runs:
            if run.variant not in self.first_runs or not self.first_runs[run.variant].built:
                self.first_runs[run.variant] = run
            if run.status != "ok" and run.variant == self.baseline:
                self.failure = run
            elif first.stage == PROBE and run.variant != self.baseline:
                self._probes[Probe(self.flags_of(run.variant), run.benchmark, run.seed)] = run
            elif run.status != "ok":
                self._failures.setdefault(run.variant, run)
        if first.stage != PROBE:
            if first.stage not in self.stages:
                self.stages[first.stage] = Stage(self.design, first.stage, runs)
            self.stages[first.stage].add(runs)
        self._track_down()

    def confirming(self, variant: str) -> Confirming:
        """The chosen set against the baseline, as an ordinary experiment on fresh runs."""
        if not self.confirmation:
            budget = self.design.budget and self.design.budget * (1 - 2 * _SHARE)
            variants = self.baseline, variant
            self.confirmation = Confirming(
                replace(self.design, variants=variants, budget=budget, toggles=())
            )
        return self.confirmation

    def shift(self, benchmark: str, replication: int) -> int:
        """What a confirmation's replication is stored as, less its own number."""
        return -self.counts[benchmark, True] if replication < 0 else self.counts[benchmark, False]

    def renumbered(self, run: Run) -> Run:
        """A stored run of the confirmation, as the confirmation itself counts it."""
        shift = self.shift(run.benchmark, run.replication)
        return replace(run, replication=run.replication - shift)

    @property
    def designs(self) -> list[Stage]:
        """The screen and the follow-up, as far as they have begun."""
        return [each for each in map(self._latest, (SCREEN, FOLLOW_UP)) if each]

    def flags_of(self, variant: str) -> Flags:
        return flags_in(variant, self.design.toggles)

    def step(self) -> Step | None:
        """None once the search has nothing more to measure before it confirms."""
        if self.failure or self.confirmation:
            return None
        if probe := self._probe:
            name = self._name(probe.flags) if probe.flags else CONTROL
            return Step(PROBE, (probe.benchmark,), (self.baseline, name), seed=probe.seed)
        for kind in (CHECK, SCREEN, FOLLOW_UP):
            if not self._is_over(kind) and (step := self._step_of(kind)):
                return step
        return None

    def choice(self) -> str:
        """The set to confirm, once there is no further step."""
        if self.confirmation:
            return self.confirmation.design.variants[1]
        return self._name(self.best(None if self.failure else self.model())[0])

    def best(self, model: Model | None) -> tuple[set[str], list[LeftOut]]:
        """The best set, and the flags that it goes without for what they do only now and then."""
        decision, usable = self.design.decision, self._usable
        failures = {self.flags_of(run.variant): run for run in self.unexplained}
        barred: dict[str, LeftOut] = {}
        while True:
            allowed = [flag for flag in usable if flag not in barred]
            on = toggles.best_set(model, decision.margin, allowed) if model else set()
            found = [each for each in faults.erratic(on, failures) if each.flag in allowed]
            if model and not found:
                stalling = toggles.stalling(model, on, 1 - decision.confidence)
                found = [LeftOut(flag, (), "stall", "") for flag in stalling]
            if not found:
                return on, list(barred.values())
            barred |= {each.flag: each for each in found}

    def model(self) -> Model | None:
        if not (data := self.measurements()):
            return None
        last = self._latest(FOLLOW_UP)
        followed = {
            flag for name in (last.variants if last else ()) for flag in self.flags_of(name)
        }
        return Model(data, 1 - self.design.decision.confidence, followed)

    def measurements(self) -> Measurements | None:
        stages = [each for each in self.designs if each.done]
        found = [leading_subjects(each.tracks, each.measured) for each in stages]
        subjects = [s for s in next(iter(found), ()) if all(s in each for each in found)]
        for subject in subjects:
            require_direction(subject.metric)
        blocks = [b for each in stages if (b := block_of(each.tracks, subjects, each.measured))]
        places: dict[str, tuple[int, str]] = {}
        for index, block in enumerate(blocks):
            for name in block.variants:
                places.setdefault(self._program(name), (index, name))
        sets = [(on, program) for on, program in self._sets() if program in places]
        inert = self.inert()
        flags = [f for f in self.design.toggles if f not in inert and any(f in s for s, _ in sets)]
        distinct = {(tuple(f in on for f in flags), program): None for on, program in sets}
        cells = [
            Cell(
                {f: toggles.ON if on else toggles.OFF for f, on in zip(flags, row, strict=True)},
                *places[program],
                program,
            )
            for row, program in distinct
        ]
        if not (cells and flags):
            return None
        is_built = bool(self.first_runs[self.baseline].built)
        return Measurements(subjects, blocks, cells, dict.fromkeys(flags, toggles.OFF), is_built)

    def inert(self) -> list[str]:
        tried = {flag for on, _ in self._sets() for flag in on}
        return toggles.inert_flags(self._sets(), [f for f in self.design.toggles if f in tried])

    def twins(self) -> int:
        return len(sets := self._sets()) - len({program for _, program in sets})

    @property
    def _usable(self) -> list[str]:
        out = {each.flag for each in self.left_out}
        return [flag for flag in self.design.toggles if flag not in out]

    def _sets(self) -> list[tuple[Flags, str]]:
        """The sets of the two designs that work, each with its program."""
        names = {name: None for s in self.designs for name in s.variants if name not in s.failed}
        return [(self.flags_of(name), self._program(name)) for name in names]

    def _program(self, variant: str) -> str:
        built = self.first_runs[variant].built
        return (built and built.program) or variant

    def _name(self, flags: Iterable[str]) -> str:
        return name_of(set(flags), self.design.toggles, self.baseline)

    def _latest(self, kind: str) -> Stage | None:
        return next((s for s in reversed(self.stages.values()) if s.name.startswith(kind)), None)

    def _is_over(self, kind: str) -> bool:
        later = {CHECK: (SCREEN, FOLLOW_UP), SCREEN: (FOLLOW_UP,), FOLLOW_UP: ()}[kind]
        return any(map(self._latest, later))

    def _step_of(self, kind: str) -> Step | None:
        """A stage starts anew, under another name, each time that a flag is left out."""
        name = f"{kind} {self._restarts + 1}" if self._restarts else kind
        if not (stage := self.stages.get(name)):
            if name not in self._plans:
                self._plans[name] = self._plan(kind)
            sets = self._plans[name]
            return Step(name, self.design.benchmarks[:1], sets) if len(sets) > 1 else None
        working = [each for each in stage.variants if each not in stage.failed]
        if unchecked := [each for each in self.design.benchmarks if each not in stage.checked]:
            return Step(name, (unchecked[0],), tuple(working))
        earlier = self._latest(SCREEN) if kind == FOLLOW_UP else None
        known = {self._program(each) for each in (earlier.measured if earlier else ())}
        new = {self._program(self.baseline): self.baseline}
        for each in stage.measured or sorted(working, key=len):
            if self._program(each) not in known:
                new.setdefault(self._program(each), each)
        if kind == CHECK or len(new) < 2:
            return None
        rounds = stage.rounds_wanted(self._seconds())
        if rounds <= stage.done:
            return None
        return Step(name, self.design.benchmarks, tuple(sorted(new.values())), rounds)

    def _seconds(self) -> float:
        design = self.design
        seconds = design.budget * _SHARE if design.budget else _SECONDS * len(design.benchmarks)
        return (seconds + design.extra_budget) * (1 if self._latest(SCREEN) else 2)

    def _plan(self, kind: str) -> tuple[str, ...]:
        usable, few = self._usable, designs.MOST_FOLLOWED
        sets: Iterable[Iterable[str]] = ()
        if kind == CHECK:
            sets = [usable]
        elif kind == SCREEN and len(usable) > few:
            # The columns of flags that are left out stay, so that half of the builds can too.
            rows = designs.screening(len(self.design.toggles), self.design.seed)
            sets = (set(compress(self.design.toggles, row)) & set(usable) for row in rows)
        elif kind == FOLLOW_UP:
            if self._latest(SCREEN):
                model = self.model()
                ranked = toggles.suspects(model, few + len(self.left_out)) if model else []
                usable = [flag for flag in ranked if flag in usable][:few]
            sets = (
                (compress(usable, row) for row in designs.factorial(len(usable))) if usable else ()
            )
        return tuple(sorted({self.baseline, *map(self._name, sets)}))

    def _track_down(self) -> None:
        self._probe = None
        for variant, run in list(self._failures.items()):
            flags, is_output = self.flags_of(variant), faults.reason_of(run) == "output"
            explained = any({e.flag, *e.together_with} <= set(flags) for e in self.left_out)
            if not explained and not (is_output and run.benchmark in self.unchecked):
                try:
                    self._blame(faults.at_fault(flags, run, self._probes), run)
                except faults.UntriedError as untried:
                    self._probe = untried.probe
                    return
            del self._failures[variant]

    def _blame(self, flags: Flags | None, run: Run) -> None:
        if flags is None:
            self.unexplained.append(run)
            return
        self._restarts += 1
        if flags:
            self.left_out.append(faults.left_out(flags, run, self._probes))
        elif self.design.output_must_match:
            self.failure = self._probes[Probe((), run.benchmark, run.seed)]
        else:
            self.unchecked.add(run.benchmark)
