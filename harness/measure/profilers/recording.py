"""Profiles a baseline and a candidate in shuffled pairs of extra runs."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from harness.masking import Secrets
from harness.measure.builds.git import Repository
from harness.measure.extra_runs import SLOWDOWN, ExtraRuns, ToolError
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Launch
from harness.measure.profilers.base import Profiler, Stacks, Task
from harness.measure.profilers.calls import within_calls
from harness.measure.profilers.choice import TRACERS, profilers_for
from harness.measure.profilers.naming import Naming, is_in_source
from harness.measure.schedule import Slot, derive_seed
from harness.profiles.explanation import Measured, explanation_of
from harness.profiles.model import Function, Profile, Side
from harness.spec.profiler import ProfilerChoice
from harness.units import format_duration

DEFAULT_SECONDS = 12.0  # For one comparison. A program of 100 ms gets about 20 pairs.
_MOST_PAIRS = 60  # A function that these cannot single out has too small a part in the change.
_LOOK_EVERY = 4  # Pairs. A look at a large profile takes as long as a run.
_SHARP = 0.25  # Of the first function's change. With less noise than this, the answer is known.
_HANGS = 60.0  # Seconds, beyond the most that a profiler slows a run.
_UNREADABLE = (ValueError, LookupError, EOFError)  # As from another version of a tool's output.

_LOOP_SECONDS = 0.05  # Of calls, for a profiler that sees each of them.
_SAMPLED_LOOP_SECONDS = 1.0  # For one that samples, and may need a while to find the interpreter.
_WHOLE_PROCESS = (
    "This profile takes in the benchmark's imports and its setup, as part of its calls."
)

# For a slot and about so many seconds: a command that calls a function in a loop, and its calls.
Looping = Callable[[Slot, float], tuple[Launch, int]]


@dataclass(frozen=True)
class Request:
    benchmark: str
    entry: str  # Its name in the spec, where one may stand for many Python functions.
    variants: tuple[str, str]
    measured: Measured
    seconds: float  # Of one run, or of one call.
    counted: bool = False  # Its instructions are to be explained, and not its time.
    profiler: ProfilerChoice | None = None
    budget: float = DEFAULT_SECONDS
    patience: float = math.inf  # Seconds. A profiler that needs more is passed over.
    looping: Looping | None = None


class Recording:
    def __init__(self, runs: ExtraRuns, request: Request) -> None:
        self._runs, self._request, space = runs, request, runs.space
        self._secrets = Secrets.among([space.workload.source.data], space.environment)
        self._blank = Profile(request.benchmark, *request.variants)
        self._end = time.monotonic() + request.budget
        self._warm_ups = [self._slot(-1, name) for name in request.variants]
        if space.workload.design.toggles:  # Their sets are built on demand.
            builds = range(space.workload.design.builds)
            space.provide(tuple(self._slot(i, name) for i in builds for name in request.variants))
        folder = space.workload.folder
        self._tree = Path(Repository(folder).ask("rev-parse", "--show-toplevel") or folder)
        self._namings = [self._naming(runs.invocation(slot)) for slot in self._warm_ups]
        self._calls = 1

    def profile(self) -> Profile:
        """Tries each profiler that suits. What kept one from working becomes a note."""
        request, runs = self._request, self._runs
        launches = [self._command(s, runs.invocation(s).launch_for(s)) for s in self._warm_ups]
        served = bool(runs.servers(self._warm_ups[1]))
        seconds, chosen = request.seconds * self._calls, request.profiler
        task = Task(runs, seconds, waits=bool(request.measured.waiting))
        makers = profilers_for(chosen, launches, seconds, counted=request.counted, served=served)
        notes: list[str] = []
        for name, make in makers.items():
            try:
                profiler = make(task)
                needed = 2 * (profiler.fewest_pairs * profiler.slowdown + 2) * seconds
                if needed > request.patience:
                    wait = format_duration(needed)
                    raise ToolError(f"it would take about {wait}; to wait, use `harness explain`")
                if self._failure:
                    return replace(self._blank, notes=(self._secrets.scrub(self._failure),))
                profile = self._record(profiler)
            except (ToolError, OSError, *_UNREADABLE) as error:
                notes.append(self._secrets.scrub(f"{name} could not be used: {error}"))
                continue
            return replace(profile, notes=(*notes, *profile.notes))
        return replace(self._blank, notes=tuple(notes))

    @cached_property
    def _failure(self) -> str:
        """Of a warm-up without any tool, which shows that a failure later on is the tool's."""
        for slot in self._warm_ups:
            try:
                self._runs.run(slot, partial(self._command, slot))
            except ToolError as error:
                return f"There is no profile, since {slot.variant} no longer runs: {error}"
        return ""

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
        notes = [profiler.note(self._warm_ups[1])]
        notes += [_WHOLE_PROCESS] if self._request.looping and not profiler.sees_calls else []
        profile, in_both = self._profile(profiler, found), tuple(self._in_both(found))
        return replace(profile, notes=tuple(filter(None, notes)), in_both=in_both)

    def _in_both(self, sides: Sequence[Side]) -> Iterator[Function]:
        for slot, own, other in zip(self._warm_ups, sides, sides[::-1], strict=True):
            checkout, files = (
                self._runs.invocation(slot).built.root,
                {f.file for f in own.functions},
            )
            for each in sorted({*other.functions} - {*own.functions}):
                # Without revisions, the two share the files that both have run.
                if (checkout or each.file in files) and is_in_source(each, checkout or self._tree):
                    yield each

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
        found = profiler.read()
        if self._request.looping and profiler.sees_calls:
            found = within_calls(found)
        return {stack: cost / self._calls for stack, cost in found.items()}

    def _command(self, slot: Slot, launch: Launch) -> Launch:
        request = self._request
        if request.looping:
            is_sampled = request.profiler and request.profiler.command not in TRACERS
            seconds = _SAMPLED_LOOP_SECONDS if is_sampled else _LOOP_SECONDS
            loop, self._calls = request.looping(slot, seconds)
            launch = replace(launch, argv=loop.argv, env={**launch.env, **loop.env})
        return replace(launch, timeout=_HANGS + SLOWDOWN * request.seconds * self._calls)

    def _slot(self, index: int, variant: str) -> Slot:
        design, benchmark = self._runs.space.workload.design, self._request.benchmark
        seed, build = derive_seed(design.seed, "profile", benchmark, index), index % design.builds
        return Slot(self._request.entry, index, variant, 0, seed, 2, build, warmup=index < 0)

    def _naming(self, invocation: Invocation) -> Naming:
        roots = filter(None, (invocation.built.root, invocation.built.output, self._tree))
        return Naming(
            [each.resolve() for each in roots], Path(invocation.launch.cwd), self._secrets
        )
