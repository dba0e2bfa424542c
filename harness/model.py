"""The nouns that every layer shares. All are frozen, and none does I/O."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from harness.errors import SettingError
from harness.names import refers_to
from harness.units import quantile_of

if TYPE_CHECKING:
    from harness.stats.classical.means import Moments
    from harness.stats.estimate import Floats

Direction = Literal["lower", "higher"]
Alternative = Literal["two-sided", "worse", "better"]
Method = Literal["auto", "t", "bootstrap", "log", "order"]
FailOn = Literal["inconclusive", "worse", "never"]
Status = Literal["ok", "failed", "timeout"]

# A stall in one run of ten is among this many 96% of the time.
RUNS_FOR_A_PASS = 30
_IDLE = 0.02  # Of a run's time. Starting and ending a short process take about half of that.
_STATISTIC_OF = {"t": "mean", "bootstrap": "mean", "log": "geometric", "order": "median"}


def loss_sign(better: Direction) -> int:
    """Multiplying a change by this makes it positive where it is for the worse."""
    return 1 if better == "lower" else -1


class Verdict(StrEnum):
    """Said of a candidate. Of several verdicts, the first in this order speaks for all."""

    FAILED = "failed"
    WORSE = "worse"
    INCONCLUSIVE = "inconclusive"
    BETTER = "better"
    EQUIVALENT = "equivalent"


class Dependence(StrEnum):
    """What is known about how a sample's values hang together."""

    NONE = "none"  # Separate processes, or our own shuffled runs.
    SERIAL = "serial"  # One after the other, so they share the machine's drift.
    UNKNOWN = "unknown"  # Taken as independent unless the autocorrelation check fails.
    EXACT = "exact"  # Free of noise, like a binary's size: one value is enough.


@dataclass(frozen=True)
class Caveat:
    """Something that changes what the reader should do. `code` is for programs."""

    code: str
    message: str


@dataclass(frozen=True)
class Metric:
    """`unit` is a base unit (see `units.base_unit`), or empty when it is not known."""

    name: str
    unit: str = ""
    better: Direction = "lower"
    margin: float | None = None
    directed: bool = True  # False where nothing says which way is better, so it may not decide.


@dataclass(frozen=True)
class Decision:
    """How measurements become a verdict. Without a `statistic`, the experiment's kind picks it."""

    margin: float = 0.02
    confidence: float = 0.95
    alternative: Alternative = "two-sided"
    statistic: str | None = None
    method: Method = "auto"
    fail_on: FailOn = "inconclusive"
    precision: float | None = None
    allow_missing: tuple[str, ...] = ()  # Benchmarks that were removed on purpose.
    accept: Mapping[str, float | None] = field(default_factory=dict)  # Slowdowns, up to a size.

    def __post_init__(self) -> None:
        asked = "median" if quantile_of(self.statistic or "") else self.statistic
        if asked and self.method != "auto" and asked != _STATISTIC_OF[self.method]:
            raise SettingError(
                "method",
                f"the method '{self.method}' has no interval for the statistic"
                f" '{self.statistic}'; leave one of them out",
            )

    def one_side_answered(self, regression_ruled_out: bool, gain_ruled_out: bool) -> bool:
        """A one-sided question needs no verdict once its side is ruled out."""
        ruled_out = {"worse": regression_ruled_out, "better": gain_ruled_out}
        return ruled_out.get(self.alternative, False)

    def may_lack(self, benchmark: str) -> bool:
        return any(refers_to(pattern, benchmark) for pattern in self.allow_missing)

    def accepted_loss(self, *names: str) -> float | None:
        """The slowdown that is meant for the benchmark with one of these names, if any is."""
        sizes = [size for key, size in self.accept.items() for n in names if refers_to(key, n)]
        return max((math.inf if size is None else size for size in sizes), default=None)

    def statistic_or(self, default: str) -> str:
        return self.statistic or _STATISTIC_OF.get(self.method, default)


@dataclass(frozen=True, eq=False)
class Sample:
    """One variant's values for one benchmark and metric: finite, in base units and in time order.

    A file that holds only n, mean and standard deviation gives a `summary` and no values. So does,
    without the summary, a sample whose runs all failed.
    """

    benchmark: str
    variant: str
    metric: Metric
    values: Floats
    dependence: Dependence = Dependence.UNKNOWN
    decides: bool = True  # False for side figures, such as MB/s beside ns/op.
    summary: Moments | None = None
    failures: int = 0  # Failed runs, which are never among the values.
    failure_message: str = ""
    command: str | None = None  # What was measured, where the file says so.

    @property
    def n(self) -> int:
        return self.summary.n if self.summary else len(self.values)


@dataclass(frozen=True)
class Reading:
    """One figure of one inner benchmark, from a process whose output was parsed."""

    benchmark: str
    metric: str
    unit: str
    better: Direction
    decides: bool
    value: float
    directed: bool = True
    statistic: str = ""  # By which the process's values became one, if it had several.


@dataclass(frozen=True)
class Built:
    """What a variant's build took and made. The two digests are empty where they are not known."""

    seconds: float | None
    bytes: int | None
    binary: str = ""  # The same for builds that made the same files.
    program: str = ""  # The same if they are also run in the same way.


@dataclass(frozen=True, slots=True)
class Run:
    """One execution of one variant on one benchmark: a line of `runs.jsonl`."""

    benchmark: str
    replication: int  # From 0; warm-ups count down from -1.
    variant: str
    position: int
    seed: int
    warmup: bool = False
    status: Status = "ok"
    exit_code: int | None = 0
    metrics: Mapping[str, float] = field(default_factory=dict)
    elapsed: float = 0.0  # Seconds charged to the budget.
    of: int = 1  # How many runs its replication has, so that a broken one can be told.
    build: int = 0
    host: str = ""
    message: str = ""  # Why it failed, or what else is worth knowing.
    units: Mapping[str, str] = field(default_factory=dict)  # Of the metrics that it printed.
    readings: tuple[Reading, ...] = ()
    one_thread: bool = False  # It did all the work, so `waited` is exact.
    # The cores that its work would keep busy on a quiet machine, or 0 where `waited` is not known.
    width: float = 0.0
    ignores_seed: bool = False  # Said of a variant's first run alone.
    stage: str = ""  # Of a search of toggles.
    built: Built | None = None  # With a build's first runs.

    @property
    def own_time(self) -> float:
        """The wall time, less what it is known to have waited for other programs."""
        return self.metrics["wall"] - (self.metrics["waited"] if self.width else 0.0)

    @property
    def computes(self) -> bool:
        """Was it one thread that hardly slept or waited for I/O?"""
        return self.one_thread and self.metrics["cpu"] > (1 - _IDLE) * self.own_time

    @property
    def lead_in(self) -> bool:
        """An uncounted run right before a counted one, so that a variant follows itself."""
        return self.warmup and self.replication >= 0


INSTRUCTIONS = "instructions"  # A metric that is measured only where it is asked for.
WALL = Metric("wall", "s")
BUILT_IN_METRICS = (
    WALL,
    Metric("cpu", "s"),
    Metric("user", "s"),
    Metric("system", "s"),
    Metric("memory", "B"),
)


@dataclass(frozen=True)
class Design:
    """All that ordering, stopping and analysis need to know; nothing about how a run starts."""

    variants: tuple[str, ...]  # The baseline comes first.
    seed: int
    benchmarks: tuple[str, ...] = ("",)
    metrics: tuple[Metric, ...] = BUILT_IN_METRICS
    decide_on: tuple[str, ...] = ("wall",)  # Empty: the parsed tool's own main figures.
    decision: Decision = field(default_factory=Decision)
    benchmark_margins: Mapping[str, float] = field(default_factory=dict)
    counter: str = ""  # Of instructions: `auto` until it is `hardware` or `valgrind`.
    paired: bool = True
    together: bool = False  # A replication's runs share one core at the same time.
    replications: int | None = None  # None stops when the answer is known.
    min_replications: int = 0
    max_replications: int | None = None
    budget: float | None = None
    extra_budget: float = 0.0  # Added by `resume --budget`.
    warmup: int = 1
    builds: int = 1
    runs_for_a_pass: int = RUNS_FOR_A_PASS  # Where the budget has room for them.
    seeded: bool = True  # False where the work is known beforehand not to depend on the seed.
    prebuilt: bool = False  # A build or a setup comes first, and might do the measuring.
    of_revisions: bool = False  # Some variants are git revisions.
    ranked: bool = False  # Look for the best variant, and drop clear losers.
    absent: tuple[tuple[str, str], ...] = ()  # Benchmarks that a variant does not have.
    turn: int = 16  # Replications in a row for one benchmark: neighbours forecast each other.
    extensions: tuple[Mapping[str, int], ...] = ()  # Each `resume --more`: totals by benchmark.
    sweep: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # Each variant's values.
    toggles: tuple[str, ...] = ()  # With these, `variants` has only the baseline.
    search_noise: float = 0.005  # A search measures until a set's figure is as good as this.
    output_must_match: bool = False  # Or else a search does without its check where outputs vary.

    @property
    def is_gate(self) -> bool:
        """Is its exit code likely to let a change through with nobody reading the report?"""
        asks = self.of_revisions or self.decision.alternative == "worse"
        return asks and self.decision.fail_on != "never"

    def variants_of(self, benchmark: str) -> tuple[str, ...]:
        return tuple(name for name in self.variants if (benchmark, name) not in self.absent)


@dataclass(frozen=True)
class Experiment:
    """The content of `experiment.json`."""

    name: str
    design: Design
    started: str = ""  # ISO 8601, UTC.
    spec: Mapping[str, Any] = field(default_factory=dict)
    spec_file: str | None = None  # Relative to the experiment's folder, as is `spec_dir`.
    spec_dir: str = "."
    spec_digest: str = ""
    command: str = ""  # Repeats the experiment.
    host: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    commits: Mapping[str, str] = field(default_factory=dict)  # By variant, for git variants.
    commit: str | None = None  # Of the repository that holds the spec.
    programs: Mapping[str, str] = field(default_factory=dict)  # Digests of what was run.
    caveats: tuple[Caveat, ...] = ()
    secret_share: str = ""  # With the user's own share, it gives the secrets that `spec` lacks.
    abandoned: tuple[Run, ...] = ()  # Runs of replications that were cut short: kept, not counted.
