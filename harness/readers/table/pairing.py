"""Lining up the rows of a table's variants."""

import numpy as np
from numpy.typing import NDArray

from harness.errors import UsageError
from harness.readers.table.parser import Table

RowIndexes = NDArray[np.intp]


def by_key(
    table: Table, keys: list[str], rows: list[RowIndexes], *, insist: bool
) -> list[RowIndexes] | None:
    """Each variant's rows in the first one's order of keys, or None if they make no pairs.

    With `insist`, keys that some variant lacks are passed over, and a repeated key is an error.
    """
    places = [{keys[row]: row for row in members.tolist()} for members in rows]
    for place, members in zip(places, rows, strict=True):
        if len(place) < len(members):
            if not insist:
                return None
            row = next(row for row in members if place[keys[row]] != row)
            raise UsageError(
                f"{table.source}, lines {table.lines[row]} and {table.lines[place[keys[row]]]}: "
                f"one variant has the pair '{keys[row][:60]}' twice; if these are different "
                "benchmarks, give --benchmark-column"
            )
    shared = [key for key in places[0] if all(key in place for place in places)]
    if not insist and any(len(place) > len(shared) for place in places):
        return None
    if not shared:
        raise UsageError(f"{table.source}: the variants share no value of the pair column")
    if len(rows) == 1:
        shared.sort(
            key=lambda key: (len(key), key)
        )  # The other variant's file gets this order too.
    return [np.array([place[key] for key in shared], dtype=np.intp) for place in places]
