"""Small result files, written into the test's own folder."""

import json
from pathlib import Path

import numpy as np

_RANDOM = np.random.default_rng(0)


def noisy(level, n=10):
    """The noise is bounded, so that no verdict depends on which tests ran before."""
    return (level * _RANDOM.uniform(0.998, 1.002, n)).tolist()


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def columns(path, /, **cells):
    rows = [cells, *zip(*cells.values(), strict=True)]
    return write(path, "".join(",".join(map(str, row)) + "\n" for row in rows))


def go(name, values, unit="ns/op", above="", below=""):
    lines = "".join(f"BenchmarkA-8\t100\t{value} {unit}\n" for value in values)
    return write(name, above + lines + below)


def google(name, context=None, **counters):
    figures = {key: noisy(level) for key, level in {"real_time": 100, **counters}.items()}
    rows = [{"name": "BM_a"} | {key: each[i] for key, each in figures.items()} for i in range(10)]
    return write(name, {"context": context or {}, "benchmarks": rows})
