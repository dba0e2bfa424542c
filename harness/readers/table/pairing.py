"""This module lines up the rows of a table's variants by the cells of the pair column."""

from functools import partial, reduce

import numpy as np

from harness.errors import UsageError
from harness.readers.arrays import Indexes, Texts
from harness.readers.table.columns import InputTable


def by_key(
    table: InputTable, keys: Texts, codes: Indexes, variants: list[Indexes]
) -> list[Indexes] | None:
    """Return each variant's rows in the first one's order of keys, or None if they do not pair.

    `codes` numbers the keys in sorted order. If the user named the pair column, keys that some
    variant lacks are passed over, and a repeated key is an error.
    """
    is_named = table.options.pair is not None
    variants = [rows[codes[rows].argsort(kind="stable")] for rows in variants]
    for rows in variants:
        if (repeats := np.diff(codes[rows]) == 0).any():
            if not is_named:
                return None
            one, other = rows[repeats.argmax() :][:2]
            raise UsageError(
                f"{table.source}, lines {table.lines[one]} and {table.lines[other]}: one variant "
                f"has the pair '{keys[one][:60]}' twice; if these are different benchmarks, "
                "give --benchmark-column"
            )
    shared = reduce(partial(np.intersect1d, assume_unique=True), (codes[rows] for rows in variants))
    if not is_named and any(len(rows) > len(shared) for rows in variants):
        return None
    if not len(shared):
        raise UsageError(f"{table.source}: the variants share no value of the pair column")
    variants = [rows[np.searchsorted(codes[rows], shared)] for rows in variants]
    # A lone variant is sorted by key, with 9 before 10, so that another file gets the same order.
    places = variants[0] if variants[1:] else np.strings.str_len(keys[variants[0]])
    order = places.argsort(kind="stable")
    return [rows[order] for rows in variants]
