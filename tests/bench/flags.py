"""How well searches and sweeps find the flags that matter, on recorded noise and lucky builds.

python -m tests.bench.flags search|peers|optuna|sweeps [--trials N] [--seed N]

The peers get the same programs. Each of their builds is measured with no noise of the machine at
all, so only its luck is left. `optuna` needs that package.
"""

import argparse
import math
import random
from itertools import compress, cycle
from statistics import fmean

import numpy as np
from scipy import stats

from tests.flag_simulation import FlagExperiment, Program, four_of_thirty
from tests.simulation import TRACES, recorded

BUILDS = 40, 80, 160, 320, 640


def problems(trials, seed):
    rng = random.Random(seed)
    return [four_of_thirty(rng) for _ in range(trials)]


def noises():
    return cycle([recorded(path) for path in sorted(TRACES.glob("*.txt"))])


def show(title, rows):
    shares = (f"{name} {fmean(row[name] for row in rows):.1%}" for name in rows[0])
    print(f"{title} ({len(rows)} trials):", ", ".join(shares), flush=True)


def quality(program, shipped, reported=None):
    found = {"within 1%": program.regret(shipped) <= 0.01}
    if reported is not None:
        found |= {"all four": program.real <= reported, "false flag": bool(reported - program.real)}
    return found | {"ships an idle flag": bool(set(shipped) - program.real)}


def average_effect(program, flag):
    """The log change, with each other flag on half of the time."""
    return sum(size / 2 ** (len(on) - 1) for on, size in program.effects.items() if flag in on)


def intervals_hold(program, advice):
    return all(
        each.change.holds(math.expm1(average_effect(program, each.parameter)))
        for each in advice.effects
    )


def search(trials, seed):
    rng, rows, builds = random.Random(seed), [], []
    for program, noise in zip(problems(trials, seed), noises(), strict=False):
        found = FlagExperiment(rng, program, noise)
        pairs = {frozenset(each.parameters) for each in found.advice.interactions}
        true_pairs = {frozenset(on) for on in program.effects if len(on) == 2}
        builds.append(len(found.builds))
        rows.append(
            quality(program, found.shipped, found.reported)
            | {"the pair": true_pairs <= pairs, "false pair": bool(pairs - true_pairs)}
            | {"all intervals hold": intervals_hold(program, found.advice)}
        )
    show(f"harness, {min(builds)} to {max(builds)} builds", rows)


def random_search(program, builds, rng):
    """Ships the best of so many random sets. It says nothing about single flags."""
    sets = ([flag for flag in program.flags if rng.random() < 0.5] for _ in range(builds))
    return quality(program, min(sets, key=program.lucky_cost))


def random_with_regression(program, builds, rng):
    """Fits a line for each flag to random sets, and reports by t-tests at 5% in all."""
    on = np.array([[rng.random() < 0.5 for _ in program.flags] for _ in range(builds)])
    costs = [program.lucky_cost(list(compress(program.flags, row))) for row in on]
    columns, df = np.column_stack([on, np.ones(builds)]), builds - len(program.flags) - 1
    slopes, (squares,), *_ = np.linalg.lstsq(columns, costs)
    t = slopes / np.sqrt(squares / df * np.diag(np.linalg.inv(columns.T @ columns)))
    least = stats.t.isf(0.025 / len(program.flags), df)
    shipped, reported = (set(compress(program.flags, x > least)) for x in (-t, abs(t)))
    return quality(program, shipped, reported)


def one_at_a_time(program, builds, rng):
    """Builds each flag alone, as often as fits and each time with new luck.

    It ships all that look faster, and reports by a z-test that knows the luck, at 5% in all.
    """
    repeats = builds // (len(program.flags) + 1)

    def cost(on):
        return fmean(program.lucky_cost(on, build) for build in range(repeats))

    changes = {flag: cost([flag]) - cost([]) for flag in program.flags}
    least = stats.norm.isf(0.025 / len(changes)) * program.luck * math.sqrt(2 / repeats)
    reported = {flag for flag, change in changes.items() if abs(change) > least}
    return quality(program, [flag for flag, change in changes.items() if change < 0], reported)


def one_after_another(program, builds, rng):
    """Flips one flag at a time and keeps what is faster, pass after pass."""
    on, flags = set(), cycle(program.flags)
    for _ in range(builds - 1):
        on = min(on, on ^ {next(flags)}, key=program.lucky_cost)
    return quality(program, on)


def peers(trials, seed):
    for peer in (random_search, random_with_regression, one_at_a_time, one_after_another):
        for builds in BUILDS:
            rng = random.Random(seed)
            rows = [peer(program, builds, rng) for program in problems(trials, seed)]
            show(f"{peer.__name__}, {builds} builds", rows)


def optuna(trials, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = {builds: [] for builds in BUILDS[:3]}
    for program in problems(trials, seed):
        # This is the default sampler, made by name only to give it a seed.
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=program.seed))
        assert type(study.sampler) is type(optuna.create_study().sampler)
        tried = []
        for _ in range(max(rows)):
            trial = study.ask()
            tried.append([f for f in program.flags if trial.suggest_categorical(f, [False, True])])
            study.tell(trial, program.lucky_cost(tried[-1]))
        for builds, own in rows.items():
            own.append(quality(program, min(tried[:builds], key=program.lucky_cost)))
    for builds, own in rows.items():
        show(f"Optuna {optuna.__version__}, {builds} builds", own)


def sweeps(trials, seed):
    """Sixteen sets on two benchmarks. One flag helps, one harms, and two do nothing."""
    flags, effects = ("-a", "-b", "-c", "-d"), {("-a",): -0.05, ("-b",): 0.08}
    rng, rows, errors = random.Random(seed), [], []
    for _, noise in zip(range(trials), noises(), strict=False):
        program = Program(flags, effects, seed=rng.getrandbits(31))
        found = FlagExperiment(rng, dict.fromkeys("xy", program), noise, sweep=True)
        errors.append(math.log1p(found.advice.effects[1].change.estimate) - effects["-b",])
        rows.append(
            {
                "ships just the one that helps": found.shipped == {"-a"},
                "false flag": bool(found.reported - program.real),
                "all intervals hold": intervals_hold(program, found.advice),
            }
        )
    show("sweeps", rows)
    print(f"bias of the dropped flag's effect: {fmean(errors):+.3%} ± {2 * stats.sem(errors):.3%}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (search, peers, optuna, sweeps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    parts[args.part](args.trials, args.seed)
