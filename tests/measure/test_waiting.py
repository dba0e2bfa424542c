"""Waiting for other programs is taken out of a run's time, and nothing else is."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import pytest

from harness.measure import processes
from harness.measure.waiting import Look, waiting_of
from tests.workbench import script, spec, stored

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
PYTHON = f"{sys.executable} -I -S"
WORK = "import time\nwhile time.process_time() < 0.08: pass\n"


def looks(*phases):
    """Each phase is its milliseconds, the runnable threads, and each thread's share of a core."""
    found, seconds, queued = [Look(0.0, 0, {}, {})], {}, 0.0
    for length, runnable, shares in phases:
        for _ in range(length):
            seconds = {t: seconds.get(t, 0) + shares.get(t, 0) / 1000 for t in {*seconds, *shares}}
            queued += (runnable - sum(shares.values())) / 1000
            found.append(Look(len(found) / 1000, runnable, seconds, {1: queued}))
    return found, len(found) / 1000, sum(seconds.values())


@pytest.mark.parametrize(
    ("phases", "alone", "width"),
    [
        ([(200, 1, {1: 0.5}), (200, 1, {2: 0.5})], 0.2, 1),
        ([(200, 1, {1: 0.5}), (100, 0, {})], 0.2, 1),
        ([(400, 2, {1: 0.5, 2: 0.5})], 0.2, 2),
        ([(400, 4, {1: 0.5, 2: 0.5, 3: 0.5, 4: 0.5})], 0.4, 2),
        ([(400, 1, {1: 0.25, 2: 0.25})], 0.2, 1),
    ],
    ids=["in turn", "with a sleep", "side by side", "in each other's way", "behind one lock"],
)
def test_what_a_tree_would_take_alone(phases, alone, width):
    seen, wall, cpu = looks(*phases)
    waited, found = waiting_of(seen, 0, wall, cpu, cores=2)
    assert (wall - waited, found) == pytest.approx((alone, width), rel=0.02)


def test_short_waits_for_a_disk_count_although_no_look_fell_on_one():
    seen, wall, cpu = looks((200, 1, {1: 0.5}))
    half_was_disk = [each._replace(queued={1: each.queued.get(1, 0) / 2}) for each in seen]
    assert waiting_of(half_was_disk, 0, wall, cpu, cores=2)[0] == pytest.approx(0.05, rel=0.02)


def test_a_run_too_short_to_watch_has_no_estimate():
    seen, wall, cpu = looks((2, 1, {1: 0.5}))
    assert waiting_of(seen, 0, wall, cpu, cores=2) == (0, 0)


@pytest.fixture
def crowded():
    """Two other programs spin on each core."""
    spin = [sys.executable, "-I", "-S", "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(2 * len(os.sched_getaffinity(0)))]
    yield
    for each in spinners:
        each.kill()
        each.wait()


@pytest.mark.parametrize("form", ["{0}", "sh -c '{0}; true'", "sh -c '{0} | cat'"])
def test_the_wait_is_taken_out_and_a_sleep_is_not(cli, crowded, form):
    Path("a.py").write_text(WORK)
    Path("b.py").write_text(f"{WORK}time.sleep(0.08)")
    commands = [form.format(f"{PYTHON} {name}.py") for name in "ab"]
    done = cli("run", *commands, "-r", "5", "--out", "out", "--json", "r.json")
    old, new = ([run["metrics"] for run in stored(variant=each)] for each in commands)
    assert median(m["wall"] - m["waited"] for m in old) == pytest.approx(0.085, rel=0.3)
    assert median(m["wall"] - m["waited"] for m in new) == pytest.approx(0.165, rel=0.3)
    assert median(m["wall"] for m in old) > 0.115
    report = json.loads(Path("r.json").read_text())
    assert "waited" in [each["code"] for each in report["caveats"]]
    assert "waited" not in [each["metric"] for each in report["comparisons"]]
    assert done.out == cli("compare", "out").out


def test_waiting_for_its_own_children_counts(cli):
    Path("a.py").write_text(WORK)
    script(
        "crowd",
        f"for i in $(seq {4 * len(os.sched_getaffinity(0))}); do {PYTHON} a.py & done; wait",
    )
    cli("run", "./crowd", "-r", "3", "--out", "out")
    assert min(run["metrics"]["wall"] - run["metrics"]["waited"] for run in stored()) > 0.3


def test_threads_that_a_program_confines_to_one_core_cannot_run_at_once():
    spin = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "sh", "-c", "while :; do :; done"]
    spinners = [subprocess.Popen(spin) for _ in range(2)]
    try:
        while any(len(os.sched_getaffinity(each.pid)) > 1 for each in spinners):
            time.sleep(0.001)
        assert max(processes.threads(each.pid for each in spinners)[0] for _ in range(20)) == 1
    finally:
        for each in spinners:
            each.kill()
            each.wait()


def test_a_figure_of_the_users_may_be_called_waited(cli):
    keys = {"metrics": {"waited": {"regex": r"(\d+)", "better": "lower"}}, "replications": 3}
    assert cli("run", spec(variants={"a": "echo 5", "b": "echo 9"}, **keys)).code == 1


@pytest.mark.parametrize(
    ("command", "ignores"),
    [
        ("sh plain.sh", True),
        ("echo {seed}", False),
        ("echo {replication}", False),
        ("echo $HARNESS_SEED", False),
        ("sh seeded.sh", False),
        ("sh wrapper.sh", False),
        ("sh -c '. ./steps'", False),
        (f"{sys.executable} -S main.py", False),
    ],
)
def test_whether_a_program_can_know_the_seed(cli, command, ignores):
    script("plain.sh", "true")
    script("seeded.sh", "echo $HARNESS_SEED")
    script("wrapper.sh", "sh seeded.sh")
    Path("steps").write_text("echo $HARNESS_SEED")
    Path("main.py").write_text("import lib.inputs")
    script("lib/inputs.py", "import os; os.environ['HARNESS_SEED']")
    cli("run", command, "-r", "1", "--out", "out")
    assert stored(warmups=True)[0].get("ignores_seed", False) == ignores
