"""This module picks Go's benchmark lines out from whatever else `go test` prints."""

import math
import re
from dataclasses import dataclass, field

from harness.errors import UsageError
from harness.model import Direction
from harness.units import base_unit

_NAME = r"Benchmark[^a-z\s]\S*+"
_HEAD = re.compile(rf"({_NAME})( *+\t?)(.*)")
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|NaN|[-+]Inf"
_FIGURES = re.compile(rf"(\d++)((?:\s++(?:{_NUMBER})\s++\S++)++)")
_AFTER_CHATTER = re.compile(r"(?<!\d)\d++\t")
_OUTCOME = re.compile(rf"--- (FAIL|SKIP): ({_NAME})")
_CONFIGURATION = re.compile(r"([a-z][^\sA-Z:]*+):(?:\s++(.*)|$)")
_END = re.compile(r"^(?:PASS *$|FAIL\b|ok\s)", re.MULTILINE)
_TROUBLE = re.compile(
    r"FAIL(?:\s|$)|--- FAIL: |panic: |fatal error: |exit status [1-9]\d*$|signal: killed$"
)
_SIGN_OF_GO = re.compile(
    rf"^(?:goos: |--- FAIL: \w|FAIL\s++\S++ \[\w++ failed\]|goroutine \d++ \[running\]"
    rf"| *+{_NAME}[ \t]++\d++[ \t]++[-+.\deE]++ [^\W\d])",
    re.MULTILINE,
)
_HEADER_KEYS = ("goos", "goarch", "pkg", "cpu", "note")
_MAX_KEYS = 100  # More keys than this come from a log, and each one copies the configuration.


@dataclass(frozen=True)
class ResultLine:
    """A result line is one run of a benchmark. A failed run has no figures."""

    name: str
    configuration: dict[str, str]
    figures: dict[str, float]  # By base unit.
    failure: str = ""


def recognises(text: str) -> bool:
    is_worth_a_search = any(word in text for word in ("Benchmark", "goos: ", "FAIL", "panic: "))
    return is_worth_a_search and _SIGN_OF_GO.search(text) is not None


@dataclass
class Scanner:
    """The scanner collects results line by line, since other output can split a result."""

    source: str
    results: list[ResultLine] = field(default_factory=list)
    better: dict[str, Direction] = field(default_factory=dict)  # By unit, from `Unit` lines.
    exact: set[str] = field(default_factory=set)  # The units that are declared free of noise.
    troubles: list[str] = field(default_factory=list)  # Crashes, failed tests and failed builds.
    _configuration: dict[str, str] = field(default_factory=dict)
    _waiting: tuple[str, int] | None = None  # Go prints a name, runs it, and then ends the line.
    _running: bool = False

    def scan(self, text: str) -> None:
        is_live_output = _END.search(text) is not None
        for number, line in enumerate(text.split("\n"), 1):
            stripped = line.strip()
            if outcome := _OUTCOME.search(line):
                self._outcome(outcome[1], outcome[2], number)
            elif head := _HEAD.match(line.lstrip(" ")):
                self._running = is_live_output
                self._benchmark(head[1], "\t" in head[2], head[3].strip(), number)
            elif _END.match(line) or _TROUBLE.match(stripped):
                self._end(stripped)
            elif self._waiting:
                self._resume(stripped, number)
            else:
                self._other(line.rstrip())
        self._give_up()

    def _benchmark(self, name: str, has_tab: bool, rest: str, number: int) -> None:
        is_result = _FIGURES.fullmatch(rest)
        if not (is_result or has_tab):
            if re.match(r"\d+\s+\S+ \S+/op|\d+\s+[\d.,]+(\s|$)", rest):
                raise self._malformed(name, number)
            return
        self._give_up()
        self._waiting = (name, number)
        if is_result:
            self._record(name, is_result, number)
        elif _TROUBLE.match(rest):
            self._end(rest)
        else:
            self._resume(rest, number)

    def _resume(self, line: str, number: int) -> None:
        start = _AFTER_CHATTER.search(line)
        if self._waiting and start and (figures := _FIGURES.fullmatch(line, start.start())):
            self._record(self._waiting[0], figures, number)

    def _record(self, name: str, match: re.Match[str], number: int) -> None:
        words = match[2].split()
        units = zip(words[::2], map(base_unit, words[1::2]), strict=True)
        figures = {unit: float(value) * factor for value, (factor, unit) in units}
        if not match[1].strip("0"):
            self._fail(name, f"line {number}: it ran no iterations")
        elif math.isfinite(float(words[0])):
            self.results.append(ResultLine(name, self._configuration, figures))
        else:
            raise self._malformed(name, number)
        self._waiting = None

    def _malformed(self, name: str, number: int) -> UsageError:
        return UsageError(
            f"{self.source}, line {number}: {name[:60]} should be followed by a count and "
            "finite figures with units, like '1000 52.1 ns/op'"
        )

    def _outcome(self, kind: str, name: str, number: int) -> None:
        self._waiting = None
        last = self.results[-1] if self.results else None
        is_parent = last and last.failure and last.name.startswith(name + "/")
        if kind == "FAIL" and not is_parent:  # A sub-benchmark's failure is repeated for it.
            self._fail(name, f"line {number}: go test reported FAIL")

    def _fail(self, name: str, why: str) -> None:
        self.results.append(ResultLine(name, self._configuration, {}, why))

    def _end(self, line: str) -> None:
        self._running = False
        if _TROUBLE.match(line):
            self.troubles.append(" ".join(line.split()))
            if self._waiting:
                self._fail(self._waiting[0], line[:200])
                self._waiting = None

    def _give_up(self) -> None:
        if self._waiting:
            raise self._malformed(*self._waiting)

    def _other(self, line: str) -> None:
        words = line.split()
        if not words:
            self._running = False
        elif words[0] == "Unit" and len(words) > 2:
            unit = base_unit(words[1])[1]
            self.exact |= {unit} if "assume=exact" in words else set()
            if "better=higher" in words or "better=lower" in words:
                self.better[unit] = "higher" if "better=higher" in words else "lower"
        elif match := _CONFIGURATION.match(line):
            # Between two results of one process, `key: value` is the benchmark's own chatter.
            is_chatter = self._running and match[1] not in _HEADER_KEYS
            if not is_chatter and (
                len(self._configuration) < _MAX_KEYS or match[1] in _HEADER_KEYS
            ):
                self._configuration = self._configuration | {match[1]: match[2] or ""}
