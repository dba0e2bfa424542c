"""Runs the commands of a workload on this machine."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.masking import Secrets
from harness.measure import together
from harness.measure.builds.git import for_checkouts
from harness.measure.checks.absent import absent_benchmarks
from harness.measure.checks.seeds import ignores_seed
from harness.measure.checks.toggled import ToggleChecks
from harness.measure.counting.counter import InstructionCounter
from harness.measure.extra_runs import ExtraRuns
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Launch, tail
from harness.measure.output import hidden_failures, parsed, printed, same_output
from harness.measure.recording import Survey
from harness.measure.schedule import Replication, Slot
from harness.measure.steps import Place
from harness.measure.timer import TimedRun, Timer
from harness.measure.workspace import Workspace
from harness.model import Caveat, Run
from harness.spec.template import fill
from harness.spec.workload import Workload
from harness.units import SECONDS, format_quantity

LEFTOVERS = "it left a process running, which was killed before the next run"
_SILENT = "it printed nothing, so the check of its output shows nothing"


class Runner:
    capacity = 1

    def __init__(
        self,
        workload: Workload,
        commits: Mapping[str, str],
        stack: ExitStack,
        announce: Callable[[str], None] = lambda activity: None,
        environment: Mapping[str, str] = os.environ,
    ) -> None:
        """Builds and sets up. Closing `stack` undoes it."""
        environment = for_checkouts(environment) if commits else environment
        for cpus in {job.cpus for job in workload.jobs if job.cpus}:
            _check_cpus(cpus)
        self._workload = workload
        self._secrets = Secrets.among([workload.source.data], environment)
        self._metrics = workload.printed_metrics
        self._space = Workspace(workload, commits, environment, stack, announce)
        self._space.build()
        self.programs = self._space.digests.by_variant(scripts_only=False)
        self.scripts = self._space.digests.by_variant(scripts_only=True)
        self.facts: dict[str, object] = {}
        self._space.set_up()
        self._timer = Timer(self._space, stack)
        self.extra_runs = ExtraRuns(self._space, stack)
        self._counter = None
        if workload.design.counter:
            self._counter = InstructionCounter(self.extra_runs, self._secrets)
            self.facts["counter"] = self._counter.source
        self._untried = set(self._space.invocations)
        self._suspicions: set[str] = set()
        self._written: dict[Path, set[str]] = defaultdict(set)  # By whom, in their first runs.
        self._seedless: set[tuple[str, str, int]] = set()
        self._together = workload.design.together
        self._toggled = ToggleChecks(workload) if workload.design.toggles else None
        self._space.caveats += self._toggled.caveats if self._toggled else []

    @property
    def caveats(self) -> list[Caveat]:
        return [replace(c, message=self._secrets.scrub(c.message)) for c in self._space.caveats]

    def survey(self) -> Survey:
        """Finds out, before any run counts, what the design has to allow for."""
        design = replace(self._workload.design, absent=absent_benchmarks(self._space, self._run))
        why = self._together and together.obstacle_in_spec(self._workload)
        for benchmark in design.benchmarks if self._together else ():
            if not why and len(variants := design.variants_of(benchmark)) > 1:
                self._space.steps.announce("checking that the variants can share a core")
                why = together.obstacle_in_runs(benchmark, variants, self._alone, self._checking)
        self._together = self._together and not why
        return Survey(design.absent, why or "")

    def _alone(self, replication: Replication) -> list[Run]:
        return list(map(self._run, replication))

    def _checking(self, replication: Replication) -> list[Run]:
        """Runs them together, unless they would write to one file."""
        shared = [path for path, writers in self._written.items() if len(writers) > 1]
        if not shared:
            return self._side_by_side(replication)
        message = f"both write {shared[0].name}"
        return [slot.to_run(status="failed", message=message) for slot in replication]

    def _side_by_side(self, replication: Replication) -> list[Run]:
        launches = [self._invocation(slot).launch_for(slot) for slot in replication]
        timings = self._timer.run_together(launches)
        return [
            self._finished(slot, timing, self._outcome(timing, launch, None))
            for slot, launch, timing in zip(replication, launches, timings, strict=True)
        ]

    def submit(self, replication: Replication) -> Iterator[Run]:
        self._untried |= self._space.provide(replication)
        self._timer.begin_replication()
        tried = not any((s.benchmark, s.variant, s.build) in self._untried for s in replication)
        made = self._side_by_side(replication) if self._together and tried else None
        check, baseline = self._workload.spec.check, self._workload.design.variants[0]
        reference = next((slot for slot in replication[::-1] if slot.variant == baseline), None)
        if not check or not reference or not reference.checked:
            yield from made or map(self._run, replication)
            return
        runs = made or self._alone(replication)
        reference_run = runs[replication.index(reference)]
        expected = self._invocation(reference).launch.stdout
        unasked = None if self._workload.design.output_must_match else self._toggled
        for slot, run in zip(replication, runs, strict=True):
            problem = ""
            if slot.variant != baseline and run.status == reference_run.status == "ok":
                actual = self._invocation(slot).launch.stdout
                problem = (
                    unasked.difference(
                        slot.benchmark, expected, actual, lambda: self._run(reference)
                    )
                    if unasked
                    else same_output.difference(check, expected, actual)
                )
            elif slot == reference and run.status == "ok" and not Path(expected).stat().st_size:
                run = replace(run, message=_SILENT)
            elif slot == reference and unasked and not run.message:
                run = replace(run, message=unasked.remark(slot.benchmark))
            yield (
                replace(run, status="failed", message=self._secrets.scrub(problem))
                if problem
                else run
            )

    def _invocation(self, slot: Slot) -> Invocation:
        return self._space.invocations[slot.benchmark, slot.variant, slot.build]

    def _run(self, slot: Slot) -> Run:
        invocation = self._invocation(slot)
        launch = invocation.launch_for(slot)
        launch = self._toggled.limited(launch, slot) if self._toggled else launch
        if failure := invocation.built.failure or self._around("prepare", invocation, slot, launch):
            return slot.to_run(
                status="failed", exit_code=None, message=self._secrets.scrub(failure)
            )
        files = self._result_files(invocation, slot, launch)
        before = {name: _stamp(path) for name, path in files.items()}
        first = (key := (slot.benchmark, slot.variant, slot.build)) in self._untried
        record = self._space.scratch / "stages"
        probe = hidden_failures.recording_stages(launch, record) if first else None
        timing = self._timer.run(invocation, probe or launch, first=first)
        outcome = self._outcome(timing, launch, record if probe else None)
        if "status" not in outcome and (self._metrics or invocation.job.parse):
            outcome |= self._figures(invocation, launch, files, before, outcome["metrics"])
        if (
            failure := self._around("conclude", invocation, slot, launch)
        ) and "status" not in outcome:
            outcome |= {"status": "failed", "message": failure}
        if timing.waited_for_a_server or (first and self._is_suspect(invocation, timing, outcome)):
            return self._run(slot)
        if first:
            self._untried.discard(key)
            if self._space.files.complete and ignores_seed(invocation, timing.accesses.opened):
                self._seedless.add(key)
            for path in timing.accesses.written:
                self._written[path].add(slot.variant)
            if not self._untried:
                self._space.files.close()
        run = self._finished(slot, timing, outcome)
        if self._toggled:
            self._toggled.note(run)
        return self._counter.added_to(run, slot) if self._counter else run

    def _finished(self, slot: Slot, timing: TimedRun, outcome: dict[str, Any]) -> Run:
        outcome["message"] = self._secrets.scrub(outcome["message"])
        if "status" not in outcome and "waited" not in self._metrics:
            outcome |= {"one_thread": timing.one_thread, "width": timing.width}
        outcome["built"] = self._space.built(slot)
        if slot.replication <= 0:
            outcome["ignores_seed"] = (slot.benchmark, slot.variant, slot.build) in self._seedless
        return slot.to_run(exit_code=timing.exit.exit_code, elapsed=timing.elapsed, **outcome)

    def _is_suspect(
        self, invocation: Invocation, timing: TimedRun, outcome: dict[str, Any]
    ) -> bool:
        """Did it run other code than its own? Editors open files too, so it gets a second try."""
        space, seen = self._space, timing.accesses
        seen.opened |= {
            path
            for name in (invocation.setup, invocation.server)
            for path in space.server_accesses.get(name, seen).opened
        }
        for name, service in space.steps.services.items():
            if service.shared and space.revisions and name in space.server_accesses:
                space.revisions.refuse_server(invocation, space.server_accesses[name])
        fault = space.overwrites.fault((invocation.built.identity, invocation.setup), seen)
        if not fault and space.revisions:
            compared = "status" not in outcome and self._only_revisions_differ(
                invocation.job.benchmark
            )
            fault = space.revisions.fault(invocation, seen, must_use_checkout=compared)
        if fault and fault in self._suspicions:
            raise UsageError(fault)
        self._suspicions.add(fault)
        return bool(fault)

    def _only_revisions_differ(self, benchmark: str) -> bool:
        jobs = [job for job in self._workload.jobs if job.benchmark == benchmark]
        return len(jobs) > 1 and len({repr((job.command, job.env, job.cwd)) for job in jobs}) == 1

    def _around(self, kind: str, invocation: Invocation, slot: Slot, launch: Launch) -> str:
        place = Place(
            slot.variant, invocation.setup, invocation.values_for(slot), launch.env, launch.cwd
        )
        return self._space.steps.run(kind, invocation.job.steps[kind], place)

    def _outcome(self, timing: TimedRun, launch: Launch, stages: Path | None) -> dict[str, Any]:
        done, ignored = timing.exit, self._workload.spec.ignore_failure
        if done.timed_out and not timing.death:  # A time limit is not a measurement.
            limit = format_quantity(launch.timeout or 0, SECONDS)
            return {
                "status": "timeout",
                "message": f"still running after {limit}{tail(launch.stderr)}",
            }
        failure = timing.death
        if not failure and (done.error or (done.exit_code and done.exit_code not in ignored)):
            failure = done.explain(launch.stderr)
        if not failure and 127 not in ignored:
            failure = hidden_failures.unstarted_program(launch)
        if not failure and stages and not ignored:
            failure = hidden_failures.failed_stage(launch, stages)
        if failure:
            return {"status": "failed", "message": failure}
        return {"metrics": timing.metrics, "message": LEFTOVERS * done.leftovers}

    def _result_files(
        self, invocation: Invocation, slot: Slot, launch: Launch
    ) -> dict[str | None, Path]:
        """By metric, and under None for `parse`: the files that figures are read from."""
        job = invocation.job
        names: dict[str | None, str] = {k: m.file for k, m in self._metrics.items() if m.file}
        if job.parse and (job.parse.file or job.mentions("result")):
            names[None] = job.parse.file or "{result}"
        if names:  # Some tools refuse to overwrite their last result.
            Path(invocation.values["result"]).unlink(missing_ok=True)
        values = {**job.params, **invocation.values_for(slot)}
        return {key: Path(launch.cwd, fill(name, values)) for key, name in names.items()}

    def _figures(
        self,
        invocation: Invocation,
        launch: Launch,
        files: dict[str | None, Path],
        before: dict[str | None, object],
        measured: dict[str, float],
    ) -> dict[str, Any]:
        found: dict[str, Any] = {"metrics": dict(measured), "units": {}}
        try:
            for key, path in files.items():
                if _stamp(path) in (None, before[key]):
                    raise UsageError(f"it did not write {path.name}")
            for name, source in self._metrics.items():
                streams = {"stdout": [launch.stdout], "stderr": [launch.stderr]}
                paths = streams.get(source.stream or "", [launch.stdout, launch.stderr])
                try:
                    figure = printed.read_metric(
                        source, [str(files[name])] if name in files else paths
                    )
                except UsageError as error:
                    raise UsageError(f"{name}: {error}") from error
                found["metrics"][name], found["units"][name] = figure
            if invocation.job.parse:
                label = "its result file" if None in files else "its output"
                statistic = self._workload.design.decision.statistic_or("")
                readings = parsed.read_results(
                    str(files.get(None, launch.stdout)), label, statistic
                )
                found["readings"] = tuple(
                    replace(each, benchmark=self._secrets.hide(each.benchmark)) for each in readings
                )
        except UsageError as error:
            return {
                "status": "failed",
                "message": f"{error}{tail(launch.stdout) or tail(launch.stderr)}",
            }
        return found


def _stamp(path: Path) -> object:
    """Changes when the file is written, so that a stale result is never read."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None


def _check_cpus(cpus: tuple[int, ...]) -> None:
    if not hasattr(os, "sched_getaffinity"):
        raise UsageError("cpus: pinning needs Linux")
    if not set(cpus) <= (allowed := os.sched_getaffinity(0)):
        raise UsageError(f"cpus: {list(cpus)} is not within this machine's {sorted(allowed)}")
