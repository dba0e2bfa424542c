"""Any bytes give a sound result, or an error that names the file."""

import gzip
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import files
from harness.commands.shared.columns import table_of
from harness.errors import UsageError
from harness.readers.detect import parse
from harness.readers.options import AUTOMATIC, TableOptions
from tests.readers.tools import tool_outputs as made

CELLS = st.sampled_from(
    [
        "",
        " ",
        "1",
        "0",
        "2.5",
        "3,5",
        "1,000",
        "1.000",
        "-4",
        "1e308",
        "5 ms",
        "6 GB",
        "nan",
        "n/a",
        "timeout",
        "ok",
        "old",
        "new",
        "Total",
        "ms",
        '"',
        '"a,b"',
        "#",
        "---",
        "é",
        "[1]",
        "{",
    ]
)
HEADINGS = st.sampled_from(
    [
        "variant",
        "benchmark",
        "seed",
        "run",
        "size",
        "status",
        "metric",
        "unit",
        "n",
        "mean",
        "sd",
        "time (ms)",
        "memory_mb",
        "old",
        "new",
        "",
        "name",
        "value",
    ]
)
COLUMNS = st.none() | st.integers(0, 4)
OPTIONS = st.just(AUTOMATIC) | st.builds(
    TableOptions,
    value=st.lists(st.integers(1, 4), max_size=2),
    variant=COLUMNS,
    benchmark=COLUMNS,
    pair=COLUMNS,
    unit=st.sampled_from([None, "ms"]),
    decimal=st.sampled_from([None, ".", ","]),
    delimiter=st.sampled_from([None, " ", ","]),
    header=st.none() | st.booleans(),
)
JUNK = st.sampled_from(
    [None, True, 0, -1, 0.5, 1e308, float("nan"), "", "x", "\ud800", [], {}, [[]]]
)


def check(data, options=AUTOMATIC):
    try:
        source = parse(data, "file", options)
    except UsageError as error:
        assert str(error).startswith("file")
        return
    assert source.samples
    assert len({(s.benchmark, s.variant, s.metric.name) for s in source.samples}) == len(
        source.samples
    )
    for sample in source.samples:
        assert np.isfinite(sample.values).all()
        assert sample.n or sample.failures or not sample.decides
        assert not sample.summary or np.isfinite([sample.summary.mean, sample.summary.sd]).all()
        (sample.benchmark + sample.variant + sample.failure_message).encode()


@given(st.binary(max_size=200) | st.text(max_size=200).map(str.encode))
def test_any_bytes(data):
    check(data)
    check(b"\x1f\x8b" + data)


@st.composite
def tables(draw):
    header = draw(st.lists(HEADINGS, min_size=1, max_size=4))
    columns = [st.sampled_from(draw(st.lists(CELLS, min_size=1, max_size=3))) for _ in header]
    rows = draw(st.lists(st.tuples(*columns), max_size=6))
    noise = draw(st.lists(st.lists(CELLS, max_size=5), max_size=1))
    lines = [header] * draw(st.booleans()) + rows
    at = draw(st.integers(0, len(lines)))
    return "\n".join(map(draw(st.sampled_from(",;\t |")).join, lines[:at] + noise + lines[at:]))


@settings(max_examples=400)
@given(tables(), OPTIONS)
def test_any_table(text, options):
    check(text.encode(), options)


def spoil(value, draw):
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 7)) == 7:
        return draw(JUNK)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = spoil(value[key], draw)
    return copy


@settings(max_examples=400)
@given(st.sampled_from(made.DOCUMENTS), st.data())
def test_any_value_in_a_tools_json(document, data):
    check(json.dumps(spoil(document, data.draw)).encode())


@settings(max_examples=300)
@given(st.sampled_from([made.GO, *map(json.dumps, made.DOCUMENTS)]), st.data())
def test_any_damage_to_a_tools_output(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.sampled_from([0, 1, 5, 10_000]))
    check((text[:start] + data.draw(CELLS) + text[end:]).encode())


@given(st.lists(st.integers(1, 10**7), min_size=4, max_size=30), st.data())
def test_a_spoilt_cell_is_reported_with_its_line(hundredths, data):
    delimiter, mark = data.draw(st.sampled_from([",.", ";,", ";.", "\t,", "|."]))
    rows = [f"old{delimiter}{n // 100}{mark}{n % 100:02}" for n in hundredths]
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))

    def load():
        return parse("\r\n".join(["Title", f"variant{delimiter}t", *rows]).encode(encoding), "file")

    np.testing.assert_allclose(load().samples[0].values * 100, hundredths)
    row = data.draw(st.integers(0, len(rows) - 1))
    rows[row] = f"old{delimiter}" + data.draw(st.sampled_from(["1..2", "~5", "#REF!", "oops"]))
    with pytest.raises(UsageError, match=rf"^file, line {row + 3}\b"):
        load()


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_json_is_refused(depth):
    with pytest.raises(UsageError, match="line 1: JSON nested deeper than the limit of 100"):
        parse(b"[" * depth + b"]" * depth, "file")


def test_a_gzip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_DATA_BYTES", 2**20)
    with pytest.raises(UsageError, match="unpacks to more than the limit of 1 MB"):
        parse(gzip.compress(b"1\n" * 2**20), "file")


def test_a_very_wide_table_is_refused():
    with pytest.raises(UsageError, match="limit of 1000 columns"):
        parse((b"1;" * 1001 + b"\n") * 3, "file")


def test_standard_input_needs_no_heavy_import():
    program = (
        "import sys; from harness.readers.detect import read; "
        "print(read('-').samples[0].variant, *sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], input=b"4\n5\n", capture_output=True)
    assert done.stdout.startswith(b"stdin ")
    assert not re.search(rb"\b(scipy|matplotlib|pydantic)\b", done.stdout)


@given(st.lists(st.sampled_from(["µs", "é", "±", "€", "–", "\n", "1,5", "# coding: cp1252"])))
def test_a_few_symbols_do_not_confuse_the_encoding(pieces):
    text = "".join(pieces) + "\n1"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        assert files.decode(text.encode(encoding), "file") == text


def test_half_a_surrogate_pair_in_a_cell_is_escaped():
    assert table_of({"name": ["a\ud800"]}, "f", AUTOMATIC).texts(0) == ["a\\ud800"]
