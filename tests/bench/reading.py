"""Time and peak memory of reading large files, each in a process of its own."""

import json
import random
import subprocess
import sys
import tempfile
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        for name, data in inputs():
            path.write_bytes(data)
            print(f"{name:24}", end="", flush=True)
            subprocess.run([sys.executable, "-c", READ, path], check=True)
