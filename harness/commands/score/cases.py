"""Sorts a table's columns into the true labels, and each system's predictions or scores."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.errors import UsageError, did_you_mean
from harness.model import Caveat
from harness.names import distinct, some
from harness.readers.options import Column
from harness.readers.table.columns import InputTable
from harness.readers.table.headings import plain
from harness.stats.classical.classifiers import Counts
from harness.stats.estimate import Floats
from harness.units import quantity

MAX_CLASSES = 1000  # A confusion matrix grows with the square of this.
# The first of these names that a table has is taken for the true labels.
_TRUTH_NAMES = (
    "truth", "ground truth", "true label", "true class", "y true", "actual", "gold", "expected",
    "true", "label", "labels", "target", "class", "y", "outcome",
)  # fmt: skip
_ID_NAME = re.compile(r"(.* )?id|case|index|idx|row|no|name|file|unnamed.*|")
_YES = {"1", "true", "yes", "y", "t", "positive", "pos", "+"}
_NO = {"0", "-1", "false", "no", "n", "f", "negative", "neg", "-"}


@dataclass(frozen=True, eq=False)
class Cases:
    """`truth`, `positive` and predictions are indexes into `classes`. Scores are floats."""

    classes: Sequence[str]
    truth: Counts
    positive: int | None
    systems: Mapping[str, Counts | Floats]
    caveats: Sequence[Caveat]


@dataclass(frozen=True, eq=False)
class _Column:
    """This holds each distinct cell once, and in `rows` the position of each row's cell."""

    index: int
    name: str
    texts: Sequence[str]
    numbers: Sequence[float | None]
    keys: Sequence[str]
    rows: Counts

    def place(self, table: InputTable, position: int) -> str:
        return table.where(int(np.argmax(self.rows == position)), self.index)


def _key(text: str, number: float | None) -> str:
    """Spell a label one way, so that `1.0` is the class `1`, and `Spam.` the class `spam`."""
    if number is not None:
        return f"{number + 0.0:.15g}"
    return unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(".")


def cases_of(
    table: InputTable, truth: Column | None, systems: Sequence[Column], positive: str | None
) -> Cases:
    """Unless `systems` names them, every column that holds labels or scores is one."""
    truth_index = _truth_index(table) if truth is None else table.column(truth)
    actual = _column(table, truth_index)
    _refuse_gaps(table, actual)
    classes = _Classes(actual)
    positive_class = classes.positive(positive and _key(positive, _number(positive, ".")))
    others = (index for index in range(len(table.header)) if index != truth_index)
    found, skipped = dict[str, Counts | Floats](), []
    for index in map(table.column, systems) if systems else others:
        column, outputs = _column(table, index), None
        if systems or not _is_id(column, classes):
            outputs = _outputs(table, column, classes, positive_class)
        if outputs is not None:
            found[column.name] = outputs
        elif systems:
            raise UsageError(f"'{column.name}' holds neither scores nor labels of '{actual.name}'")
        elif any(column.texts) or column.name != f"column {index + 1}":
            skipped.append(column.name)
    if not found:
        raise UsageError(f"{table.source}: no column holds predictions of '{actual.name}'")
    caveats = [*table.caveats, *_caveats(classes, skipped)]
    return Cases(classes.names, classes.truth, positive_class, found, caveats)


class _Classes:
    """This numbers the true classes first, and then any that only a system predicts."""

    def __init__(self, truth: _Column) -> None:
        keys = set(truth.keys)
        # Then `true` in one column and `1` in another are the same class.
        self._yes_no = keys <= _YES | _NO and len(keys & _YES) <= 1 and len(keys & _NO) <= 1
        self.names: list[str] = []
        self._positions: dict[str, int] = {}
        numbers = [number or 0 for number in truth.numbers]
        for _, key, text in sorted(zip(numbers, truth.keys, truth.texts, strict=True)):
            self._position(key, text)
        self.true_count = len(self.names)
        self.truth = self.of(truth)

    def of(self, column: _Column) -> Counts:
        return np.array(list(map(self._position, column.keys, column.texts)))[column.rows]

    def knows(self, key: str) -> bool:
        if self._yes_no:
            return key in _YES or key in _NO
        return self._positions.get(key, self.true_count) < self.true_count

    def positive(self, key: str | None) -> int | None:
        if key is None:
            return self._positions.get("1") if self._yes_no else None
        if (position := self._positions.get(self._merged(key))) is None:
            raise UsageError(f"no case is truly '{key}'; {did_you_mean(key, self.names)}")
        return position

    def _merged(self, key: str) -> str:
        return str(int(key in _YES)) if self._yes_no and self.knows(key) else key

    def _position(self, key: str, text: str) -> int:
        position = self._positions.setdefault(self._merged(key), len(self.names))
        if position == len(self.names):
            self.names.append(text.removesuffix(".0") if text[:-2].isdecimal() else text)
        if position >= MAX_CLASSES:
            raise UsageError(f"there are over {MAX_CLASSES:,} classes; are these columns labels?")
        return position


def _truth_index(table: InputTable) -> int:
    names = [plain(name) for name in table.header]
    if found := [names.index(name) for name in _TRUTH_NAMES if name in names]:
        return found[0]
    listed = some(table.header, 20)
    raise UsageError(f"{table.source}: name the column of true labels with --truth: {listed}")


def _number(text: str, mark: str) -> float | None:
    value, unit = quantity(text, mark) or (math.nan, "")
    if unit not in ("", "%") or not math.isfinite(value):
        return None
    return value / 100 if unit else value


def _column(table: InputTable, index: int) -> _Column:
    positions: dict[str, int] = {}
    rows = np.array([positions.setdefault(cell, len(positions)) for cell in table.texts(index)])
    mark = table.decimal_mark(index)
    numbers = [_number(text, mark) for text in positions]
    keys = list(map(_key, positions, numbers))
    return _Column(index, distinct(table.header)[index], list(positions), numbers, keys, rows)


def _is_id(column: _Column, classes: _Classes) -> bool:
    if all(map(classes.knows, column.keys)):
        return False
    counts_up = any(column.numbers == list(range(i, i + len(column.rows))) for i in (0, 1))
    return counts_up or bool(_ID_NAME.fullmatch(plain(column.name)))


def _refuse_gaps(table: InputTable, column: _Column) -> None:
    for position, text in enumerate(column.texts):
        if text.casefold() in ("", "na", "n/a", "#n/a", "nan", "null"):
            place = column.place(table, position)
            raise UsageError(f"{place}: no label or score; fill it in or drop the row")


def _outputs(
    table: InputTable, column: _Column, classes: _Classes, positive: int | None
) -> Counts | Floats | None:
    """Return predicted classes or scores, or None if the column is about something else."""
    known = np.array([classes.knows(key) for key in column.keys])
    numbers = np.array(column.numbers, dtype=float)
    is_number, whole = ~np.isnan(numbers), numbers == numbers.round()
    numeric = is_number[column.rows].mean() > 0.5
    if not (known.any() or numeric):
        return None
    _refuse_gaps(table, column)
    two_way = positive is not None or classes.true_count == 2
    stray_class = whole[is_number].all() and known.any() and (classes.true_count > 2 or not two_way)
    if known[is_number].all() or not numeric or stray_class:
        return classes.of(column)
    if not is_number.all():
        position = int(is_number.argmin())
        place, text = column.place(table, position), column.texts[position][:40]
        raise UsageError(f"{place}: '{text}' is not a score")
    if classes.true_count < 2:
        raise UsageError(f"scores take cases of both kinds, but all are '{classes.names[0]}'")
    if positive is None:
        raise UsageError(
            f"column '{column.name}' holds scores: say with --positive which class a high one "
            f"means ({some(classes.names[: classes.true_count])}), or pick --system"
        )
    return numbers[column.rows]


def _caveats(classes: _Classes, skipped: Sequence[str]) -> Iterator[Caveat]:
    if skipped:
        message = f"Not scored: {some(skipped)}. --system names the columns to score."
        yield Caveat("skipped-columns", message)
    if strays := classes.names[classes.true_count :]:
        message = f"Predicted but never true, so counted as errors: {some(strays)}."
        yield Caveat("unknown-labels", message)
