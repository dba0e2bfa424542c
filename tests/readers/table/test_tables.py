import argparse

import numpy as np
import pytest

from harness.cli.table_options import add_dialect_options, add_table_options, table_options
from harness.errors import UsageError
from harness.model import Dependence
from harness.readers.detect import parse
from harness.readers.options import TableOptions
from harness.readers.table.parser import read_table


def load(text, **options):
    return parse(text if isinstance(text, bytes) else text.encode(), "f", TableOptions(**options))


def values(text, **options):
    """By variant, with the benchmark in front if there is one."""
    return {
        f"{s.benchmark} {s.variant}".strip(): pytest.approx(list(s.values))
        for s in load(text, **options).samples
        if s.decides
    }


def codes(text, **options):
    return [caveat.code for caveat in load(text, **options).caveats]


@pytest.mark.parametrize(
    "text",
    [
        "1.5\n2.25\n1200",
        "# note\n 1.5\t\n\n2.25\r\n1.2e3\r\n",
        "value\n1,5\n2,25\n1200\n",
        "My results\n\nvalue\n-----\n1.5\n2.25\n1,200.0\n",
        "1.5,2.25,1200",
        "1.5 2.25 1200\n",
        "1,5; 2,25; 1.200",
        "[1.5, 2.25, 1200]",
        "starting\n[\n1.5, 2.25, 1200\n]\ndone",
        '{"note": "x", "series": [1.5, 2.25, 1200]}',
        "run,value\n1,1.5\n2,2.25\n3,1200\n",
        "Lauf;Zeit (s)\n1;1,5\n2;2,25\n3;1\u00a0200\n",
        ",0\n0,1.5\n1,2.25\n2,1200\n",
        "value\n1.5\nvalue\n2.25\n1200\n",
        "\x1b[32m1.5\x1b[0m\n2.25\n1200\n",
    ],
)
def test_one_sample(text):
    assert values(text) == {"f": [1.5, 2.25, 1200]}
    assert load(text).samples[0].dependence is Dependence.UNKNOWN


WIDE = "old (ms),new (ms)\n1500.5,12\n20,30.25\n"


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        WIDE.encode("utf-8-sig"),
        WIDE.replace("\n", "\r\n").encode("utf-16"),
        "old [µs];new [s]\n1500500;0,012\n20000;0,03025\n".encode("cp1252"),
        "Report,\n,\nold_ms,new_ms,\n1500.5,12,\n,,\n20,30.25,\n",
        "sep=;\nold ms;new ms\n1.500,5;12\n20;30,25\n",
        'old,new\n"1,500.5 ms" ,12ms\n0.02 s,30250 us\n',
        '#TYPE X\n"old ms","new ms"\n"1500,5","12"\n"20","30,25"\n',
        "old\tnew\nms\tms\n1500.5\t12\n20\t30.25\n",
        "| old (ms) | new (ms) |\n|---|--:|\n| 1500.5 | 12 |\n| 20 | 30.25 |\n",
        "old (ms)   new (ms)\n1500,5   12\n20   30,25\n",
        "old new\n0m1.5005s 12 ms\n20 ms 30.25 ms\n",
        "# old_ms,new_ms\n1500.5,12\n20,30.25\n",
        "query,old_ms,new_ms,speedup\nq1,1500.5,12,125\nq2,20,30.25,0.7\n",
        "variant,seed,time_ms\nold,7,1500.5\nnew,9,30.25\nold,9,20\nnew,7,12\n",
        "workload,variant,time_ms\na,old,1500.5\na,new,12\nb,old,20\nb,new,30.25\n",
        "impl,seed,value,unit\nold,1,1.5005,s\nold,2,20,ms\nnew,1,12,ms\nnew,2,30.25,ms\n",
    ],
)
def test_tables_as_people_save_them(text):
    source = load(text)
    assert values(text) == {"old": [1.5005, 0.02], "new": [0.012, 0.03025]}
    assert source.paired
    assert source.caveats == ()
    assert {sample.metric.unit for sample in source.samples} == {"s"}


def test_long_form_names_benchmarks_with_their_parameters():
    rows = "".join(f"{n},sort,{v},{r},{n + r}\n" for n in (10, 20) for v in "ab" for r in (1, 2))
    text = "size,benchmark,variant,run,time\n" + rows
    assert values(text) == {
        "sort/size=10 a": [11, 12],
        "sort/size=10 b": [11, 12],
        "sort/size=20 a": [21, 22],
        "sort/size=20 b": [21, 22],
    }
    assert not load(text).paired  # A run number says nothing about which runs belong together.


def test_look_alikes():
    assert values("gcc,clang\n1,2\n2,4\n3,6\n") == {"gcc": [1, 2, 3], "clang": [2, 4, 6]}
    assert values("name\ttime\nBenchmarkA\t12.5\nBenchmarkA\t13.5\n") == {"f": [12.5, 13.5]}
    timed = load("real\t0m2.0s\nuser\t0m1.0s\n\n" * 2).samples
    assert [(s.variant, s.metric.name, s.n) for s in timed] == [("f", "real", 2), ("f", "user", 2)]


def test_a_first_row_of_rates_is_no_row_of_units():
    assert values("old,new\n5 MB/s,6 MB/s\n7MBps,8MBps\n") == {"old": [5e6, 7e6], "new": [6e6, 8e6]}


def test_version_numbers_stay_as_typed():
    assert values("version,time\n3.10,5\n3.10,6\n3.9,7\n3.9,8\n") == {"3.10": [5, 6], "3.9": [7, 8]}
    assert values("benchmark,3.10,3.9\na,5,7\nb,6,8\n") == {"3.10": [5, 6], "3.9": [7, 8]}
    assert values("3.10,3.9\n5,7\n6,8\n", header=True) == {"3.10": [5, 6], "3.9": [7, 8]}


def test_metric_columns_are_not_variants():
    source = load("memory (MB),time (ms)\n5,1\n6,2\n")
    assert [(s.variant, s.metric.name, s.metric.unit, s.decides) for s in source.samples] == [
        ("f", "time", "s", True),
        ("f", "memory", "B", False),
    ]


def test_a_metric_column_parts_the_rows():
    text = "variant,metric,value\n" + "".join(
        f"{v},latency_ms,{n}\n{v},throughput,{n}00\n" for v in "ab" for n in (1, 2)
    )
    found = {(s.variant, s.metric.name, s.metric.better): s.values[1] for s in load(text).samples}
    assert found["b", "latency", "lower"] == 0.002
    assert found["a", "throughput", "higher"] == 200


@pytest.mark.parametrize(
    ("heading", "name", "unit", "better"),
    [
        ("Time (ms)", "time", "s", "lower"),
        ("time_us", "time", "s", "lower"),
        ("timeMs", "time", "s", "lower"),
        ("time/ms", "time", "s", "lower"),
        ("time in seconds", "time", "s", "lower"),
        ("ms", "time", "s", "lower"),
        ("time_min", "time min", "", "lower"),
        ("time (B)", "time b", "", "lower"),
        ("items", "items", "", "lower"),
        ("requests_per_sec", "throughput", "requests/s", "higher"),
        ("MB/s", "throughput", "B/s", "higher"),
        ("ns/op", "time", "s/op", "lower"),
        ("throughput", "throughput", "", "higher"),
        ("# none", "value", "", "lower"),
    ],
)
def test_headings(heading, name, unit, better):
    metric = load(f"{heading}\n4\n5\n").samples[0].metric
    assert (metric.name, metric.unit, metric.better) == (name, unit, better)


def test_options_name_the_columns():
    text = "a ; 9 ; 1\na ; 9 ; 2\nb ; 9 ; 3\n"
    found = values(text, value=3, benchmark="1", unit="ms")
    assert found == {"a f": [0.001, 0.002], "b f": [0.003]}
    assert load(text, value=[3], better="higher").samples[0].metric.better == "higher"
    assert values("1,5\n2,5\n", decimal="comma") == {"f": [1.5, 2.5]}
    assert values("1,5\n2,5\n", delimiter="comma") == {"column 1": [1, 2], "column 2": [5, 5]}
    assert values("runs,2\nname,time\na,3\na,4\n", skip_lines=1) == {"f": [3, 4]}


@pytest.mark.parametrize(
    "text",
    [
        "variant,time\na,1\na,2\nb,timeout\nb,3\n",
        "variant,time,exit_code\na,1,0\na,2,0\nb,0.001,1\nb,3,0\n",
        "variant,time,status\na,1,ok\na,2,OK\nb,???,failed\nb,3,ok\n",
        "variant,time,success\na,1,1\na,2,true\nb,0.001,0\nb,3,yes\n",
    ],
)
def test_failed_runs_are_never_timings(text):
    assert values(text) == {"a": [1, 2], "b": [3]}
    assert [sample.failures for sample in load(text).samples] == [0, 1]


@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        ("old,new\n1,2\nn/a,4\n5,6\n", "incomplete-pairs", {"old": [1, 5], "new": [2, 6]}),
        ("old,new\n1,2\n3\n5\n7\n", "missing-values", {"old": [1, 3, 5, 7], "new": [2]}),
        ("run,t\n1,4\n2,5\n3,6\nTotal,15\n", "summary-rows", {"f": [4, 5, 6]}),
        (
            "q,old,new\na,1,2\nb,3,4\nmean,2,3\nmax,3,4\n",
            "summary-rows",
            {"old": [1, 3], "new": [2, 4]},
        ),
        ("variant,t\na,\na,2\na,3\n", "missing-values", {"f": [2, 3]}),
        ("4\n# 99\n5\n", "commented-rows", {"f": [4, 5]}),
        ("took 3.5 first\n4\n5\n", "title-rows", {"f": [4, 5]}),
        ("30 runs\n4\n5\n", "title-rows", {"f": [4, 5]}),
        ("runs,2\nq,old,new\na,1,2\nb,3,4\n", "title-rows", {"old": [1, 3], "new": [2, 4]}),
        ("variant,t\na,1\nA,2\na,3\n", "similar-labels", {"a": [1, 3], "A": [2]}),
        ("old,new\n4,\n5,\n", "empty-columns", {"f": [4, 5]}),
    ],
)
def test_no_row_is_left_out_silently(text, code, expected):
    assert values(text) == expected
    assert code in codes(text)


def test_columns_of_different_lengths_are_not_paired():
    assert not load("old,new\n1,2\n3,4\n5,\n").paired


def test_a_pair_column_gives_two_files_one_order():
    one, other = (load(f"k,t\n{rows}", pair="k") for rows in ("b,2\na,1\n", "a,3\nb,4\n"))
    assert list(one.pair_keys[""]) == list(other.pair_keys[""]) == ["a", "b"]
    assert list(one.samples[0].values) == [1, 2]


def test_a_table_of_summaries():
    old, new = load("name;n;mean (ms);sd\nold;30;12,5;0,5\nnew;20;11;2\n").samples
    assert (old.variant, old.metric.name, old.n, new.n) == ("old", "time", 30, 20)
    assert (old.summary.mean, old.summary.sd) == pytest.approx((0.0125, 0.0005))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,5\n2,5\n", "line 1.*--decimal comma or --delimiter comma"),
        ("a\tb\n1,200\t1,300\n", "line 2.*--decimal"),
        ("t\n980\n1.020\n990\n", "line 3.*--decimal"),
        ("a;b\n1.5;2\n1,5;2\n", "line 3.*decimal mark"),
        ("old,new\n1,5,2,5\n", "line 2: 4 cells"),
        ("old new\n1 2\n3 4\n5 6\n7\n", "line 5: a cell is missing"),
        ("1\n2\nthree\n4\n", "line 3: 'three' is not a number"),
        ("about 1\n2\n3\n", "line 1: 'about 1'"),
        ("time\noops\n2\n3\n", "line 2: 'oops'"),
        ("query,time\nq1,oops\nq2,2\nq3,3\n", "line 2.*'oops'"),
        ("oops,1\n4,2\n5,3\n", "line 1.*'oops'.*--header"),
        ("#DIV/0!\n2\n3\n", "line 1: '#DIV/0!'"),
        ("1\ninf\n", "line 2: 'inf'"),
        ("1\n1e999\n", "line 2: '1e999'"),
        ("1 ms\n2 MB\n", "line 2.*line 1.*units differ"),
        ("1 ms\n2\n", "line 2.*--unit"),
        ('a,t\n"x,1\ny,2\n', "line 2: a quote"),
        ("a;1;2\na;3;4\n", "column 2, column 3.*--value-column"),
        ("old_time,new_time,old_mem,new_mem\n4,5,6,7\n", "--value-column"),
        ("old (ms),new\n4,5\n", "different units"),
        ("os,cc,t\na,x,1\na,y,2\nb,x,3\nb,y,4\n", "'os', 'cc'.*--variant-column"),
        ("variant,t\na,1\n,2\nb,3\na,4\n", "line 3.*label is missing"),
        ("t,status\n1,ok\n2,odd\n", "line 3.*'odd'"),
        ("name,mean,sd\na,1,2\n", "no column n"),
        ("old,new\n", "line 1: no rows"),
        ("just\nwords\n", "no column of measurements"),
        (" \n", "empty"),
        ("PK\x03\x04", "save the table as CSV"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(text, message):
    with pytest.raises(UsageError, match=f"^f.*{message}"):
        load(text)


@pytest.mark.parametrize("mark", ".,")
def test_a_long_column_reads_like_a_short_one(mark):
    numbers = np.random.default_rng(1).lognormal(size=20_000).round(5)
    text = "Title\ntime (ms)\n" + "\n".join(map(str, numbers)).replace(".", mark)
    (sample,) = load(text).samples
    np.testing.assert_allclose(sample.values, numbers / 1000)
    for spoilt in ("1e999", "1 2", "1..2", "x"):
        with pytest.raises(UsageError, match="line 20003"):
            load(f"{text}\n{spoilt}\n1\n")


def test_read_table(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("Results\n\nDate;Label;Time (ms)\n2024-01-02;cat;1,5\n\n2024-01-03;dog;\n")
    table = read_table(path)
    assert table.header == ("Date", "Label", "Time (ms)")
    assert list(table.lines) == [4, 6]
    assert [table.column(name) for name in ("time", "Time (ms)", "3", 3)] == [2] * 4
    assert [table.is_numeric(i) for i in range(3)] == [False, False, True]
    assert table.texts(1) == ["cat", "dog"]
    numbers, unit = table.numbers(2, gaps=True)
    assert (numbers[0], np.isnan(numbers[1]), unit) == (0.0015, True, "s")
    with pytest.raises(UsageError, match=r"t.csv, line 6, column 'Time \(ms\)': the cell is empty"):
        table.numbers(2)
    with pytest.raises(UsageError, match="did you mean 'Label'"):
        table.column("Lable")


@pytest.mark.parametrize(("top", "rows"), [("truth,guess\n", 3), ("", 3), ("Title\na,b\n", 3)])
def test_a_table_of_words(tmp_path, top, rows):
    (tmp_path / "t").write_text(top + "cat,dog\ndog,dog\ncat,cat\n")
    assert len(read_table(tmp_path / "t").lines) == rows


def test_command_line_options():
    full, dialect = argparse.ArgumentParser(), argparse.ArgumentParser()
    add_table_options(full)
    add_dialect_options(dialect)
    args = full.parse_args(["--value-column", "a", "--value-column", "2", "--no-header"])
    assert table_options(args) == {"value": ["a", "2"], "header": False}
    assert (
        TableOptions(**table_options(dialect.parse_args(["--delimiter", "tab"]))).delimiter == "\t"
    )
    with pytest.raises(UsageError, match="decimal mark"):
        TableOptions(decimal=";")
