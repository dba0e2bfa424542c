"""Seeded flag experiments: programs whose true costs are known, lucky builds and machine noise."""

import math
import random
from dataclasses import dataclass, field
from itertools import product

from harness.measure.loop import measure
from harness.measure.search import schedule_of
from harness.model import WALL, Built, Decision, Design
from harness.spec.toggles import flags_in
from harness.stopping.states import outcome_of, state_of


@dataclass
class Program:
    """`effects` are log changes, by the flags that must all be on. `luck` is that of a binary."""

    flags: tuple[str, ...]
    effects: dict[tuple[str, ...], float]
    luck: float = 0.01
    seed: int = 0
    inert: tuple[str, ...] = ()  # These do not even change the binary.
    broken: dict[tuple[str, ...], str] = field(default_factory=dict)  # With the failure's message.

    def cost(self, on):
        return sum(size for flags, size in self.effects.items() if set(flags) <= set(on))

    def binary(self, on, build=0):
        return repr((self.seed, sorted(set(on) - set(self.inert)), build))

    def lucky_cost(self, on, build=0):
        return self.cost(on) + random.Random(self.binary(on, build)).gauss(0, self.luck)

    @property
    def real(self):
        return {flag for flags in self.effects for flag in flags}

    def regret(self, on):
        """By how much a set is worse than the best, as a fraction and without its luck."""
        real = sorted(self.real)
        sets = product(*((None, flag) for flag in real))
        return math.expm1(self.cost(on) - min(map(self.cost, sets)))


def four_of_thirty(rng):
    """Four flags of 2%, 8% and two sizes between; each helps in 3 of 4. Two of them interact."""
    flags = tuple(f"-f{number}" for number in range(30))
    real = rng.sample(flags, 4)
    sizes = [0.02, rng.uniform(0.02, 0.08), rng.uniform(0.02, 0.08), 0.08]
    effects = {
        (flag,): math.log1p(size * rng.choice([-1, -1, -1, 1]))
        for flag, size in zip(real, sizes, strict=True)
    }
    effects[tuple(rng.sample(real, 2))] = rng.uniform(0.02, 0.05) * rng.choice([-1, 1])
    return Program(flags, effects, seed=rng.getrandbits(31))


class FlagExperiment:
    """A search of the programs' flags or, with `sweep`, their full grid. Both go by benchmark."""

    def __init__(self, rng, programs, noise, *, sweep=False, capacity=1, decision=None, **design):
        self.programs = programs if isinstance(programs, dict) else {"": programs}
        self.flags = flags = next(iter(self.programs.values())).flags
        self.capacity, self._noise, self.runs, self.builds = capacity, noise(rng), [], set()
        design["variants"] = ("baseline",)
        if sweep:
            points = product(*(("", flag) for flag in flags))
            values = {
                " ".join(filter(None, p)) or "baseline": dict(zip(flags, p, strict=True))
                for p in points
            }
            design |= {"variants": tuple(values), "sweep": values, "ranked": True}
        self.design = Design(
            seed=rng.getrandbits(31),
            benchmarks=tuple(self.programs),
            metrics=(WALL,),
            decision=Decision(**{"fail_on": "never"} | (decision or {})),
            toggles=() if sweep else flags,
            **design,
        )
        self.finish()

    def finish(self):
        self.state = state_of(self.design, self.runs)
        measure(schedule_of(self.state, self.runs), self, self.runs.append)
        self.outcome = outcome_of(self.state)
        self.advice = self.outcome.advice
        return self

    def submit(self, replication):
        for slot in replication:
            program, on = self.programs[slot.benchmark], flags_in(slot.variant, self.flags)
            self.builds.add((slot.variant, slot.build))
            failures = [why for flags, why in program.broken.items() if set(flags) <= set(on)]
            if failures:
                yield slot.to_run(status="failed", message=failures[0])
                continue
            binary = program.binary(on, slot.build)
            built = (
                Built(1.0, 1000, binary, binary) if slot.replication < self.design.builds else None
            )
            seconds = next(self._noise) * math.exp(program.lucky_cost(on, slot.build))
            yield slot.to_run(metrics={"wall": seconds}, elapsed=min(seconds, 0.05), built=built)

    @property
    def shipped(self):
        return set(flags_in(self.advice.recommended.variant, self.flags))

    @property
    def reported(self):
        """The flags that the report says do something, alone or in a pair."""
        alone = {each.parameter for each in self.advice.effects if each.is_shown}
        return alone | {flag for each in self.advice.interactions for flag in each.parameters}
