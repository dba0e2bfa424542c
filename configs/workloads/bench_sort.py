"""Benchmarks for pytest-benchmark. SORT_ALL picks the implementation."""

import heapq
import os
import random

import pytest


def smallest(values, count):
    if os.environ.get("SORT_ALL"):
        return sorted(values)[:count]
    return heapq.nsmallest(count, values)


@pytest.mark.parametrize("size", [5000, 20000])
def test_smallest(benchmark, size):
    values = random.Random(os.environ.get("HARNESS_SEED")).sample(range(size), size)
    assert benchmark.pedantic(smallest, (values, 3), rounds=5) == [0, 1, 2]
