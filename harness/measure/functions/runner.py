"""Runs a workload that has Python functions, beside whatever commands it has."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from harness import settings
from harness.errors import UsageError
from harness.files import digest
from harness.measure.builds.cache import folder_name
from harness.measure.checks.seeds import ignores_seed
from harness.measure.functions import checks
from harness.measure.functions.catalogue import Catalogue
from harness.measure.functions.interpreter import Failure
from harness.measure.functions.pace import RUN_SECONDS
from harness.measure.functions.rehearsals import Plan, rehearse
from harness.measure.functions.runs import Outcomes, measure_runs
from harness.measure.functions.trials import Trial, ask_all, set_up
from harness.measure.functions.workers import TIMEOUT, Workers, start_all
from harness.measure.launcher.client import Launch
from harness.measure.recording import Survey
from harness.measure.runner import Runner
from harness.measure.schedule import Replication, Slot, derive_seed
from harness.model import Caveat, Design, Run
from harness.names import refers_to, some
from harness.spec.workload import Workload

# Where starting and setting up take long, a run takes this part of that, up to so many seconds.
_OF_OVERHEAD, _LONGEST_RUN = 0.1, 0.1
# Seconds for a call. Runs of shorter ones follow every whim of the machine, so only pairs say
# anything, and the baseline must not rest.
_STEADY = 0.04


class FunctionRunner(Runner):
    """A run is one process. Its value is the time of all its counted calls, over their number."""

    def __init__(
        self,
        workload: Workload,
        commits: Mapping[str, str],
        stack: ExitStack,
        announce: Callable[[str], None] = lambda activity: None,
    ) -> None:
        super().__init__(workload, commits, stack, announce)
        space, self._announce = self._space, announce
        checks.refuse_unbuilt(each for each in space.invocations.values() if each.job.python)
        if all(job.python for job in workload.jobs):
            space.files.close()
            # The interpreter is the one program that their commands name.
            space.caveats[:] = (each for each in space.caveats if each.code != "identical")
        announce("importing the benchmarks")
        self._workers = Workers(space, stack)
        suites = {id(each): each for own in self._workers.suites.values() for each in own}
        checks.refuse_code_among_benchmarks(space, suites.values())
        self._catalogue = Catalogue(workload, self._workers, self._secrets.hide)
        self._plans: dict[str, Plan] = {}
        self._overheads: dict[str, float] = {}
        self._starting = 0.0  # Each benchmark's part of the seconds that the latest start took.
        self._rested = False
        files: dict[str, set[Path]] = defaultdict(set)
        for (_, variant, _), worker in self._workers.by_job.items():
            files[variant].update(module.file for module in worker.modules.values())
        self.programs = {
            variant: folder_name(known, sorted(map(digest, files[variant])))
            for variant, known in self.programs.items()
        }

    def survey(self) -> Survey:
        """Rehearses every benchmark, which shows those that a variant skips or does not have."""
        survey, design, catalogue = super().survey(), self._workload.design, self._catalogue
        absent, skipped = [*survey.absent, *catalogue.lost()], []
        imported: dict[tuple[str, str], set[str]] = defaultdict(set)
        for number, (name, benchmark) in enumerate(catalogue.chosen.items(), 1):
            self._announce(
                f"trying out {number} of {len(catalogue.chosen)}: {name or 'the functions'}"
            )
            lacking = [variant for variant in design.variants if self._lacks(name, variant)]
            if len(lacking) == len(design.variants):
                skipped.append(name)
                baseline, *candidates = design.variants
                if self._runs_in_own_copy(name, baseline):  # So the skip is part of the change.
                    absent += [(name, v) for v in candidates if not self._runs_in_own_copy(name, v)]
                continue
            absent += [(name, variant) for variant in lacking]
            for variant, files in self._plan(name).files.items():
                imported[benchmark.entry, variant].update(files)
        checks.refuse_other_code(self._space, imported)
        if skipped:
            self._space.caveats.append(Caveat("skipped", f"Every variant skips {some(skipped)}."))
        return survey._replace(absent=tuple(absent), design=self._spelled_out(design, skipped))

    def submit(self, replication: Replication) -> Iterator[Run]:
        name = replication[0].benchmark
        if name not in self._catalogue.everything:
            if (name, replication[0].variant, 0) in self._space.invocations:
                return super().submit(replication)
            raise UsageError(f"the benchmark '{name}' is gone; start anew with `harness run`")
        return iter(self._replicate(replication))

    def entry_of(self, benchmark: str) -> str | None:
        """The entry of the spec that a function comes from. It is None for a command."""
        found = self._catalogue.everything.get(benchmark)
        return found.entry if found else None

    def looping(self, slot: Slot, seconds: float) -> tuple[Launch, int]:
        """A plain command that calls the function in a loop, and the number of its calls.

        Every variant makes as many, which take the slowest about `seconds`. The command is
        `python SCRIPT TASK`, and works until this runner is closed.
        """
        benchmark, variant, plan = slot.benchmark, slot.variant, self._plan(slot.benchmark)
        if variant not in plan.paces:
            why = plan.failures[variant].message if variant in plan.failures else "it is not timed"
            raise UsageError(f"{variant} cannot call {benchmark} in a loop: {why}")
        calls = max(round(seconds / max(pace.seconds for pace in plan.paces.values())), 1)
        calls = max(calls, *(pace.period for pace in plan.paces.values()))
        warm_up = max(pace.warm_up for pace in plan.paces.values())
        trial = self._trial(slot)
        loop = trial.case.key, str(trial.folder), plan.between_setups, warm_up, calls
        return trial.worker.launch_for(slot, folder_name(benchmark, calls), loop=loop), calls

    def _run(self, slot: Slot) -> Run:
        """The survey of commands tries the spec's entries, and one of functions is no command."""
        return slot.to_run() if self._invocation(slot).job.python else super()._run(slot)

    def _spelled_out(self, design: Design, skipped: Sequence[str]) -> Design:
        """The design with each `python` replaced by its benchmarks."""
        catalogue = self._catalogue
        own = {name: each.entry for name, each in catalogue.chosen.items() if name not in skipped}
        names = [
            name
            for entry in design.benchmarks
            for name in (
                [n for n in own if own[n] == entry] if entry in catalogue.entries else [entry]
            )
        ]
        if not names:
            why = next(iter(self._plan(skipped[0]).failures.values())).message.splitlines()[0]
            raise UsageError(f"every benchmark was skipped, so nothing can be measured: {why}")
        given = design.benchmark_margins
        margins = {name: given[entry] for name in names if (entry := own.get(name, name)) in given}
        if not self._workload.spec.only:
            known = names if any(names) else ["", *design.variants]
            settings.check_accepted(design.decision, [*known, *design.decide_on])
        return replace(design, benchmarks=tuple(names), benchmark_margins=margins)

    def _lacks(self, name: str, variant: str) -> bool:
        """As with commands, a failure is an absence only if the revision's own suite says so."""
        plan, design = self._plan(name), self._workload.design
        if variant not in self._catalogue.everything[name].cases:
            return True
        if not (failure := plan.failures.get(variant)) or failure.skipped:
            return bool(failure)
        worker = self._trial(self._slot(name, variant)).worker
        if not worker.invocation.built.root or worker.invocation.built.failure or worker.failure:
            return False
        if failure.status != "failed" or len(plan.failures) == len(design.variants):
            return False
        if variant == design.variants[0]:
            return self._catalogue.lacks(name, variant)
        named = any("*" not in p and refers_to(p, name) for p in design.decision.allow_missing)
        return named or (design.decision.may_lack(name) and self._catalogue.lacks(name, variant))

    def _runs_in_own_copy(self, name: str, variant: str) -> bool:
        own = self._catalogue.own_copy(self._catalogue.everything[name].entry, variant)
        if not own or not (case := own[1].get(name)) or case.failure:
            return False
        trial = Trial(self._slot(name, variant), own[0], case, case.timeout or TIMEOUT)
        with set_up([trial], 0):
            ask_all([trial], "try_out" if case.is_timed else "value")
        own[0].stop()
        return not trial.failure

    def _slot(self, name: str, variant: str) -> Slot:
        seed = derive_seed(self._workload.design.seed, "rehearsal")
        return Slot(name, -1, variant, 0, seed, 1, 0, warmup=True)

    def _trial(self, slot: Slot) -> Trial:
        benchmark = self._catalogue.everything[slot.benchmark]
        key = benchmark.entry, slot.variant, slot.build
        if not (case := benchmark.cases.get(slot.variant)):
            failure = Failure("failed", "it no longer has this benchmark")
            case = replace(next(iter(benchmark.cases.values())), failure=failure)
        invocation = self._space.invocations[key]
        timeout = invocation.job.timeout or case.timeout or TIMEOUT
        unbuilt = Failure("failed", invocation.built.failure) if invocation.built.failure else None
        return Trial(slot, self._workers.by_job[key], case, timeout, unbuilt or case.failure)

    def _plan(self, name: str) -> Plan:
        if name not in self._plans:
            benchmark, design = self._catalogue.everything[name], self._workload.design
            margin = design.benchmark_margins.get(benchmark.entry, design.decision.margin)

            def new_trials() -> list[Trial]:
                return [self._trial(self._slot(name, variant)) for variant in benchmark.cases]

            around = new_trials()
            self._steps("prepare", around)
            self._space.steps.resume_all()
            self._plans[name] = rehearse(new_trials, margin, apart=not design.paired)
            self._steps("conclude", around)
            self._rested = False
        return self._plans[name]

    def _replicate(self, replication: Replication) -> list[Run]:
        name = replication[0].benchmark
        plan, trials = self._plan(name), list(map(self._trial, replication))
        for trial in trials:
            trial.failure = trial.failure or plan.failures.get(trial.slot.variant)
        self._start_afresh(name, [each for each in trials if not each.failure])
        started = time.perf_counter()
        seconds = min(max(_OF_OVERHEAD * self._overheads.get(name, 0), RUN_SECONDS), _LONGEST_RUN)
        has_lead_ins = len({slot.variant for slot in replication}) < len(replication)
        outcomes: Outcomes = {}
        timed = 0.0
        for group in replace(plan, apart=plan.apart or has_lead_ins).groups(trials):
            self._steps("prepare", group)
            with set_up(group, plan.between_setups):
                timed -= time.perf_counter()
                outcomes |= measure_runs(group, plan.paces, seconds, self._space.steps.services)
                self._space.steps.resume_all()
                timed += time.perf_counter()
            self._steps("conclude", group)
        elapsed = time.perf_counter() - started + self._starting
        self._overheads[name] = elapsed - timed
        for trial in trials:
            if failure := trial.failure:
                message = self._secrets.scrub(
                    "it was skipped: " * failure.skipped + failure.message
                )
                outcomes[trial] = {"status": failure.status, "exit_code": None, "message": message}
            elif trial.slot.replication <= 0 and all(
                p.seconds > _STEADY for p in plan.paces.values()
            ):
                files = map(Path, plan.files[trial.slot.variant])
                outcomes[trial]["ignores_seed"] = ignores_seed(trial.worker.invocation, files)
        return [
            t.slot.to_run(elapsed=round(elapsed / len(trials), 6), **outcomes[t]) for t in trials
        ]

    def _start_afresh(self, name: str, trials: Sequence[Trial]) -> None:
        """No two runs of a benchmark share an interpreter, whose layout in memory may be lucky."""
        if not self._rested:  # The first ones have compiled the modules, and so are larger.
            for worker in self._workers.by_job.values():
                worker.stop()
            self._rested = True
        sharing = max((len(each.worker.interpreter.served) for each in trials), default=0)
        if any(name in each.worker.interpreter.served for each in trials):
            for worker in {each.worker for each in trials}:
                worker.retire()
        idle = {t.worker: t.slot for t in trials if not t.worker.interpreter.is_running}
        if idle:
            started = time.perf_counter()
            start_all(idle, ahead=True)
            self._starting = (time.perf_counter() - started) / (
                sharing or len(self._catalogue.chosen)
            )
        for each in trials:
            each.worker.interpreter.served.add(name)

    def _steps(self, kind: str, trials: Sequence[Trial]) -> None:
        for trial in trials:
            entry = self._catalogue.everything[trial.slot.benchmark].entry
            invocation = self._invocation(replace(trial.slot, benchmark=entry))
            if invocation.job.steps[kind] and not invocation.built.failure:
                launch = invocation.launch_for(trial.slot)
                if message := self._around(kind, invocation, trial.slot, launch):
                    trial.failure = trial.failure or Failure("failed", message)
