"""`--together`: a pair shares one core, unless runs made alone speak against it."""

import json
import sys
from pathlib import Path

import pytest

from harness.measure.together import obstacle_in_runs
from tests.workbench import spec, stored

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
PROGRAM = """
import os, sys, threading, time
def spin(clock=time.thread_time):
    while clock() < float(sys.argv[1]): pass
started = time.time()
exec(sys.argv[2])
spin()
log = open(os.environ["LOG"] + sys.argv[1], "a")
print(started, time.time(), *os.sched_getaffinity(0), file=log)
"""


@pytest.fixture
def run(cli, monkeypatch, tmp_path):
    Path("program.py").write_text(PROGRAM)
    monkeypatch.setenv("LOG", str(tmp_path / "log"))

    def call(first="", **keys):
        command = [sys.executable, "-I", "-S", "program.py", "{t}", first]
        variants = {name: {"params": {"t": t}} for name, t in (("a", 0.2), ("b", 0.24))}
        name = spec(variants=variants, command=command, replications=3, **keys)
        done = cli("run", name, "--together", "--out", "out", "--json", "r.json")
        return done, json.loads(Path("r.json").read_text())["comparisons"][0]["metric"]

    return call


def test_a_pair_overlaps_on_one_core_and_cpu_time_decides(run, cli):
    done, metric = run()
    assert (done.code, metric, "one at a time" in done.out) == (1, "cpu", False)
    cli("resume", "out", "--more", "1")
    old, new = (Path(f"log{t}").read_text().splitlines()[-1].split() for t in (0.2, 0.24))
    assert max(float(old[0]), float(new[0])) < min(float(old[1]), float(new[1]))
    assert (len(old[2:]), old[2:], len(stored())) == (1, new[2:], 8)


@pytest.mark.parametrize(
    ("first", "keys", "why"),
    [
        ("threading.Thread(target=spin).start()", {}, "several threads"),
        ("time.sleep(0.05)", {}, "sleeps or waits"),
        ("open('scratch', 'w').close()", {}, "both write scratch"),
        ("import fcntl; fcntl.flock(f := open('program.py'), 6)", {}, "failed beside the other"),
        ("", {"prepare": "true"}, "`prepare`"),
    ],
)
def test_it_falls_back_and_says_why(run, first, keys, why):
    done, metric = run(first, **keys)
    assert (metric, why in " ".join(done.out.split())) == ("wall", True)


@pytest.mark.parametrize(
    ("times", "falls_back"),
    [([1, 1, 1.1, 1.1, 1.11, 1.11, 1.1], False), ([1, 1, 1.3, 1.3, 1.3, 1, 1.3], True)],
    ids=["the machine slows down", "one round is lucky"],
)
def test_drift_neither_makes_nor_hides_a_collision(times, falls_back):
    def in_order(slots):
        metrics = {"wall": (cpu := times.pop(0)), "cpu": cpu, "waited": 0}
        return [s.to_run(metrics=metrics, one_thread=True, width=1) for s in slots]

    assert bool(obstacle_in_runs("", ("a", "b"), in_order, in_order)) == falls_back


@pytest.mark.parametrize(("slowed", "falls_back"), [(1.01, False), (1.6, True)])
def test_programs_that_slow_each_other_fall_back(slowed, falls_back):
    def taking(cpu):
        metrics = {"wall": cpu, "cpu": cpu, "waited": 0}
        return lambda slots: [s.to_run(metrics=metrics, one_thread=True, width=1) for s in slots]

    why = obstacle_in_runs("", ("a", "b"), taking(1), taking(slowed))
    assert ("60.0% more CPU time" in why, bool(why)) == (falls_back, falls_back)
