"""Adds counts to a run that has been timed, by making it once more under a counter."""

import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from harness.errors import UsageError
from harness.masking import Secrets
from harness.measure.counting import hardware, valgrind
from harness.measure.extra_runs import ExtraRuns, ToolError
from harness.measure.launcher.client import Exit, Launch
from harness.measure.output.hidden_failures import failed_stage, recording_stages
from harness.measure.schedule import Slot, derive_seed
from harness.model import INSTRUCTIONS, Caveat, Run

# Each source has its own unit, under its own tool's name for it. All that refuses to mix units
# (a cluster, `compare` and `history`) then keeps the sources apart too.
UNITS = {"hardware": "insn", "valgrind": "Ir"}
_SOURCES = {"hardware": "the processor (insn)", "valgrind": "valgrind (Ir)"}
_NEGLIGIBLE = 0.05  # Of the margin. A miscount that is smaller cannot hide a change.


class InstructionCounter:
    def __init__(self, runs: ExtraRuns, secrets: Secrets) -> None:
        self._runs, self._secrets = runs, secrets
        self._design = runs.space.workload.design
        self.source, self._program = self._choose(self._design.counter)
        self._tools: dict[str, str] = {}  # Valgrind's, by benchmark.
        self._tried: dict[object, tuple[int, Exit]] = {}  # So that choosing it wastes no count.
        self._probed: set[tuple[str, str]] = set()
        message = (
            f"Instructions were counted by {_SOURCES[self.source]}. Counts miss waiting, system"
            " calls and the cost of caches."
        )
        runs.space.caveats.append(Caveat("counts", message))

    def added_to(self, run: Run, slot: Slot) -> Run:
        if not slot.counted or run.status != "ok":
            return run
        if self._runs.servers(slot):
            raise UsageError(
                f"{slot.variant} has a server, whose instructions cannot be counted; decide on cpu"
            )
        started = time.perf_counter()
        try:
            count = self._by_hardware if self.source == "hardware" else self._simulated
            counts = count(slot, run.exit_code)
        except ToolError as error:
            message = self._secrets.scrub(f"while its instructions were counted: {error}")
            return replace(run, status="failed", message=message, metrics={})
        return replace(
            run,
            metrics={**run.metrics, **counts},
            units={**run.units, INSTRUCTIONS: UNITS[self.source]},
            elapsed=round(run.elapsed + time.perf_counter() - started, 6),
        )

    def _choose(self, wanted: str) -> tuple[str, str]:
        perf = self._runs.program("perf")
        if wanted != "valgrind" and perf and self._has_counters(perf):
            return "hardware", perf
        if wanted == "hardware":
            raise UsageError(
                "the instructions are to come from hardware counters, and `perf stat -e"
                " instructions:u true` reads none here; start anew with `counter: valgrind`"
            )
        if not (program := self._runs.program("valgrind")):
            raise UsageError(f"to count instructions on this machine, {valgrind.INSTALL}")
        return "valgrind", program

    def _has_counters(self, perf: str) -> bool:
        folder = self._runs.space.scratch
        trial = hardware.under_perf(Launch(["true"], {}, ""), perf, folder)
        subprocess.run(trial.argv, capture_output=True, env=self._runs.space.environment)
        with suppress(ToolError):
            return bool(hardware.read(folder))
        return False

    def _by_hardware(self, slot: Slot, code: int | None) -> dict[str, float]:
        folder = self._runs.folder
        under = partial(hardware.under_perf, perf=self._program, folder=folder)
        done = self._runs.run(slot, under, seed=_seed(slot, "perf"))
        _check_end(done, code)
        return hardware.read(folder)

    def _simulated(self, slot: Slot, code: int | None) -> dict[str, float]:
        """Cachegrind is twice as quick, so callgrind counts only where cachegrind miscounts."""
        if slot.benchmark not in self._tools:
            variants = dict.fromkeys([*self._design.variants_of(slot.benchmark), slot.variant])
            is_needed = any(self._cachegrind_miscounts(replace(slot, variant=v)) for v in variants)
            self._tools[slot.benchmark] = "callgrind" if is_needed else "cachegrind"
        if (key := (slot.benchmark, slot.variant)) not in self._probed:
            self._probed.add(key)
            self._check_stages(slot)
        count, done = self._count(slot, self._tools[slot.benchmark])
        _check_end(done, code)
        return {INSTRUCTIONS: count}

    def _cachegrind_miscounts(self, slot: Slot) -> bool:
        """It counts a parent's work again in each fork, and forgets all that precedes an exec."""
        with suppress(ToolError):  # That variant's own run will report it.
            self._count(slot, "cachegrind")
            seeded = replace(slot, seed=_seed(slot, "cachegrind"))
            if not valgrind.is_plain(
                self._runs.folder, self._runs.invocation(slot).launch_for(seeded)
            ):
                quick, _ = self._count(slot, "cachegrind", valgrind.AS_CALLGRIND, seed=seeded.seed)
                exact, _ = self._count(slot, "callgrind", seed=seeded.seed)
                return abs(quick / exact - 1) > _NEGLIGIBLE * self._margin(slot.benchmark)
        return False

    def _margin(self, benchmark: str) -> float:
        design = self._design
        own = next(each.margin for each in design.metrics if each.name == INSTRUCTIONS)
        return own or design.benchmark_margins.get(benchmark) or design.decision.margin

    def _check_stages(self, slot: Slot) -> None:
        """A program that valgrind cannot run must not pass for one that does little work."""
        runs, launch = self._runs, self._runs.invocation(slot).launch_for(slot)
        record = runs.space.scratch / "counted-stages"
        if runs.space.workload.spec.ignore_failure or not recording_stages(launch, record):
            return
        runs.run(slot, lambda it: self._under(recording_stages(it, record) or it, "cachegrind"))
        if failure := failed_stage(replace(launch, stderr=runs.errors), record):
            raise ToolError(failure)

    def _count(self, slot: Slot, *tool: str, seed: int | None = None) -> tuple[int, Exit]:
        seed = _seed(slot, tool[0]) if seed is None else seed
        key, folder = (tool, seed, replace(slot, position=0)), self._runs.folder
        if key not in self._tried:
            keep = partial(valgrind.keep_dumps, folder)
            done = self._runs.run(slot, lambda launch: self._under(launch, *tool), keep, seed)
            self._tried[key] = valgrind.read(folder), done
        return self._tried[key]

    def _under(self, launch: Launch, tool: str, *options: str) -> Launch:
        return valgrind.under_valgrind(launch, self._program, tool, self._runs.folder, *options)


def _seed(slot: Slot, tool: str) -> int:
    """An input of its own, since the run before it may have left its answer in a cache."""
    return derive_seed(slot.seed, tool)


def _check_end(counted: Exit, timed: int | None) -> None:
    """Where failures are ignored, the counter's own would pass for a short run of the program."""
    if timed is not None and timed >= 0 and counted.exit_code != timed:
        raise ToolError(f"its exit code was {counted.exit_code}, but {timed} without the counter")
