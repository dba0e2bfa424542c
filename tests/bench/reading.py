"""This script measures the time and peak memory of large files, each in a process of its own.

It runs `harness compare` on tables of one million and ten million rows, and then reads files of a
million values. That takes a few minutes, and 220 MB of scratch space.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

READ = """
import sys, time
start = time.perf_counter()
from harness.readers.detect import read
count = sum(sample.n for sample in read(sys.argv[1]).samples)
seconds = time.perf_counter() - start
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{count:>9,} values {seconds:6.2f} s {int(peak) / 1024:5.0f} MiB")
"""


def inputs() -> Iterator[tuple[str, bytes]]:
    rng = random.Random(1)
    numbers = [f"{rng.lognormvariate(0, 1):.6f}" for _ in range(1_000_000)]
    column = "time (ms)\n" + "\n".join(numbers)
    yield "small column", "\n".join(numbers[:30]).encode()
    yield "column", column.encode()
    yield "column, UTF-16", column.encode("utf-16")
    yield "column, decimal commas", column.replace(".", ",").encode()
    yield "column, units in cells", " ms\n".join([*numbers, ""]).encode()
    yield "JSON array", json.dumps(list(map(float, numbers))).encode()
    rows = (f"{old},{new}" for old, new in zip(numbers[::2], numbers[1::2], strict=True))
    yield "wide table", "\n".join(["old,new", *rows]).encode()
    rows = (f"b{i % 50},{'xy'[i % 100 // 50]},{number}" for i, number in enumerate(numbers))
    yield "long table", "\n".join(["benchmark,variant,time", *rows]).encode()
    rows = (f"BenchmarkA{i % 500}-8\t100\t{n} ns/op" for i, n in enumerate(numbers[:100_000]))
    yield "Go", "\n".join(rows).encode()


# Each table has a header and a template for its rows. A single column is compared with a value.
TABLES = {
    "one column": ("time_ms", "{a}"),
    "wide": ("old_ms,new_ms", "{a},{b}"),
    "long, with seeds": ("variant,seed,time_ms", "{variant},{seed},{a}"),
    "decimal commas": ("old_ms;new_ms", "{a};{b}"),
}


def write_table(path: Path, header: str, template: str, rows: int) -> None:
    rng, mark = random.Random(1), "," if ";" in header else "."
    with path.open("w") as file:
        print(header, file=file)
        for row in range(rows):
            a, b = (f"{rng.gauss(20, 2):.6f}".replace(".", mark) for _ in "ab")
            variant = ("old", "new")[row % 2]
            print(template.format(a=a, b=b, variant=variant, seed=row // 2), file=file)


def compare(path: Path, *options: str) -> tuple[float, float, float]:
    """Return the wall time, the processor time and the peak megabytes of `harness compare`."""
    command = [sys.executable, "-m", "harness", "compare", str(path), *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "the variants are equivalent, so compare must exit with 0"
    megabytes = usage.ru_maxrss * 1024 / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def show_growth(path: Path, name: str, header: str, template: str) -> None:
    options = ["--against", "20ms"] if template == "{a}" else []
    results = []
    for rows in (1_000_000, 10_000_000):
        write_table(path, header, template, rows)
        results.append(compare(path, *options))
    (wall, cpu, _), (large_wall, large_cpu, peak) = results
    print(
        f"{name:24}ten million rows: {large_wall:.0f} s, {peak:.0f} MB; {large_wall / wall:.1f}"
        f" times the wall time and {large_cpu / cpu:.1f} times the processor time of one million",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        # These come first, since a child's peak memory starts at the size of its parent.
        for name, table in TABLES.items():
            show_growth(path, name, *table)
        for name, data in inputs():
            path.write_bytes(data)
            print(f"{name:24}", end="", flush=True)
            subprocess.run([sys.executable, "-c", READ, path], check=True)
