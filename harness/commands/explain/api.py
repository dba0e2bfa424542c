"""`harness.explain`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness import store
from harness.commands.explain import profiling
from harness.commands.resume.api import stored_workload
from harness.commands.shared.session import Session
from harness.commands.shared.sources import experiment_folder
from harness.errors import UsageError
from harness.measure.interrupts import interruptible
from harness.measure.profilers.recording import DEFAULT_SECONDS
from harness.measure.recording import Machines, Watcher
from harness.model import Experiment
from harness.names import listed, matching, refers_to, some
from harness.profiles import store as profile_store
from harness.profiles.explanation import Explanation, explanation_of, measured_in
from harness.profiles.model import Profile
from harness.report.document import Block, Document, Text
from harness.report.explanation.data import record
from harness.report.explanation.page import evidence, explained
from harness.report.explanation.words import sentence
from harness.report.result import Result
from harness.report.verdict.words import headline
from harness.spec.mistakes import validated
from harness.spec.profiler import ProfilerChoice, profiler_named
from harness.spec.source import read_spec
from harness.stopping.conclusion import conclude
from harness.stopping.states import ordinary_of, state_of
from harness.units import parse_duration
from harness.verdict.comparison import Comparison
from harness.verdict.outcome import Outcome


@dataclass(repr=False)
class Explained(Result):
    explanations: Sequence[Explanation]
    outcome: Outcome
    folder: Path
    left_out: int = 0  # Further comparisons, which were not profiled.

    @property
    def exit_code(self) -> int:
        """It does not repeat the verdict. It is 2 where no profiler could be used."""
        return 0 if any(each.profile.profiler for each in self.explanations) else 2

    def document(self, *, detailed: bool = False) -> Document:
        first, *others = self.explanations
        blocks: list[Block] = [headline(self.outcome)]
        opening = sentence(first)
        if len(self.outcome.deciding) > 1:
            opening = f"{first.profile.benchmark or first.profile.candidate}: {opening}"
        blocks += evidence(first, detailed=detailed)
        blocks += explained(others, detailed=detailed, named=True)
        if self.left_out:
            blocks.append(Text(f"{self.left_out} more have no profile; name them with --only."))
        blocks.append(Text(f"The profiles are stored in {self.folder}", "muted", local=True))
        return Document("explanation", Text(opening), blocks)

    def data(self) -> Any:
        return {
            "summary": self.document().headline.text,
            "verdict": self.outcome.verdict,
            "explanations": list(map(record, self.explanations)),
            "experiment": str(self.folder),
        }

    def records(self) -> Sequence[Mapping[str, Any]]:
        return [
            {"benchmark": each["benchmark"], "variant": each["candidate"], "changed": is_changed}
            | function
            | {"includes": "; ".join(function["includes"])}
            for each in map(record, self.explanations)
            for is_changed, key in ((True, "functions"), (False, "unchanged"))
            for function in each[key]
        ]


def explain(
    folder: str | PathLike[str],
    *,
    profiler: str | None = None,
    only: str | Sequence[str] | None = None,
    budget: str | float | None = None,
    again: bool = False,
    force: bool = False,
    watcher: Watcher | None = None,
) -> Explained:
    """Say which functions account for the changes in a stored experiment.

    Stored profiles are used, unless `again`, a `profiler` or a `budget` asks for new ones. `only`
    names benchmarks or candidates. `force` goes on although a program has changed.
    """
    if (found := experiment_folder(folder)) is None:
        raise store.no_experiment(Path(folder))
    return explain_stored(
        found,
        watcher or Watcher(),
        profiler=profiler_named(profiler) if profiler else None,
        only=listed(only),
        budget=None if budget is None else parse_duration(budget),
        again=again,
        force=force,
    )


def explain_stored(
    folder: Path,
    watcher: Watcher,
    *,
    profiler: ProfilerChoice | None = None,
    only: Sequence[str] = (),
    budget: float | None = None,
    again: bool = False,
    force: bool = False,
) -> Explained:
    experiment, runs = store.load(folder)
    if not (compared := ordinary_of(state_of(experiment.design, runs))):
        raise UsageError(f"{folder}: there is nothing to explain, since the search chose no flags")
    outcome = conclude(compared)
    every = _comparisons(outcome, only, folder)
    wanted = every if only else every[: profiling.MOST]
    stored: dict[tuple[str, str, str], Profile] = {}
    with suppress(UsageError) if again else nullcontext():  # New profiles replace a damaged file.
        stored = {each.key: each for each in profile_store.load(folder) if each.profiler}
    profiles, anew = dict(stored), again or profiler or budget
    if lacking := [each for each in wanted if anew or profiling.key_of(each) not in stored]:
        with store.Store(folder), interruptible(), ExitStack() as stack:
            machines = _rebuilt(experiment, folder, stack, watcher, force=force)
            profiler = profiler or _profiler_in_file(experiment, folder)
            taking = profiling.Profiling(
                machines, compared, outcome, profiler, budget or DEFAULT_SECONDS
            )
            for found in map(taking.profile, lacking):
                profiles[found.key] = found
                if found.profiler:  # A failure replaces no profile.
                    stored[found.key] = found
                    profile_store.save(folder, list(stored.values()))
    explanations = [
        explanation_of(profiles[profiling.key_of(c)], measured_in(outcome, c.group, c.candidate))
        for c in wanted
    ]
    return Explained(explanations, outcome, folder, len(every) - len(wanted))


def _comparisons(outcome: Outcome, only: Sequence[str], folder: Path) -> list[Comparison]:
    """Those that are named; or else those that have changed, if any has."""
    if not (every := profiling.measured(outcome)):
        raise UsageError(f"{folder}: there is nothing to explain, since nothing was compared")
    if not only:
        found = profiling.changed(outcome) or every
        return profiling.one_each(sorted(found, key=lambda c: not profiling.may_show(c, outcome)))
    names = [name for each in every for name in (each.benchmark, each.candidate) if name]
    # As on `run`, a part of a Python function's long name will do.
    parts = {p: [n for n in names if refers_to(p, n)] for p in only if p not in names}
    whole = [name for each in only for name in parts.get(each) or [each]]
    chosen = matching(whole, list(dict.fromkeys(names)), "benchmark or candidate")
    return profiling.one_each([each for each in every if {each.benchmark, each.candidate} & chosen])


def _rebuilt(
    experiment: Experiment, folder: Path, stack: ExitStack, watcher: Watcher, *, force: bool
) -> Machines:
    uncounted = replace(experiment, design=replace(experiment.design, counter=""))
    runner = Session(watcher).machines(stored_workload(experiment, folder), uncounted, stack)
    changed = [
        name for name, now in runner.programs.items() if experiment.programs.get(name) != now
    ]
    if changed and not force:
        raise UsageError(
            f"the program or input of {some(changed)} has changed since these runs, so a profile"
            " would not explain them. Use `harness run --explain`, or add --force"
        )
    return runner


def _profiler_in_file(experiment: Experiment, folder: Path) -> ProfilerChoice | None:
    """People often add one to the spec only once there is something to explain."""
    file = folder.resolve() / (experiment.spec_file or "")
    return validated(read_spec(file)).profiler if file.is_file() else None
