"""Least squares over builds, whose errors are the luck of a binary and the noise of its runs.

The model is y = Xb + luck[binary] + noise[program]. Rows with one binary share their luck, and rows
that were measured as one program share their noise too. The noise is known from the runs. The luck
is what the residuals hold beyond it, by the method of moments, with Satterthwaite's (1946) degrees
of freedom. Whatever the columns leave out counts as luck, and so widens the intervals.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.stats.classical.means import t_interval
from harness.stats.estimate import Estimate, Floats

Groups = NDArray[np.intp]  # For each row, the number of its group, from 0.

# With fewer degrees of freedom, an interval that holds across many effects is too wide to be of
# use. The missing ones are then filled with the luck that is assumed.
FEWEST_DF = 6
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Errors:
    binaries: Groups
    programs: Groups
    noise: float  # A variance, as is `assumed_luck`.
    noise_df: float
    assumed_luck: float


class Contrast(NamedTuple):
    estimate: float
    error: float
    df: float

    @property
    def t(self) -> float:
        return self.estimate / self.error

    def interval(self, alpha: float) -> Estimate:
        return t_interval(self.estimate, self.error, self.df, 1 - alpha)


class Fit:
    def __init__(self, columns: Floats, values: Floats, errors: Errors) -> None:
        self._errors = errors
        left, sizes, right = np.linalg.svd(columns, full_matrices=False)
        rank = int((sizes > _ROUNDING * sizes[0]).sum())
        self._basis, self._known = left[:, :rank], right[:rank]
        self._solver = (self._known.T / sizes[:rank]) @ self._basis.T
        self.coefficients: Floats = self._solver @ values
        self._residuals = values - columns @ self.coefficients
        weight, self.luck_df = self._left_in_residuals(errors.binaries)
        noise = errors.noise * self._left_in_residuals(errors.programs)[0]
        seen = max(self._residuals @ self._residuals - noise, 0.0) / weight if weight else 0.0
        self.luck_seen = float(seen)
        missing = max(1 - self.luck_df / FEWEST_DF, 0.0)
        self.luck = float(seen + missing * max(errors.assumed_luck - seen, 0.0))

    def contrast(self, weights: Floats) -> Contrast:
        """A weighted sum of the coefficients. Its error is infinite if the rows cannot tell it."""
        errors, by_row = self._errors, weights @ self._solver
        estimate = float(weights @ self.coefficients)
        if not np.allclose(weights @ self._known.T @ self._known, weights, atol=1e-6):
            return Contrast(estimate, math.inf, 0.0)
        luck, noise = (
            float((np.bincount(groups, by_row) ** 2).sum())
            for groups in (errors.binaries, errors.programs)
        )
        df = max(self.luck_df, FEWEST_DF) if luck > _ROUNDING else math.inf
        error = math.sqrt(self.luck * luck + errors.noise * noise)
        return Contrast(estimate, max(error, _ROUNDING), min(df, errors.noise_df))

    def coefficient(self, index: int) -> Contrast:
        return self.contrast(1.0 * (np.arange(len(self.coefficients)) == index))

    def gains(self, candidates: Floats) -> Floats:
        """By how much each of these further columns would lower the residual sum of squares."""
        new = candidates - self._basis @ (self._basis.T @ candidates)
        sizes = (new**2).sum(axis=0)
        return np.asarray((self._residuals @ new) ** 2 / np.where(sizes > 1e-6, sizes, np.inf))

    def _left_in_residuals(self, groups: Groups) -> tuple[float, float]:
        """What a variance of 1 between the groups adds to the residual squares, and its df."""
        counts = np.bincount(groups)
        sums = np.zeros((len(counts), self._basis.shape[1]))
        np.add.at(sums, groups, self._basis)
        explained = (sums**2).sum(axis=1)
        trace = float(counts.sum() - explained.sum())
        squares = counts @ counts - 2 * counts @ explained + ((sums.T @ sums) ** 2).sum()
        return (trace, trace**2 / float(squares)) if trace > 1e-6 else (0.0, 0.0)
