"""What each flag does: a linear model of the sets' log times, with the pairs that interact.

Each value's column is centred, so its coefficient is its effect averaged over the other
parameters, whichever pairs are in the model. Alpha is shared by Bonferroni's rule.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from harness.model import loss_sign
from harness.stats.estimate import Estimate, Floats
from harness.stats.factorial.regression import Contrast, Errors, Fit, Groups
from harness.tracks import Subject
from harness.verdict.flags.advice import BenchmarkChange, Effect, Interaction
from harness.verdict.flags.cells import Block, Cell
from harness.verdict.intervals import change_from_logs

Term = tuple[str, str]  # A parameter, and a value that is not the baseline's.
Pair = tuple[int, int]  # Of terms.

ASSUMED_LUCK = 0.01  # Where builds are too few to show it. Code layout commonly moves this much.
# The shares of alpha: for overall effects, each benchmark's, pairs that the design was made to
# show, and all other pairs.
_OVERALL, _BY_BENCHMARK, _PLANNED_PAIRS, _OTHER_PAIRS = 0.5, 0.2, 0.25, 0.05
_PATIENCE = 2  # One interaction that is still left out can hide another.
_MOST_PAIRS = 12  # More are no longer a few exceptions, and nobody would read them.


@dataclass(frozen=True)
class Measurements:
    subjects: Sequence[Subject]
    blocks: Sequence[Block]
    cells: Sequence[Cell]
    reference: Mapping[str, str]  # The baseline's value of each parameter that the model has.
    built: bool  # Are there binaries, which could be lucky?


class Model:
    """`planned` names the parameters whose pairs the design was made to show; by default, all."""

    def __init__(
        self, data: Measurements, alpha: float, planned: Collection[str] | None = None
    ) -> None:
        self._data, self._alpha = data, alpha
        cells, blocks = data.cells, data.blocks
        values = {name: dict.fromkeys(c.values[name] for c in cells) for name in data.reference}
        self.terms: list[Term] = [
            (name, value)
            for name in values
            for value in values[name]
            if value != data.reference[name]
        ]
        self._centres = np.array([1 / len(values[name]) for name, _ in self.terms])
        self.mains = np.array([self._row(cell.values) for cell in cells])
        self.intercepts = np.eye(len(blocks))[[cell.block for cell in cells]]
        places = [{name: at for at, name in enumerate(block.variants)} for block in blocks]
        self._by_subject = np.array(
            [blocks[c.block].losses[:, places[c.block][c.variant]] for c in cells]
        ).T
        self.losses: Floats = self._by_subject.mean(axis=0)
        self.stalls = np.array([blocks[c.block].stalls[places[c.block][c.variant]] for c in cells])
        self.errors = Errors(
            _groups(cell.binary for cell in cells),
            _groups((cell.block, cell.variant) for cell in cells),
            float(np.mean([block.noise for block in blocks])),
            sum(block.df for block in blocks),
            ASSUMED_LUCK**2 * data.built,
        )
        self._alphas = self._interacting(planned)
        self.pairs = list(self._alphas)
        self.fit = self.fit_with(self.pairs)

    @property
    def has_luck(self) -> bool:
        return self._data.built and bool(self.errors.binaries.any())

    def fit_with(self, pairs: Sequence[Pair]) -> Fit:
        return Fit(self._columns(pairs), self.losses, self.errors)

    def products(self, pairs: Sequence[Pair]) -> Floats:
        first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
        return np.asarray(self.mains[:, first] * self.mains[:, second])

    def weights(self, values: Mapping[str, str], pairs: Sequence[Pair]) -> Floats:
        """The weights of the coefficients that give the loss of a set, up to a constant."""
        row = self._row(values)
        return np.array([*row, *(row[a] * row[b] for a, b in pairs), *[0] * len(self._data.blocks)])

    def difference(self, new: Mapping[str, str], old: Mapping[str, str]) -> Contrast:
        return self.fit.contrast(self.weights(new, self.pairs) - self.weights(old, self.pairs))

    def effects(self) -> list[Effect]:
        subjects, count = self._data.subjects, max(len(self.terms), 1)
        alpha = self._alpha * _OVERALL / count
        fits = [self.fit] if len(subjects) == 1 else map(self._fit_of, range(len(subjects)))
        own = alpha if len(subjects) == 1 else self._alpha * _BY_BENCHMARK / count / len(subjects)
        by_subject = [
            [
                BenchmarkChange(subject.name, _change(fit.coefficient(at), own, subject))
                for at in range(len(self.terms))
            ]
            for subject, fit in zip(subjects, fits, strict=True)
        ]
        return [
            Effect(
                name,
                value,
                self._data.reference[name],
                _change(self.fit.coefficient(at), alpha, subjects[0]),
                tuple(each[at] for each in by_subject),
            )
            for at, (name, value) in enumerate(self.terms)
        ]

    def interactions(self, smallest: float) -> list[Interaction]:
        """Quiet runs also show that costs add up rather than multiply, which is of no interest."""
        found = []
        for at, (pair, alpha) in enumerate(self._alphas.items()):
            (one, value), (other, other_value) = (self.terms[each] for each in pair)
            contrast = self.fit.coefficient(len(self.terms) + at)
            change = _change(contrast, alpha, self._data.subjects[0])
            found.append(Interaction((one, other), (value, other_value), change))
        return [each for each in found if abs(each.change.estimate) >= smallest]

    def _row(self, values: Mapping[str, str]) -> Floats:
        return np.asarray([values[name] == value for name, value in self.terms] - self._centres)

    def _columns(self, pairs: Sequence[Pair]) -> Floats:
        return np.hstack([self.mains, self.products(pairs), self.intercepts])

    def _fit_of(self, subject: int) -> Fit:
        noise = float(np.mean([block.variances[subject] for block in self._data.blocks]))
        errors = replace(self.errors, noise=noise)
        return Fit(self._columns(self.pairs), self._by_subject[subject], errors)

    def _interacting(self, planned: Collection[str] | None) -> dict[Pair, float]:
        """Forward selection, and then backward elimination of what does not stand its test."""
        names = [name for name, _ in self.terms]
        own = _PLANNED_PAIRS + _BY_BENCHMARK * (len(self._data.subjects) == 1)
        families: dict[float, list[Pair]] = {own: [], _OTHER_PAIRS: []}
        for a, b in combinations(range(len(names)), 2):
            if names[a] != names[b]:
                is_planned = planned is None or (names[a] in planned and names[b] in planned)
                families[own if is_planned else _OTHER_PAIRS].append((a, b))
        candidates = [
            (pairs, self.products(pairs), self._alpha * share / len(pairs))
            for share, pairs in families.items()
            if pairs
        ]
        chosen: dict[Pair, float] = {}
        misses = 0
        while misses < _PATIENCE and len(chosen) < _MOST_PAIRS:
            fit, steps = self.fit_with(list(chosen)), []
            for pairs, columns, alpha in candidates:
                if (gains := fit.gains(columns)).max() > 0:
                    steps.append(chosen | {pairs[int(gains.argmax())]: alpha})
            if not steps:
                break
            chosen = max(steps, key=lambda step: self._strengths(step)[-1])
            misses = 0 if self._strengths(chosen)[-1] > 1 else misses + 1
        while chosen and min(strengths := self._strengths(chosen)) <= 1:
            del chosen[list(chosen)[int(np.argmin(strengths))]]
        return chosen

    def _strengths(self, pairs: Mapping[Pair, float]) -> list[float]:
        """Each pair's estimate over its interval's half-width, so above 1 where it is shown."""
        fit = self.fit_with(list(pairs))
        found = (
            fit.coefficient(at).interval(alpha)
            for at, alpha in enumerate(pairs.values(), len(self.terms))
        )
        return [abs(each.estimate) / each.half_width for each in found]


def _change(loss: Contrast, alpha: float, subject: Subject) -> Estimate:
    signed = loss._replace(estimate=loss_sign(subject.metric.better) * loss.estimate)
    return replace(change_from_logs(signed.interval(alpha)), method="regression over builds")


def _groups(keys: Iterable[Hashable]) -> Groups:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
