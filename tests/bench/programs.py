"""Real programs whose amount of work can be set, and a bursty load to run beside them."""

import random
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.workbench import ROOT

BURSTS = """
import random, time
while True:
    until = time.time() + random.expovariate(1 / 0.3)
    while time.time() < until:
        pass
    time.sleep(random.expovariate(1 / 0.3))
"""


def _data(size):
    rng, path = random.Random(1), Path(f"data-{size}")
    words = [rng.randbytes(3).hex() for _ in range(3000)]
    path.write_text(" ".join(rng.choices(words, k=size // 7)))
    return path


def _kernel(work):
    if not Path("kernel").exists():
        subprocess.run(["cc", "-O2", ROOT / "configs/workloads/kernel.c", "-okernel"], check=True)
    return f"./kernel {int(4000 * work)}"


PROGRAMS = {
    "C loop": _kernel,
    "gzip": lambda work: f"gzip -c {_data(int(500_000 * work))}",
    "md5sum": lambda work: f"md5sum {_data(int(12_000_000 * work))}",
    "python": lambda work: f"{sys.executable} -I -S -c 'sum(range({int(1_000_000 * work)}))'",
}


def seconds(command):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return time.perf_counter() - start, done


def with_slowdown(program, share):
    """The command, and one with enough extra work to take `share` longer, start-up included."""
    once, twice = program(1), program(2)
    pairs = [[seconds(shlex.split(each))[0] for each in (once, twice)] for _ in range(25)]
    return once, program(1 + share / median(b / a - 1 for a, b in pairs))


@contextmanager
def bursty_load(neighbours):
    processes = [subprocess.Popen([sys.executable, "-c", BURSTS]) for _ in range(neighbours)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()
