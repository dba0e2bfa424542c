"""Which flag makes a set fail: found by halving the set, as in Zeller's delta debugging."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from harness.model import Run
from harness.verdict.flags.advice import LeftOut

Flags = tuple[str, ...]
_MOST_AT_FAULT = 3  # A failure that takes more flags is rare in a design, and dear to track down.


@dataclass(frozen=True)
class Probe:
    """A set to try on the benchmark and the seed of a failure."""

    flags: Flags
    benchmark: str
    seed: int


class UntriedError(Exception):
    def __init__(self, probe: Probe) -> None:
        self.probe = probe


def reason_of(run: Run) -> str:
    if run.message.startswith("its build step"):
        return "build"
    return "output" if run.message.startswith("its output differs") else "run"


def at_fault(flags: Flags, failure: Run, probes: Mapping[Probe, Run]) -> Flags | None:
    """The few flags that fail together: none if the empty set does, and None if no few do.

    It raises `UntriedError` for the first set that it needs and `probes` lacks.
    """

    def fails(some: Sequence[str]) -> bool:
        probe = Probe(tuple(f for f in flags if f in some), failure.benchmark, failure.seed)
        if probe not in probes:
            raise UntriedError(probe)
        return probes[probe].status != "ok"

    if reason_of(failure) == "output" and fails(()):
        return ()
    if reason_of(failure) != "build" and not fails(flags):
        return None
    needed: Flags = ()
    rest = flags
    while rest and len(needed) < _MOST_AT_FAULT:
        passing, failing = 0, len(rest)  # How many of the rest, beside those that are needed.
        while failing - passing > 1:
            half = (passing + failing) // 2
            passing, failing = (passing, half) if fails(rest[:half] + needed) else (half, failing)
        needed, rest = (rest[failing - 1], *needed), rest[: failing - 1]
        if fails(needed):
            return needed
    return None


def left_out(flags: Flags, failure: Run, probes: Mapping[Probe, Run]) -> LeftOut:
    """Of flags that fail together, the one that is listed last has to go."""
    run = probes[Probe(flags, failure.benchmark, failure.seed)]
    return LeftOut(flags[-1], flags[:-1], reason_of(run), run.message)


def erratic(on: Collection[str], failures: Mapping[Flags, Run]) -> list[LeftOut]:
    """The flags that a set should do without, given the sets that failed but not every time.

    Halving cannot find such a fault. So it takes what all those sets share, or else all of one
    that lies within this set. A single failure of a large set tells nothing about its flags.
    """
    if not failures:
        return []
    first = next(iter(failures))
    shared = [flag for flag in first if all(flag in each for each in failures)]
    if len(failures) > 1 and (suspects := [f for f in shared if f in on or len(shared) == 1]):
        return [LeftOut(flag, (), "erratic", failures[first].message) for flag in suspects]
    within = min((each for each in failures if each and set(each) <= set(on)), key=len, default=())
    return [LeftOut(flag, (), "erratic", failures[within].message) for flag in within]
