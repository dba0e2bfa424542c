"""Is the verdict right where a change is no plain multiple? python -m tests.bench.gauntlet

Each case names the outcomes that are wrong and how often they may happen. Every report must also
agree with itself. With --recorded, each run also meets the noise of a recorded machine.
"""

import argparse
import math
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, repeat

import harness
from tests.simulation import TRACES, recorded


class Machine(random.Random):
    """Chance, and the noise that successive runs meet."""

    def __init__(self, seed, traces=()):
        super().__init__(seed)
        self._traces, self._trace = traces, repeat(1.0)

    def restart(self):
        if self._traces:
            self._trace = self.choice(self._traces)(self)

    def noise(self, sd=0.01):
        return self.lognormvariate(0, sd) * next(self._trace)

    def running(self, *costs, sd=0.01):
        """Variants whose cost may depend on the seed."""
        return [lambda seed, cost=cost: cost(seed) * self.noise(sd) for cost in costs]


def place(seed):
    """Where this seed's input lies between 0 and 1. Both variants get the same input."""
    return random.Random(seed).random()


def scaled(factor, sd=0.01):
    return lambda m: m.running(lambda _: 1, lambda _: factor, sd=sd)


def stalling(share, stall, otherwise=1, baseline=0):
    return lambda m: m.running(
        lambda _: stall if m.random() < baseline else 1,
        lambda _: otherwise * (stall if m.random() < share else 1),
    )


def unseeded(old, new):
    """The functions plainly ignore the seed, so the candidate may run alone."""
    return lambda m: [lambda _: old(m) * m.noise(), lambda _: new(m) * m.noise()]


def sometimes(share, factor):
    return lambda m: factor if m.random() < share else 1


def by_input(old, new, sd=0.01):
    return lambda m: m.running(lambda s: old(place(s)), lambda s: new(place(s)), sd=sd)


def slower_on(share, factor, sd):
    return by_input(lambda _: 1, lambda at: factor if at < share else 1, sd)


def small_and_large(small, large):
    return by_input(lambda at: 20 if at < 0.2 else 1, lambda at: 20 * large if at < 0.2 else small)


def two_humps(factor):
    return lambda m: m.running(
        lambda _: m.choice((1, 1.5)), lambda _: factor * m.choice((1, 1.5)), sd=0.002
    )


def mostly_idle(m):
    return m.running(lambda _: 1, lambda _: 0.03 if m.random() < 0.75 else 1.02, sd=0.005)


def noisier(m):
    return [*m.running(lambda _: 1, sd=0.003), *m.running(lambda _: 1, sd=0.03)]


def carrying_over(spoils, costs=(1, 1), pays=(1.3, 1.3)):
    """Variant number `spoils` empties a cache, and the run that comes next pays to fill it."""

    def variants(m):
        last = None

        def run(number):
            nonlocal last
            cost, last = costs[number] * (pays[number] if last == spoils else 1), number
            return cost

        return m.running(*(lambda _, number=number: run(number) for number in range(len(costs))))

    return variants


def warming_its_input(m):
    """The baseline leaves each input warm. The candidate does not, and is 8% slower."""
    warm = set()
    return m.running(
        lambda seed: 0.7 if seed in warm else warm.add(seed) or 1,
        lambda seed: 1.08 * (0.7 if seed in warm else 1),
    )


def stalling_between_lead_ins(m):
    last, calls = None, count()

    def run(number):
        nonlocal last
        cost, last = (1.3 if last == 0 != number else 1), number
        return cost * (2 if number and next(calls) % 10 == 0 else 1)

    return m.running(lambda _: run(0), lambda _: run(1))


def by_call(cost):
    def variants(m):
        calls = count(m.randrange(10))
        return m.running(lambda _: 1, lambda _: cost(next(calls)))

    return variants


def ticks(old, new):
    return lambda m: [lambda s, t=t: math.floor(t + m.random()) for t in (old, new)]


def sweep_with(cost):
    return lambda m: m.running(lambda _: 1, lambda _: 0.8, lambda _: cost(m))


def three(m):
    return m.running(lambda _: 1, lambda _: 0.8 * (3 if m.random() < 0.1 else 1), lambda _: 0.85)


def passed(result):
    return result.exit_code == 0


def passed_silently(result):
    return passed(result) and "on only" not in str(result).partition("\n")[0]


def other_than(verdict):
    return lambda result: result.verdict != verdict


def called(verdict):
    return lambda result: result.verdict == verdict


def vague(result):
    change = result.comparisons[0].change
    return change.half_width > 0.55 * abs(change.estimate)


def unsaid(words):
    return lambda result: words not in " ".join(str(result).split())


def erratic_wins(result):
    return result.outcome.rankings[0].ranks[0].variant != "v2"


@dataclass(frozen=True)
class Case:
    name: str
    variants: Callable
    wrong: Callable
    limit: float = 0.05
    options: dict = field(default_factory=dict)
    recorded: bool = True  # Is the limit still fair on top of a machine's noise?


GATE = {"alternative": "worse"}
LOST_FAST_PATH = by_input(lambda at: 0.5 if at < 0.1 else 1, lambda _: 1)
GROWING_WITH_SIZE = by_input(lambda at: 50**at, lambda at: 50**at * (0.85 + 0.3 * at**2))
CASES = (
    Case("twice as long in 1 run of 10: passed", stalling(0.1, 2), passed),
    Case("the same, as a gate: passed", stalling(0.1, 2), passed, options=GATE),
    Case("the same, otherwise 5% faster: passed", stalling(0.1, 2, 0.95), passed, 0.1),
    Case("the same, with no seed: passed", unseeded(lambda _: 1, sometimes(0.1, 2)), passed),
    Case("the same, on top of 1 in 20: passed", stalling(0.15, 2, baseline=0.05), passed),
    Case("the same, in every 10th run: passed", by_call(lambda n: 1 + (n % 10 == 0)), passed),
    Case("the same, a fixed 30: passed", stalling(0.1, 2), passed, options={"replications": 30}),
    Case("the same, unpaired: passed", stalling(0.1, 2), passed, options={"paired": False}),
    *(
        Case(
            f"the same, {most} at most: passed silently",
            stalling(0.1, 2),
            passed_silently,
            0,
            {"max_replications": most},
        )
        for most in (8, 20)
    ),
    Case(
        "a rate that halves in 1 of 10: passed",
        stalling(0.1, 0.5),
        passed,
        options={"better": "higher"},
    ),
    Case("20% slower on 1 input of 5: passed", slower_on(0.2, 1.2, 0.01), passed),
    Case("9% slower on 3 inputs of 10: passed", slower_on(0.3, 1.09, 0.005), passed, 0.1),
    Case("a fast path lost on 1 input of 10: passed", LOST_FAST_PATH, passed),
    Case(
        "lost in 1 run of 5, with no seed: passed",
        unseeded(sometimes(0.2, 0.5), lambda _: 1),
        passed,
    ),
    Case(
        "10% faster on small inputs, 30% slower on large: passed", small_and_large(0.9, 1.3), passed
    ),
    Case("the same, as a gate: passed", small_and_large(0.9, 1.3), passed, options=GATE),
    Case(
        "the same: the inputs are not named",
        small_and_large(0.9, 1.3),
        unsaid("inputs that take longest"),
    ),
    Case("slower the larger the input: passed", GROWING_WITH_SIZE, passed),
    Case(
        "small and large inputs, no change: not equivalent",
        small_and_large(1, 1),
        other_than("equivalent"),
        recorded=False,
    ),
    Case("two humps, a third faster: not better", two_humps(1 / 1.5), other_than("better")),
    Case("two humps, 50% slower: not worse", two_humps(1.5), other_than("worse")),
    Case("two humps, no change: worse", two_humps(1), called("worse")),
    Case("idle in 3 runs of 4: equivalent", mostly_idle, called("equivalent")),
    Case("twice as fast in 1 run of 5: equivalent", stalling(0.2, 0.5), called("equivalent"), 0.1),
    Case("only noisier: worse", noisier, called("worse")),
    Case("4.5% more ticks of a coarse timer: passed", ticks(2.2, 2.3), passed, recorded=False),
    Case("spoils the next run: passed", carrying_over(1), passed, 0.1),
    Case("the same, a fixed 30: passed", carrying_over(1), passed, 0.1, {"replications": 30}),
    Case("the same, unpaired: passed", carrying_over(1), passed, 0.1, {"paired": False}),
    Case("the same, among three: passed", carrying_over(1, (1, 1, 1), (1.3,) * 3), passed, 0.1),
    Case(
        "10% slower, spoils only the other's: passed",
        carrying_over(1, (1, 1.1), (1.3, 1)),
        passed,
        0.1,
    ),
    Case("the baseline spoils the next run: worse", carrying_over(0), called("worse"), 0.1),
    Case(
        "0.3% more each run: not pointed out",
        by_call(lambda n: 1.003**n),
        unsaid("from run to run"),
        0.1,
        {"min_replications": 30},
        recorded=False,
    ),
    Case("the baseline warms the input for a slower candidate: passed", warming_its_input, passed),
    Case("lead-ins, and a stall in every 10th call: passed", stalling_between_lead_ins, passed),
    Case(
        "a sweep's loser doubles in 1 of 10: passed",
        sweep_with(sometimes(0.1, 2)),
        passed,
        options={"rank": True},
    ),
    Case("7% slower, margin 10%: worse", scaled(1.07), called("worse"), options={"margin": 0.1}),
    Case("1% slower in 0.5% of noise: worse", scaled(1.01, 0.005), called("worse"), recorded=False),
    Case(
        "exactly 1.9% slower: not equivalent",
        scaled(1.019, 0),
        other_than("equivalent"),
        0,
        recorded=False,
    ),
    Case("exactly 2% slower: passed", scaled(1.02, 0), passed, 0, recorded=False),
    Case("twice as slow in 30% of noise: a vague size", scaled(2, 0.3), vague),
    Case(
        "the typical best of three stalls: it wins",
        three,
        erratic_wins,
        0.1,
        options={"rank": True},
    ),
)


def contradictions(result):
    """The verdict, the interval beside it and the plain mean must tell one story."""
    for each in result.to_dict()["comparisons"]:
        if not (change := each["change"]) or not each["decides"]:
            continue
        sign, margin = 1 if each["better"] == "lower" else -1, each["margin"]
        low = -math.inf if change["low"] is None else change["low"]
        high = math.inf if change["high"] is None else change["high"]
        if not low <= change["estimate"] <= high:
            yield "the estimate is outside its interval"
        least, most = sorted((sign * low, sign * high))
        passes = most < margin - 1e-12
        verdict = "worse" if least > 0 else "better" if most < 0 else "inconclusive"
        if passes and least > 1e-12 - margin:
            verdict = "equivalent"
        if (verdict, passes) != (each["verdict"], each["regression_ruled_out"]):
            yield f"the interval gives {verdict}"
        loss = sign * each["mean"]["estimate"]
        if (passes and loss > margin) or (verdict == "better" and loss > 0):
            yield "the mean does not pass"


def play(case, machine, most=600):
    machine.restart()
    variants = {f"v{number}": each for number, each in enumerate(case.variants(machine))}
    options = {"max_replications": most, "seed": machine.getrandbits(32), **case.options}
    return harness.sample(variants, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--recorded", action="store_true")
    parser.add_argument("--only", default="", help="cases with this in their name")
    args = parser.parse_args()
    traces = [recorded(path) for path in sorted(TRACES.iterdir())] if args.recorded else ()
    machine = Machine(args.seed, traces)
    cases = [c for c in CASES if args.only in c.name and (c.recorded or not args.recorded)]
    failures = contradicting = 0
    for case in cases:
        results = [play(case, machine) for _ in range(args.trials)]
        rate = sum(map(case.wrong, results)) / args.trials
        contradicting += sum(any(contradictions(each)) for each in results)
        # Two standard errors above the limit, so that luck alone seldom fails a case.
        over = rate > case.limit + 2 * math.sqrt(case.limit * (1 - case.limit) / args.trials)
        failures += over
        print(f"{case.name:58} {rate:6.1%} (limit {case.limit:.0%}){'  OVER' * over}", flush=True)
    print(f"{failures} of {len(cases)} cases over their limit; {contradicting} contradictions")
    return int(failures + contradicting > 0)


if __name__ == "__main__":
    sys.exit(main())
