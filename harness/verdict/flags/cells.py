"""Runs of many flag sets, boiled down to one figure for each set and benchmark."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.model import loss_sign
from harness.stats.estimate import Floats
from harness.stats.factorial.rounds import Levels, levels_of
from harness.tracks import Subject, Track


@dataclass(frozen=True)
class Block:
    """Sets that ran in the same rounds, and so can be compared. Losses are logarithms.

    `losses` has a row for each subject and a column for each variant. More is always worse.
    """

    variants: tuple[str, ...]
    losses: Floats
    variances: Floats  # By subject: what run noise adds to each loss.
    df: float
    stalls: Floats  # By variant: the loss from rare bad runs, which `losses` leaves out.

    @property
    def noise(self) -> float:
        """The variance of a set's mean loss, were the subjects' noises independent."""
        return float(self.variances.mean()) / len(self.variances)


@dataclass(frozen=True)
class Cell:
    """One flag set. Its figures are those of `variant` in `block`, which may be its twin."""

    values: Mapping[str, str]
    block: int
    variant: str
    binary: str


def leading_subjects(
    tracks: Mapping[Subject, Mapping[str, Track]], variants: Iterable[str]
) -> list[Subject]:
    """Each benchmark's first deciding figure, of those that all these variants have."""
    found: dict[str, Subject] = {}
    variants = list(variants)
    for subject, by_variant in tracks.items():
        if subject.decides and all(by_variant.get(name) for name in variants):
            found.setdefault(subject.name, subject)
    return list(found.values())


def block_of(
    tracks: Mapping[Subject, Mapping[str, Track]],
    subjects: Sequence[Subject],
    variants: Sequence[str],
    build: int = 0,
) -> Block | None:
    """From the first rounds, in which every variant ran. None if a subject has no such round.

    A variant that was dropped stopped on a bad run, and the others went on in other conditions.
    So no round counts from the first that lacks one.
    """
    found = [
        _levels([tracks[s][name] for name in variants], build, loss_sign(s.metric.better))
        for s in subjects
    ]
    levels = [each for each in found if each]
    if not subjects or len(levels) < len(subjects):
        return None
    losses = np.array([each.values for each in levels])
    variances = np.array([each.variance for each in levels])
    stalls = np.mean([each.stalls for each in levels], axis=0)
    return Block(tuple(variants), losses, variances, min(each.df for each in levels), stalls)


def _levels(tracks: Sequence[Track], build: int, sign: int) -> Levels | None:
    rounds: list[list[tuple[float, int]]] = []
    for index in sorted({index for track in tracks for index in track}):
        entries = [track[index] for track in tracks if index in track]
        if len(entries) < len(tracks):
            if rounds:
                break
        elif entries[0][0].build == build and all(value > 0 for _, value in entries):
            rounds.append([(value, run.position) for run, value in entries])
    if not rounds:
        return None
    table = np.array(rounds)
    return levels_of(sign * np.log(table[..., 0]), table[..., 1])
