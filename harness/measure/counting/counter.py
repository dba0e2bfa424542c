"""Adds counts to a run that has been timed, by making it once more under a counter."""

import subprocess
import time
from contextlib import suppress
from dataclasses import replace

from harness.errors import UsageError
from harness.masking import Secrets
from harness.measure.counting import hardware, valgrind
from harness.measure.extra_runs import ExtraRuns, ToolError
from harness.measure.launcher.client import Launch
from harness.measure.schedule import Slot
from harness.model import INSTRUCTIONS, Caveat, Run

# Each source has its own unit, under its own tool's name for it. All that refuses to mix units
# (a cluster, `compare` and `history`) then keeps the sources apart too.
UNITS = {"hardware": "insn", "valgrind": "Ir"}
_SOURCES = {"hardware": "the processor (insn)", "valgrind": "valgrind (Ir)"}
_TOOLS_DIFFER = 0.01  # On one plain process, cachegrind and callgrind are up to 0.3% apart.


class InstructionCounter:
    def __init__(self, runs: ExtraRuns, secrets: Secrets) -> None:
        self._runs, self._secrets = runs, secrets
        self._design = runs.space.workload.design
        self.source, self._program = self._choose(self._design.counter)
        self._tools: dict[str, str] = {}  # Valgrind's, by benchmark.
        self._tried: dict[tuple[str, Slot], int] = {}  # Counts made while choosing the tool.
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
            counts = self._by_hardware(slot) if self.source == "hardware" else self._simulated(slot)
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

    def _by_hardware(self, slot: Slot) -> dict[str, float]:
        folder = self._runs.folder
        self._runs.run(slot, lambda launch: hardware.under_perf(launch, self._program, folder))
        return hardware.read(folder)

    def _simulated(self, slot: Slot) -> dict[str, float]:
        """Cachegrind is twice as quick, so callgrind counts only where cachegrind miscounts."""
        if slot.benchmark not in self._tools:
            slots = (replace(slot, variant=v) for v in self._design.variants_of(slot.benchmark))
            is_needed = any(map(self._cachegrind_miscounts, slots))
            self._tools[slot.benchmark] = "callgrind" if is_needed else "cachegrind"
        return {INSTRUCTIONS: self._count(self._tools[slot.benchmark], slot)}

    def _cachegrind_miscounts(self, slot: Slot) -> bool:
        """It counts a parent's work again in each fork, and forgets all that precedes an exec."""
        with suppress(ToolError):  # That variant's own run will report it.
            quick = self._count("cachegrind", slot)
            if not valgrind.is_plain(
                self._runs.folder, self._runs.invocation(slot).launch_for(slot)
            ):
                return abs(quick / self._count("callgrind", slot) - 1) > _TOOLS_DIFFER
        return False

    def _count(self, tool: str, slot: Slot) -> int:
        key, folder = (tool, replace(slot, position=0)), self._runs.folder
        if key not in self._tried:
            self._runs.run(
                slot, lambda it: valgrind.under_valgrind(it, self._program, tool, folder)
            )
            self._tried[key] = valgrind.read(folder)
        return self._tried[key]
