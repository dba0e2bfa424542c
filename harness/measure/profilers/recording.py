"""Profiles a baseline and a candidate in shuffled pairs of extra runs."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from harness.masking import Secrets
from harness.measure.builds.git import Repository
from harness.measure.extra_runs import SLOWDOWN, ExtraRuns, ToolError
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Launch
from harness.measure.profilers.base import Profiler, Stacks, Task
from harness.measure.profilers.choice import profilers_for
from harness.measure.profilers.naming import Naming
from harness.measure.schedule import Slot, derive_seed
from harness.profiles.explanation import Measured, explanation_of
from harness.profiles.model import Profile, Side
from harness.spec.profiler import ProfilerChoice

DEFAULT_SECONDS = 12.0  # For one comparison. A program of 100 ms gets about 20 pairs.
_MOST_PAIRS = 60  # A function that these cannot single out has too small a part in the change.
_LOOK_EVERY = 4  # Pairs. A look at a large profile takes as long as a run.
_SHARP = 0.25  # Of the first function's change. With less noise than this, the answer is known.
_HANGS = (
    60.0  # Seconds, beyond the most that a profiler slows a run. It must not hold up a verdict.
)
_UNREADABLE = (ValueError, LookupError, EOFError)  # As from another version of a tool's output.

# What to profile for a job: a command, and how many times it does the work of one run. A job that
# is a function in a worker can answer with a command that calls the function in a loop.
Command = Callable[[Invocation, Launch], tuple[Launch, int]]


def as_it_was_timed(invocation: Invocation, launch: Launch) -> tuple[Launch, int]:
    return launch, 1


@dataclass(frozen=True)
class Request:
    benchmark: str
    variants: tuple[str, str]
    measured: Measured
    seconds: float  # Of one run.
    counted: bool = False  # Its instructions are to be explained, and not its time.
    profiler: ProfilerChoice | None = None
    budget: float = DEFAULT_SECONDS
    command: Command = as_it_was_timed


class Recording:
    def __init__(self, runs: ExtraRuns, request: Request) -> None:
        self._runs, self._request, space = runs, request, runs.space
        self._secrets = Secrets.among([space.workload.source.data], space.environment)
        self._blank = Profile(request.benchmark, *request.variants)
        self._end = time.monotonic() + request.budget
        self._warm_ups = [self._slot(-1, name) for name in request.variants]
        self._namings = [self._naming(runs.invocation(slot)) for slot in self._warm_ups]
        self._calls = 1

    def profile(self) -> Profile:
        """Tries each profiler that suits. What kept one from working becomes a note."""
        request, runs = self._request, self._runs
        notes: list[str] = []
        try:
            for slot in self._warm_ups:  # It also shows that a failure later on is the tool's.
                runs.run(slot, partial(self._command, slot))
        except ToolError as error:
            why = f"There is no profile, since {slot.variant} no longer runs: {error}"
            return replace(self._blank, notes=(self._secrets.scrub(why),))
        launches = [self._command(s, runs.invocation(s).launch_for(s)) for s in self._warm_ups]
        served = bool(runs.servers(self._warm_ups[1]))
        seconds, chosen = request.seconds * self._calls, request.profiler
        task = Task(runs, seconds, waits=bool(request.measured.waiting), is_by_name=bool(chosen))
        makers = profilers_for(chosen, launches, seconds, counted=request.counted, served=served)
        for name, make in makers.items():
            try:
                profile = self._record(make(task))
            except (ToolError, OSError, *_UNREADABLE) as error:
                notes.append(self._secrets.scrub(f"{name} could not be used: {error}"))
                continue
            return replace(profile, notes=(*notes, *profile.notes))
        return replace(self._blank, notes=tuple(notes))

    def _record(self, profiler: Profiler) -> Profile:
        callers = [[self._run(profiler, s)] for s in self._warm_ups if profiler.stacks_in_warm_up]
        sides: tuple[list[Stacks], list[Stacks]] = [], []
        seed, benchmark = self._runs.space.workload.design.seed, self._request.benchmark
        measured = self._request.measured
        only_waits = abs(measured.waiting) > (1 - _SHARP) * abs(measured.seconds) > 0
        for index in count():
            started, order = time.monotonic(), [0, 1]
            random.Random(derive_seed(seed, "profile order", benchmark, index)).shuffle(order)
            for side in order:
                slot = self._slot(index, self._request.variants[side])
                sides[side].append(self._run(profiler, slot))
            if not any(map(any, sides)) and index + 1 >= profiler.fewest_pairs:
                raise ToolError("it took no samples; give the command more work")
            if (beyond := index + 1 - profiler.fewest_pairs) >= 0:
                is_late = 2 * time.monotonic() - started > self._end or index + 1 >= _MOST_PAIRS
                if (
                    is_late
                    or only_waits
                    or (beyond % _LOOK_EVERY == 0 and self._is_sharp(profiler, sides))
                ):
                    break
        found = []
        for side, naming in enumerate(self._namings):
            every = [*sides[side], *(callers[side] if callers else ())]
            named = [naming.stacks(each) for each in profiler.with_sources(every)]
            found.append(Side.of(named[: index + 1], named[index + 1 :] or named))
        note = profiler.note(self._warm_ups[1])
        return replace(self._profile(profiler, found), notes=(note,) * bool(note))

    def _is_sharp(self, profiler: Profiler, sides: Sequence[Sequence[Stacks]]) -> bool:
        found = [
            Side.of([naming.stacks(each) for each in runs], [])
            for naming, runs in zip(self._namings, sides, strict=True)
        ]
        explained = explanation_of(self._profile(profiler, found), self._request.measured)
        largest = max(explained.functions, key=lambda each: explained.direction * each.change)
        return largest.changed and largest.noise < _SHARP * explained.direction * largest.change

    def _profile(self, profiler: Profiler, sides: Sequence[Side]) -> Profile:
        name = self._secrets.hide(profiler.name)
        return replace(self._blank, profiler=name, unit=profiler.unit, old=sides[0], new=sides[1])

    def _run(self, profiler: Profiler, slot: Slot) -> Stacks:
        self._runs.run(slot, lambda launch: profiler.around(self._command(slot, launch), slot))
        return {stack: cost / self._calls for stack, cost in profiler.read().items()}

    def _command(self, slot: Slot, launch: Launch) -> Launch:
        launch, self._calls = self._request.command(self._runs.invocation(slot), launch)
        return replace(launch, timeout=_HANGS + SLOWDOWN * self._request.seconds * self._calls)

    def _slot(self, index: int, variant: str) -> Slot:
        design, benchmark = self._runs.space.workload.design, self._request.benchmark
        seed, build = derive_seed(design.seed, "profile", benchmark, index), index % design.builds
        return Slot(benchmark, index, variant, 0, seed, 2, build, warmup=index < 0)

    def _naming(self, invocation: Invocation) -> Naming:
        folder = self._runs.space.workload.folder
        tree = Path(Repository(folder).ask("rev-parse", "--show-toplevel") or folder)
        roots = [each for each in (invocation.built.root, invocation.built.output, tree) if each]
        return Naming(
            [each.resolve() for each in roots], Path(invocation.launch.cwd), self._secrets
        )
