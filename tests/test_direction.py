"""Which way is better, which side is the baseline, and what a printed figure means."""

import json
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.direction import good_direction
from harness.errors import UsageError
from harness.measure.output.printed import read_metric
from harness.readers.detect import parse
from harness.spec.schema import MetricSource
from tests.readers.made import columns, go, google, noisy, write

HIGHER = """hit_rate, cacheHitRatio, recall, recall@10, qps, FLOPS, GFLOPS, speedup, p99 throughput,
    memory bandwidth, requests_per_sec, widgets/s, tokens per second, frame rate, success rate,
    instructions per cycle, ops/joule, MB/s, bytes_per_second, top1 accuracy, hits/op,
    pass rate, power efficiency, widgets (higher is better)"""
LOWER = """cost, size, bytes, instructions, allocations, latency, p99, loss, miss rate, error_rate,
    cache misses, time to first hit, hit latency, seconds per request, ms/token, cycles/byte,
    dropped frames per second, errors/s, page faults/s, context switches per second, allocs/op,
    binary_size, peak memory, text-bytes, false positive rate, read/write latency, value, t,
    responsetime, score (lower is better)"""
OPEN = """widgets, count, requests, rate, ratio, compression ratio, size ratio, free memory,
    bytes saved, cpu utilization, time between failures, time to failure, uptime, error score,
    throughput_s, samples_s, writes_sec, ops_ms,
    alloc MB/s, tokens_s, batch size, bytes processed, latency reduction, mean widgets, idle time,
    requests before failure, %"""


@pytest.mark.parametrize(("names", "better"), [(HIGHER, "higher"), (LOWER, "lower"), (OPEN, None)])
def test_what_a_name_settles(names, better):
    found = {name.strip(): good_direction(name) for name in names.split(",")}
    assert found == dict.fromkeys(found, better)


@pytest.mark.parametrize(
    ("name", "unit", "better"),
    [
        ("score", "ms", "lower"),
        ("widgets", "MB", "lower"),
        ("widgets", "Mbps", "higher"),
        ("size", "MB/s", "higher"),
        ("allocation", "MB/s", None),
        ("throughput", "MB", None),
        ("battery life", "h", None),
        ("latency", "req/s", None),
    ],
)
def test_what_a_unit_settles(name, unit, better):
    assert good_direction(name, unit) == better


@pytest.mark.parametrize(
    ("heading", "code"),
    [("hit_rate", 1), ("recall", 1), ("errors/s", 0), ("miss_rate", 0), ("widgets", 2)],
)
@pytest.mark.parametrize("form", ["files", "long", "wide", "json", "go", "history"])
def test_one_rule_for_a_figure_that_halves(cli, form, heading, code):
    old, new = noisy(100, 40), noisy(50, 40)
    if form == "files":
        words = "compare", columns("a", **{heading: old}), columns("b", **{heading: new})
    elif form == "long":
        table = {"variant": ["old"] * 40 + ["new"] * 40, heading: [*old, *new]}
        words = "compare", columns("t", **table)
    elif form == "wide":
        words = "compare", columns("t", **{f"old {heading}": old, f"new {heading}": new})
    elif form == "json":
        words = "compare", write("a", {heading: old}), write("b", {heading: new})
    elif form == "go":
        words = "compare", go("a", old, heading), go("b", new, heading)
    else:
        words = "history", columns("t", **{heading: [*old, *new[:8]]}), "--no-remember"
    done = cli(*words)
    assert done.code == code, done.text
    if code == 2:
        assert "'widgets'; give --better" in done.text
        assert [cli(*words, "--better", way).code for way in ("higher", "lower")] == [1, 0]


@pytest.mark.parametrize(
    ("name", "regex", "line"),
    [
        ("hit_rate", r"(\S+)", "{}"),
        ("recall", r"(\S+)", "{}"),
        ("bytes", r"bytes/sec: (\S+)", "bytes/sec: {}"),
        ("served", r"(\d+) requests per second", "{} requests per second"),
    ],
)
def test_a_printed_figure_that_halves_is_worse(name, regex, line):
    variants = {"old": f"echo {line.format(90)}", "new": f"echo {line.format(45)}"}
    spec = {"variants": variants, "metrics": {name: {"regex": regex}}, "replications": 5}
    assert harness.run(spec, out="out").verdict == "worse"


def printing(old, new, **keys):
    spec = {"variants": {"old": f"echo {old}", "new": f"echo {new}"}, "replications": 5, **keys}
    return write("spec.yaml", spec)


@pytest.mark.parametrize(
    ("name", "unit", "code"),
    [("widgets", "", 2), ("widgets", "ms", 0), ("speed", "ms", 0), ("result", "MB/s", 1)],
)
def test_the_printed_unit_has_the_last_word(cli, name, unit, code):
    done = cli("run", printing(f"90 {unit}", f"45 {unit}", metrics={name: {"regex": r"(\d+)"}}))
    assert (done.code, "`better`" in done.text) == (code, code == 2)


def test_a_stored_side_figure_is_asked_about_once_it_decides(cli):
    metrics = {"cost": {"regex": r"^(\d+)"}, "widgets": {"regex": r"(\d+)$"}}
    spec = printing("5 90", "5 45", metrics=metrics, decide_on="cost")
    assert cli("run", spec, "--out", "out").code == 0
    assert cli("compare", "out", "--metric", "widgets").code == 2
    assert cli("compare", "out", "--metric", "widgets", "--better", "higher").code == 1


def test_a_parsed_figure_is_asked_about(cli):
    lines = "BenchmarkA 1 90 widgets", "BenchmarkA 1 45 widgets"
    assert cli("run", printing(*lines, parse=True)).code == 2
    declared = {"widgets": {"better": "higher"}}
    assert cli("run", printing(*lines, parse=True, metrics=declared)).code == 1


def test_a_named_sequence_in_a_history():
    assert harness.history({"hit_rate": [*noisy(90, 40), *noisy(45, 8)]}).exit_code == 1


def test_gos_qps_and_googles_flops(cli):
    assert cli("compare", go("a", noisy(1000), "qps"), go("b", noisy(500), "qps")).code == 1
    files = google("a", FLOPS=2e9, odd=8), google("b", FLOPS=1e9, odd=4)
    assert cli("compare", *files).code == 0  # A side figure needs no direction.
    assert cli("compare", *files, "--metric", "counter FLOPS").code == 1
    assert cli("compare", *files, "--metric", "counter odd").code == 2
    assert cli("compare", *files, "--metric", "counter odd", "--better", "higher").code == 1


@pytest.mark.parametrize("unit", ["hits", "widgets", "misses"])
@pytest.mark.parametrize(("first", "second", "code"), [("", "higher", 1), ("higher", "", 1)])
def test_a_unit_line_in_one_file_holds_for_both(cli, unit, first, second, code):
    old, new = (f"Unit {unit} better={way}\n" * bool(way) for way in (first, second))
    files = go("a", noisy(1000), unit, old), go("b", noisy(500), unit, new)
    assert cli("compare", *files).code == code


def test_unit_lines_that_disagree_are_asked_about(cli):
    old, new = (f"Unit hits better={way}\n" for way in ("lower", "higher"))
    assert cli("compare", go("a", noisy(9), "hits", old), go("b", noisy(5), "hits", new)).code == 2


def test_variants_names_say_nothing_of_the_direction(cli):
    assert cli("compare", columns("t", gcc=noisy(10), clang=noisy(20))).code == 1
    assert cli("compare", columns("a", gcc=noisy(10)), columns("b", clang=noisy(20))).code == 1


def test_opposed_columns_are_metrics_unless_both_are_times(cli):
    done = cli("compare", columns("t", hit_rate=noisy(90), miss_rate=noisy(10)))
    assert (done.code, "--value-column" in done.text) == (2, True)
    assert cli("compare", columns("t", hit_ms=noisy(10), miss_ms=noisy(90))).code == 1


def test_an_answer_about_one_series_leaves_the_time_beside_it_alone(cli):
    table = columns("t", time=[*noisy(10, 40), *noisy(20, 8)], widgets=noisy(5, 48))
    assert cli("history", table, "--no-remember").code == 2
    assert cli("history", table, "--no-remember", "--better", "higher").code == 1


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("feature", "main"),
        ("candidate", "reference"),
        ("PR 123", "origin/master"),
        ("after_ms", "before_ms"),
        ("main", "v1.2"),
        ("patched", "vanilla"),
        ("current", "previous"),
        ("HEAD", "HEAD~1"),
        ("my-parser", "main"),
        ("access-control", "main"),
        ("remove-old-cache", "master"),
        ("stable-sort", "main"),
        ("new-algo", "old-impl"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_names_tell_the_baseline(cli, new, old, step):
    sides = dict([(new, noisy(150)), (old, noisy(100))][::step])
    long = {"variant": np.repeat(list(sides), 10), "time": np.concatenate(list(sides.values()))}
    assert cli("compare", columns("wide", **sides)).code == 1
    assert cli("compare", columns("long", **long)).code == 1


def test_a_baseline_that_the_names_do_not_tell_is_said(cli):
    table = columns("t", gcc=noisy(150), clang=noisy(100))
    assert "'gcc' was taken as the baseline. If another one is, give --baseline" in (
        cli("compare", table).text
    )
    assert "was taken" not in cli("compare", table, "--baseline", "gcc").text
    assert "was taken" not in cli("compare", columns("t", new=noisy(1), old=noisy(1))).text
    files = columns("new.csv", time=noisy(2)), columns("old.csv", time=noisy(1))
    assert "'new.csv' was taken as the baseline" in cli("compare", *files).text


@pytest.mark.parametrize(("names", "code"), [(("./new", "./old"), 1), (("head f", "sed q f"), 0)])
def test_commands_keep_their_order_unless_both_are_named(cli, names, code):
    results = [{"command": c, "times": noisy(t)} for c, t in zip(names, (2, 1), strict=True)]
    assert cli("compare", write("h", {"results": results})).code == code


@pytest.mark.parametrize(
    ("regex", "output", "value", "unit"),
    [
        (r"([\d.]+)", "950.00", 950, ""),
        (r"([\d.]+)", "1.20k", 1200, ""),
        (r"([\d.]+)", "1,234,567.5", 1234567.5, ""),
        (r"n=(\d+)", "n=1,234 in all", 1234, ""),
        (r"n=(\d+)", "n=12.5 Transactions", 12.5, ""),
        (r"^(\d+),", "12,345,678", 12, ""),
        (r"([\d.]+) req/s", "did 1,234.5 req/s", 1234.5, "req/s"),
        (r"rate ([\d.]+)", "rate 1.2k req/s", 1200, "req/s"),
        (r"rate ([\d.]+)", "rate 1.5 Mops/s", 1.5e6, "ops/s"),
        (r"real\s+([\d.]+)", "real\t1m2.5s", 62.5, "s"),
        (r"([\d.]+)s", "took 1h2m3.5s", 3723.5, "s"),
        (r"took (\d+)", "took 2 min 5 s", 125, "s"),
        (r"(\S+)elapsed", "0.1user 0:01.50elapsed", 1.5, "s"),
        (r"([\d.]+)user", "0.25user 0:01.50elapsed", 0.25, ""),
        (r"read (\d+)", "read 1 row", 1, ""),
        (r"t=(\d+)", "t=12 ops/s: 300", 12, ""),
        (r"clock (\d+)", "clock 1.2 GHz", 1.2e9, "Hz"),
        (r"wall: ([\d.]+)", "wall: 1:02:03", 3723, "s"),
        (r"Latency\s+([\d.]+)", "Latency 1.20s 300.00ms", 1.2, "s"),
        (r"p99:(\S+)", "p99:12.5ms", 0.0125, "s"),
        (r"([\d.]+) ms", "p99:12.5 ms", 0.0125, "s"),
        (r"(?P<value>[\d.]+) *(?P<unit>\w+)", "5 ms", 0.005, "s"),
        (r"net (\d+)", "net 100 Mb/s", 12.5e6, "B/s"),
        (r"net (\d+)", "net 100 MB/s", 100e6, "B/s"),
        (r"net (\d+)", "net 800 Mbits/sec", 100e6, "B/s"),
        (r"net (.+)", "net 8 Gbps", 1e9, "B/s"),
    ],
)
def test_a_figure_is_read_as_tools_print_it(regex, output, value, unit):
    found = read_metric(MetricSource(regex=regex), [write("out", output)])
    assert found == (pytest.approx(value), unit)


@pytest.mark.parametrize("output", ["12,5", "0,987", "1.2.3"])
def test_a_figure_that_goes_on_strangely_is_not_cut_short(output):
    with pytest.raises(UsageError, match=f"'{output}' is not a number"):
        read_metric(MetricSource(regex=r"n=(\d+)"), [write("out", f"n={output}")])


def test_a_suffix_in_a_real_run():
    variants = {"old": "echo 950.00", "new": "echo 1.20k"}
    spec = {"variants": variants, "metrics": {"qps": {"regex": r"([\d.]+)"}}, "replications": 5}
    (found,) = harness.run(spec, out="out").outcome.deciding
    assert (found.verdict, found.change.estimate) == ("better", pytest.approx(1200 / 950 - 1))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("qps\n950\n1.2k\n3M\n", [950, 1200, 3e6]),
        ("time\n0:01.50\n1m2.5s\n1h30m\n", [1.5, 62.5, 5400]),
        ("link\n100 Mb/s\n100 MB/s\n", [12.5e6, 100e6]),
        ("link (Mb/s)\n8\n16\n", [1e6, 2e6]),
        ("Mb/s\n8\n16\n", [1e6, 2e6]),
        ("heapMb\n8\n16\n", [8e6, 16e6]),
        ("rss_kb\n8\n16\n", [8e3, 16e3]),
        ("time,latency\n12:30:01,4\n12:30:02,5\n", [4, 5]),
    ],
)
def test_cells_are_read_in_the_same_way(text, values):
    (sample,) = parse(text.encode(), "f").samples
    assert list(sample.values) == pytest.approx(values)


@pytest.mark.parametrize(
    ("mode", "unit", "old", "new"),
    [("ss", "ms/op", 10, 2), ("avgt", "ms/op", 10, 2), ("thrpt", "ops/s", 100, 500)],
)
def test_jmh_batches_are_compared_by_the_call(mode, unit, old, new):
    def file(name, score, batch):
        figure = {"scoreUnit": unit, "rawData": [noisy(score, 3) for _ in range(5)]}
        result = {"benchmark": "a.B.x", "mode": mode, "measurementBatchSize": batch}
        return write(name, [{**result, "primaryMetric": figure}])

    (found,) = harness.compare(file("a", old, 1000), file("b", new, 100)).comparisons
    assert found.verdict == "worse"
    assert 1 + found.change.estimate == pytest.approx(0.5 if mode == "thrpt" else 2, rel=0.01)


@pytest.mark.parametrize(
    "document",
    [
        {"__version__": [18, 1, 8], "elapsed": 9.0, "tests": [{"elapsed": 1}]},
        {"version": [18, 1, 8], "elapsed": 9.0},
        {"sizes": [1, 2, 4], "results": {"a": [1, 2]}},
    ],
)
def test_json_of_an_unknown_shape_is_not_searched(cli, document):
    done = cli("describe", write("a", document))
    assert (done.code, "--value-column" in done.text) == (2, True)


def test_a_named_list_in_any_json_is_read(cli):
    path = write("a", {"version": [1, 2], "meta": {}, "times": [4, 5, 9]})
    done = cli("describe", path, "--value-column", "times", "--json", "-")
    assert '"mean": 6.0' in json.dumps(done.json)


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "привет"), ("cp1252", "café")])
def test_a_spec_in_a_code_page_is_refused(cli, encoding, word):
    Path("spec.yaml").write_bytes(f"variants:\n  a: echo {word}\n  b: echo\n".encode(encoding))
    done = cli("run", "spec.yaml", "--dry-run")
    assert (done.code, "encoding UTF-8" in done.text, "Windows-125" in done.text) == (2, True, True)
