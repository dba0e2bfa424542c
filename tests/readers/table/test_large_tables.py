"""A table is parsed in blocks, which must not show in the values or in the line numbers."""

import tracemalloc

import pytest

from harness.errors import UsageError
from harness.readers.detect import parse
from harness.readers.table import rows


def load(text):
    return parse(text.encode(), "f")


def values(text):
    return {sample.variant: list(sample.values) for sample in load(text).samples}


@pytest.mark.parametrize("note", ["x", '"a, ""b"""', '"two\nlines"', '5" disk'])
def test_line_numbers_hold_across_blocks(note):
    body = [f"old,{i % 9}.5,{note if i % 1000 == 7 else ''}" for i in range(30_000)]
    text = "\n".join(["variant,time,notes", *body, "", "# the end", "old,2.5", ""])
    assert values(text) == {"f": [*(i % 9 + 0.5 for i in range(30_000)), 2.5]}
    last = text.count("\n") + 1
    for row, problem in (("old,x", "not a number"), ('old,"1\n2', "quote"), ("a,1,,2", "4 cells")):
        with pytest.raises(UsageError, match=f"line {last}.*{problem}"):
            load(text + row)


@pytest.mark.parametrize("row", ['#N/A,"x', '4,"x"y', ' "4,x'])
def test_a_stray_quote_swallows_no_rows(row):
    with pytest.raises(UsageError, match="line 3: a quote"):
        load(f"time,notes\n1,a\n{row}\n2,b\n3,c\n")


def test_quotes_in_comments_and_between_spaces():
    assert values('# it, "began\nold,new\n1,2\n# 5,"6\n3,4\n') == {"old": [1, 3], "new": [2, 4]}
    spaced = 'variant time\n"a b" 1\u00a0200,5\n"a b" 2\nc 3\n'
    assert values(spaced) == {"a b": [1200.5, 2], "c": [3]}


def test_one_late_decimal_comma_among_whole_numbers():
    assert values("time\n" + "5\n" * 9999 + "2,5\n")["f"][-1] == 2.5


def test_a_long_single_row():
    assert values(",".join(["1.5"] * 5000)) == {"f": [1.5] * 5000}


def test_long_labels_and_shuffled_seeds_are_paired():
    old, new = "a baseline with a long name", "a candidate with a long name"
    body = [f"{old},seed number {i:020},{i}" for i in range(9000)]
    body += [f"{new},seed number {i:020},{i + 1}" for i in reversed(range(9000))]
    found = values("\n".join(["variant,seed,time", *body]))
    assert found == {old: list(range(9000)), new: list(range(1, 9001))}


@pytest.mark.parametrize("text", ["1\n" * 101, "a,b\n" + "1,2\n" * 51, "1;" * 101])
def test_too_many_cells_are_refused(monkeypatch, text):
    monkeypatch.setattr(rows, "MAX_CELLS", 100)
    with pytest.raises(UsageError, match="limit of 100 cells"):
        load(text)


def test_a_row_takes_few_bytes_of_memory():
    text = "variant,seed,time\n" + "".join(f"v{i % 2},{i // 2},{i}.5\n" for i in range(200_000))
    load("1\n2\n")  # Imports are not counted.
    tracemalloc.start()
    try:
        assert load(text).paired
        assert tracemalloc.get_traced_memory()[1] / 200_000 < 150  # Ten million fit in 1.5 GB.
    finally:
        tracemalloc.stop()
