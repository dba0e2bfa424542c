"""Linux's perf. It samples by a timer, and so needs no hardware counters."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Sequence

from harness.measure.extra_runs import ToolError, prefixed
from harness.measure.launcher.client import Launch
from harness.measure.profilers import debug_info
from harness.measure.profilers.base import Frame, Profiler, Stacks, Task
from harness.measure.schedule import Slot

_HIGHEST_RATE = 9973  # It slows a program by a few percent, and is out of step with its timers.
# Without these, each run waits a second for perf's side thread, and copies binaries to ~/.debug.
_LEAN = ("--quiet", "--no-bpf-event", "--no-buildid", "--no-buildid-cache")
_NO_KERNEL_NAMES = "--kallsyms=/dev/null"  # No stack has any, and they take 0.1 s to read.
_FRAME = re.compile(r"^\s+([0-9a-f]+) (.*?) \((/.*|\[.*\])\)$", re.MULTILINE)
_REFUSED = re.compile(r"paranoid|permi(?:ssion|tted)", re.IGNORECASE)


class Perf(Profiler):
    """Time in the kernel counts for the function that called it."""

    name = "perf"
    stacks_in_warm_up = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._perf = self._program("install linux-perf (on Ubuntu, linux-tools-generic)")
        trial = task.runs.space.scratch / "trial.data"
        try:
            self._ask("record", *_LEAN[1:], "-e", "cpu-clock", "-o", str(trial), "true")
        except ToolError as error:
            if not _REFUSED.search(str(error)):
                raise
            raise ToolError(
                "the kernel does not allow it; run `sudo sysctl kernel.perf_event_paranoid=2`,"
                " or give a container CAP_PERFMON"
            ) from error

    def around(self, launch: Launch, slot: Slot) -> Launch:
        # Optimised code has no frame pointers, so whole stacks take the slow unwinding by DWARF.
        stacks = "dwarf,16384" if slot.warmup else "fp"
        options = ["-e", "cpu-clock", "-F", str(self._rate(_HIGHEST_RATE)), "--call-graph", stacks]
        self._depth = [] if slot.warmup else ["--max-stack", "1"]
        record = self._perf, "record", *_LEAN, *options, "--user-callchains"
        launch = prefixed(launch, *record, "-o", self._folder / "command.data", "--")
        if servers := ",".join(map(str, self._task.runs.servers(slot))):
            # One perf follows either a command or running processes, so another goes around it.
            output = self._folder / "servers.data"
            return prefixed(launch, *record, "--pid", servers, "-o", output, "--")
        return launch

    def read(self) -> Stacks:
        fields = "-F", "period,ip,sym,dso", "--no-inline", _NO_KERNEL_NAMES, *self._depth
        stacks: Stacks = defaultdict(float)
        texts = (self._ask("script", "-i", str(f), *fields) for f in self._folder.glob("*.data"))
        for sample in (each for text in texts for each in text.split("\n\n") if each.strip()):
            frames = [
                Frame("" if name == "[unknown]" else name, "", binary, int(offset, 16))
                for offset, name, binary in _FRAME.findall(sample)[::-1]
                if binary != "[unknown]"
            ]
            stacks[tuple(frames) or (Frame("[kernel]"),)] += int(sample.split()[0]) / 1e9
        return stacks

    def with_sources(self, runs: Sequence[Stacks]) -> Sequence[Stacks]:
        return debug_info.with_sources(runs, self._task.runs.program)

    def note(self, slot: Slot) -> str:
        return ""

    def _ask(self, *arguments: str) -> str:
        # Where debuginfod is set up, perf would download symbols for every run.
        env = {**self._task.runs.space.environment, "DEBUGINFOD_URLS": ""}
        done = subprocess.run(
            [self._perf, *arguments], capture_output=True, text=True, errors="replace", env=env
        )
        if done.returncode and "has no samples" not in done.stderr:
            raise ToolError(" ".join(done.stderr.split())[:300] or f"exit code {done.returncode}")
        return done.stdout
