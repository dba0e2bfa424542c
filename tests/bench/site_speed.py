"""Time a site of 200 series and 1,000 nights: python -m tests.bench.site_speed

It is written from a table or, with --replications, from stored experiments: once with nothing in
the cache, and once with one new night. Chromium then opens its pages.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from tests.nightly import commit_of, day_of, normal_rows, replications, store_night


def write_table(levels):
    rows = [
        f"{day_of(night)},{commit_of(night)},job{job},{variant},{value:.5f}"
        for night, row in enumerate(levels)
        for job, level in enumerate(row)
        for variant, value in (("baseline", 1), ("main", level))
    ]
    Path("nights.csv").write_text("\n".join(["date,commit,benchmark,variant,seconds", *rows]))


def write_night(rng, night, row, count):
    jobs = enumerate(row)
    runs = [replications(rng, normal_rows(rng, 0.02, count), x, f"job{job}") for job, x in jobs]
    store_night(night, [run for each in runs for run in each])


def time_writing(what, source):
    start, words = time.perf_counter(), ["history", source, "--site", "public"]
    done = subprocess.run([sys.executable, "-m", "harness", *words], capture_output=True)
    assert done.returncode in (0, 1) and not done.stderr, done.stderr
    print(f"written from {what}: {time.perf_counter() - start:.1f} s", flush=True)


def time_opening():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        series = min(Path("public/series").iterdir())
        for path, drawn in ((Path("public/index.html"), ".outline"), (series, ".point")):
            start = time.perf_counter()
            page.goto(path.absolute().as_uri())
            page.locator(drawn).last.wait_for()
            print(f"{path.name} opens in {time.perf_counter() - start:.2f} s")
    size = sum(path.stat().st_size for path in Path("public").rglob("*"))
    overview = Path("public/index.html").stat().st_size
    print(f"{size / 1e6:.0f} MB, of which the overview {overview / 1e3:.0f} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=1000)
    parser.add_argument("--series", type=int, default=200)
    parser.add_argument("--replications", type=int)
    args = parser.parse_args()
    rng, shape = np.random.default_rng(0), (args.nights, args.series)
    steps = (rng.normal(0, 0.1, shape) * (rng.random(shape) < 0.003)).cumsum(axis=0)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["HARNESS_CACHE"] = "cache"
        if args.replications:
            for night, row in enumerate(np.exp(steps)):
                if night == args.nights - 1:
                    time_writing("experiments, for the first time", "results")
                write_night(rng, night, row, args.replications)
            time_writing("experiments, of which one is new", "results")
        else:
            write_table(np.exp(steps + rng.normal(0, 0.01, shape)))
            time_writing("a table", "nights.csv")
        time_opening()


if __name__ == "__main__":
    main()
