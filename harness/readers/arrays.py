"""These types and functions serve columns of text that are held in NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Texts = NDArray[Any]  # Its dtype is StringDType, which NumPy's type hints cannot yet express.
Indexes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def encode(*columns: Texts) -> Indexes:
    """Number the distinct rows from 0 in sorted order, and return each row's number."""
    if columns[1:]:
        return encode(encode(columns[0]).astype(np.int64) * len(columns[0]) + encode(*columns[1:]))
    order = columns[0].argsort(kind="stable")  # numpy.unique would take twice the memory.
    ordered, codes = columns[0][order], np.zeros(len(order), np.int32)
    codes[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1], dtype=np.int32)
    return codes


def group_rows(*columns: Texts) -> list[Indexes]:
    """Return the rows of each distinct combination of cells, in order of first appearance."""
    codes = encode(*columns)
    groups = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return sorted(groups, key=lambda rows: rows[0])
