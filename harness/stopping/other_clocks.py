"""No pass stands on corrected times if the same runs fail by another clock.

Leaving out waits assumes that each one delayed the run, which is not so for a program that works
towards a deadline. And under `--together` CPU time decides, which misses a sleep.
"""

from collections.abc import Callable, Iterator
from statistics import median

from harness.model import Caveat, Run, Verdict
from harness.stopping.benchmark import BenchmarkState
from harness.stopping.waiting import WIDEST
from harness.tracks import Subject, Track
from harness.verdict.comparison import Comparison

CODE = "clock"
_CROWDED = 0.25  # Of a run's time. With less waiting, most of an idle core still shows.
_RAW = (
    "The machine was busy. Without the waits for a CPU, no slowdown shows, but by the clock it"
    " does. So the times include those waits."
)
_ESTIMATED = (
    "The machine was busy, which hides how well a program uses several cores. The times are"
    " estimates for a quiet machine, since those show a slowdown."
)
_FULL = (
    "{} uses several cores, and waited for them {:.0%} of its time. That hides how evenly a program"
    " shares its work, so measure on a quieter machine."
)
_IDLE = (
    "{} spent more time off the CPU than {}, or used several threads. CPU time does not show that,"
    " so measure without --together."
)


def by_other_clocks(
    comparison: Comparison, subject: Subject, benchmark: BenchmarkState, family: int
) -> Comparison:
    """The comparison, or one of the same runs that shows a slowdown which it does not."""
    if not comparison.decides or not comparison.change or comparison.verdict == Verdict.WORSE:
        return comparison
    names = comparison.baseline, comparison.candidate
    if benchmark.design.together:
        return _with_idle_time(comparison, [benchmark.wall_tracks()[name] for name in names])
    if subject.inner or subject.metric.name != "wall":
        return comparison
    for why, tracks in _other_readings({name: benchmark.tracks[subject][name] for name in names}):
        other = benchmark.comparing(subject, tracks, *names).comparison(family)
        is_beyond = other.change and other.change.estimate > other.margin
        if other.verdict == Verdict.WORSE and is_beyond and not other.passes:
            return other.noting(Caveat(CODE, why))
    return _with_crowding(comparison, benchmark.tracks[subject][comparison.baseline])


def _other_readings(tracks: dict[str, Track]) -> Iterator[tuple[str, dict[str, Track]]]:
    """With no wait left out, and with all that are known for both runs of a pair."""
    unknown = {i for track in tracks.values() for i, (run, _) in track.items() if not run.width}
    clocks: dict[str, Callable[[Run], float]] = {
        _RAW: lambda run: run.metrics["wall"],
        _ESTIMATED: lambda run: run.metrics["wall"] if run.replication in unknown else run.own_time,
    }
    for why, clock in clocks.items():
        read = {
            name: {index: (run, clock(run)) for index, (run, _) in track.items()}
            for name, track in tracks.items()
        }
        if read != tracks:
            yield why, read


def _with_crowding(comparison: Comparison, baseline: Track) -> Comparison:
    """Where others keep the cores full, a core that a program leaves idle costs it nothing."""
    runs = [run for run, _ in baseline.values()]
    is_wide = median(run.width for run in runs) > WIDEST
    if not is_wide or not comparison.regression_ruled_out or not comparison.change:
        return comparison
    share = 1 - sum(run.own_time for run in runs) / sum(run.metrics["wall"] for run in runs)
    if share < _CROWDED or comparison.change.high < -_CROWDED:
        return comparison
    why = Caveat(CODE, _FULL.format(comparison.baseline, share))
    return comparison.withheld(why, max(share, comparison.margin))


def _with_idle_time(comparison: Comparison, tracks: list[Track]) -> Comparison:
    """As for any pass, the plain mean of the whole time must pass too."""
    if not comparison.regression_ruled_out:
        return comparison
    runs = [[run for run, _ in track.values()] for track in tracks]
    # A run with several threads has no known wait, so it would seem to take both runs' time.
    old = sum(run.own_time if run.width else run.metrics["cpu"] for run in runs[0])
    change = sum(run.own_time for run in runs[1]) / old - 1
    if change < (0 if comparison.verdict == Verdict.BETTER else comparison.margin):
        return comparison
    why = Caveat(CODE, _IDLE.format(comparison.candidate, comparison.baseline))
    return comparison.withheld(why, max(change, comparison.margin))
