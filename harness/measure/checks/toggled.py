"""What a search of toggles looks out for unasked: flags that make a program wrong, or hang it."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, zip_longest

from harness.measure.launcher.client import Launch
from harness.measure.output import same_output
from harness.measure.schedule import Slot
from harness.model import Caveat, Run
from harness.spec.schema import OutputCheck
from harness.spec.workload import Workload

Place = tuple[int, int]  # Of a word: its line in the output, and its number in that line.

_WORD = re.compile(r"(?:[\w.+/-]|(?<=\d):(?=\d))+")  # A time of day is one word, as is a path.
_MOST_VARYING = 100  # With more such words, it is the result that varies, and not a few times.
_TRIES = 2  # Further runs of the baseline, since a coarse clock may read the same twice.
# Times the baseline's longest run. Turning the optimiser off seldom costs half as much.
_HANGS_AFTER = 20
_LEAST_LIMIT = 10.0  # Seconds, which a busy machine does not add to a short run.


class ToggleChecks:
    def __init__(self, workload: Workload) -> None:
        self._baseline = workload.design.variants[0]
        self._figures = [
            re.compile(each.regex)
            for each in workload.printed_metrics.values()
            if each.regex and not each.file
        ]
        self._varying: dict[str, set[Place]] = defaultdict(set)  # By benchmark.
        self._longest: dict[str, float] = {}
        self.caveats: list[Caveat] = []
        if not workload.spec.check and "check" not in workload.spec.model_fields_set:
            message = "Outputs were not compared, so a flag that makes the program wrong would go"
            self.caveats.append(Caveat("unchecked", f"{message} unseen. Add a `check`."))

    def limited(self, launch: Launch, slot: Slot) -> Launch:
        longest = self._longest.get(slot.benchmark)
        if launch.timeout or longest is None or slot.variant == self._baseline:
            return launch
        return replace(launch, timeout=max(_HANGS_AFTER * longest, _LEAST_LIMIT))

    def note(self, run: Run) -> None:
        if run.variant == self._baseline:
            self._longest[run.benchmark] = max(self._longest.get(run.benchmark, 0), run.elapsed)

    def difference(
        self, benchmark: str, expected: str, actual: str, run_baseline: Callable[[], Run]
    ) -> str:
        """It skips the metrics, and words that differ between the baseline's runs on one seed."""
        varying = self._varying[benchmark]

        def steady(line: int, text: str) -> str:
            figures = [found.span() for each in self._figures for found in each.finditer(text)]
            for at, word in reversed(list(enumerate(_WORD.finditer(text)))):
                is_figure = any(a < word.end() and word.start() < b for a, b in figures)
                if is_figure or (line, at) in varying:
                    text = f"{text[: word.start()]}*{text[word.end() :]}"
            return text

        def compare() -> str:
            return same_output.difference(OutputCheck(), expected, actual, steady)

        for _ in range(_TRIES):
            if not compare():
                return ""
            earlier = shutil.copyfile(expected, f"{expected}.earlier")
            if run_baseline().status != "ok":
                shutil.copyfile(earlier, expected)
                break
            found = set(islice(_differing(earlier, expected), _MOST_VARYING + 1))
            if len(varying | found) > _MOST_VARYING:  # Their places may move with the seed.
                varying.clear()
            if len(found) <= _MOST_VARYING:
                varying |= found
        return compare()

    def remark(self, benchmark: str) -> str:
        """For the baseline's run, which is stored with it."""
        if not self._varying[benchmark]:
            return ""
        return "some words of its output vary by themselves, so only the rest was compared"


def _differing(one: str, other: str) -> Iterator[Place]:
    texts = (same_output.lines_of(OutputCheck(), path) for path in (one, other))
    for line, (old, new) in enumerate(zip_longest(*texts, fillvalue="")):
        if old != new:
            words = enumerate(zip_longest(_WORD.findall(old), _WORD.findall(new)))
            yield from ((line, at) for at, (first, second) in words if first != second)
