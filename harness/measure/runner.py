"""Runs the commands of a workload on this machine."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.measure import parsed, printed, same_output
from harness.measure.commands import Recipe
from harness.measure.launch import Exit, Launch, Launcher, tail
from harness.measure.novelty import absent_benchmarks
from harness.measure.schedule import Replication, Slot
from harness.measure.workspace import Workspace
from harness.model import Caveat, Run
from harness.spec.template import fill
from harness.spec.workload import Workload
from harness.units import SECONDS, format_quantity

LEFTOVERS = "it left a process running, which was killed before the next run"
_SILENT = "it printed nothing, so the check of its output shows nothing"
_CANNOT_START = (126, 127)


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
        for cpus in {job.cpus for job in workload.jobs if job.cpus}:
            _check_cpus(cpus)
        self._workload = workload
        self._metrics = workload.printed_metrics
        self._space = Workspace(workload, commits, environment, stack, announce)
        self._space.build()
        self.programs = self._space.inspector.by_variant(scripts_only=False)
        self.scripts = self._space.inspector.by_variant(scripts_only=True)
        self.facts: dict[str, object] = {}
        self._space.set_up()
        self._launcher = Launcher(environment, self._space.scratch, timed=True)
        stack.callback(self._launcher.close)

    @property
    def caveats(self) -> list[Caveat]:
        return self._space.caveats

    def absent(self) -> tuple[tuple[str, str], ...]:
        return absent_benchmarks(self._space, self._run)

    def submit(self, replication: Replication) -> Iterator[Run]:
        check, baseline = self._workload.spec.check, self._workload.design.variants[0]
        reference = next((slot for slot in replication[::-1] if slot.variant == baseline), None)
        if not check or not reference:
            yield from map(self._run, replication)
            return
        runs = [self._run(slot) for slot in replication]
        reference_run = runs[replication.index(reference)]
        expected = self._recipe(reference).launch.stdout
        for slot, run in zip(replication, runs, strict=True):
            problem = ""
            if slot.variant != baseline and run.status == reference_run.status == "ok":
                problem = same_output.difference(check, expected, self._recipe(slot).launch.stdout)
            elif slot == reference and run.status == "ok" and not Path(expected).stat().st_size:
                run = replace(run, message=_SILENT)
            yield replace(run, status="failed", message=problem) if problem else run

    def _recipe(self, slot: Slot) -> Recipe:
        return self._space.recipes[slot.benchmark, slot.variant, slot.build]

    def _run(self, slot: Slot) -> Run:
        recipe = self._recipe(slot)
        launch = recipe.launch_for(slot)
        if failure := recipe.site.failure or self._around("prepare", recipe, slot, launch):
            return slot.to_run(status="failed", exit_code=None, message=failure)
        files = self._result_files(recipe, slot, launch)
        before = {name: _stamp(path) for name, path in files.items()}
        started = time.perf_counter()
        done = self._launcher.run(launch)
        elapsed = time.perf_counter() - started
        outcome = self._outcome(done, launch)
        if "status" not in outcome and (self._metrics or recipe.job.parse):
            outcome |= self._figures(recipe, launch, files, before, outcome["metrics"])
        if (failure := self._around("conclude", recipe, slot, launch)) and "status" not in outcome:
            outcome |= {"status": "failed", "message": failure}
        return slot.to_run(exit_code=done.exit_code, elapsed=round(elapsed, 6), **outcome)

    def _around(self, kind: str, recipe: Recipe, slot: Slot, launch: Launch) -> str:
        steps = recipe.job.steps[kind]
        return self._space.steps.run(kind, steps, recipe.values_for(slot), launch.env, launch.cwd)

    def _outcome(self, done: Exit, launch: Launch) -> dict[str, Any]:
        if done.timed_out:  # A time limit is not a measurement.
            limit = format_quantity(launch.timeout or 0, SECONDS)
            return {
                "status": "timeout",
                "message": f"still running after {limit}{tail(launch.stderr)}",
            }
        ignored = self._workload.spec.ignore_failure and done.exit_code not in _CANNOT_START
        if done.error or (done.exit_code and not ignored):
            return {"status": "failed", "message": done.explain(launch.stderr)}
        metrics = {
            "wall": done.wall,
            "cpu": round(done.user + done.system, 6),
            "user": round(done.user, 6),
            "system": round(done.system, 6),
            "memory": done.memory,
        }
        return {"metrics": metrics, "message": LEFTOVERS * done.leftovers}

    def _result_files(self, recipe: Recipe, slot: Slot, launch: Launch) -> dict[str | None, Path]:
        """By metric, and under None for `parse`: the files that figures are read from."""
        job = recipe.job
        names: dict[str | None, str] = {k: m.file for k, m in self._metrics.items() if m.file}
        if job.parse and (job.parse.file or job.mentions("result")):
            names[None] = job.parse.file or "{result}"
        if names:  # Some tools refuse to overwrite their last result.
            Path(recipe.values["result"]).unlink(missing_ok=True)
        values = {**job.params, **recipe.values_for(slot)}
        return {key: Path(launch.cwd, fill(name, values)) for key, name in names.items()}

    def _figures(
        self,
        recipe: Recipe,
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
            if recipe.job.parse:
                label = "its result file" if None in files else "its output"
                found["readings"] = parsed.read_results(str(files.get(None, launch.stdout)), label)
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
