"""Slow programs and busy machines: python -m tests.bench.noise [PART ...]

It needs hyperfine and a C compiler, and a machine that does nothing else meanwhile. `jobs` also
takes node, java and sqlite3 where they are installed.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path

from tests.bench.programs import PROGRAMS, bursty_load, seconds
from tests.bench.speed import HARNESS, checked, hyperfine, main, show
from tests.workbench import ROOT

CORES = len(os.sched_getaffinity(0))
MACHINES = (("quiet", 0), ("busy", CORES))
# It computes for about 0.2 s, and then spends the given milliseconds in one of several ways.
EXTRA_C = r"""
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
static double now(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
static double extra;
static void *spin(void *_) {
    while (now(CLOCK_THREAD_CPUTIME_ID) < extra / 2) {}
    return 0;
}
int main(int count, char **words) {
    volatile unsigned long state = 1;
    for (long left = 100000000; left; left--) state = state * 6364136223846793005UL + 1;
    extra = atof(words[2]);
    if (!strcmp(words[1], "sleep")) usleep(extra * 1e3);
    if (!strcmp(words[1], "disk"))
        for (int file = creat("scratch", 0600), left = extra; left--; fsync(file))
            write(file, "x", 1);
    if (!strcmp(words[1], "threads")) {
        pthread_t threads[256];
        int many = 2 * sysconf(_SC_NPROCESSORS_ONLN);
        for (int each = 0; each < many; each++) pthread_create(&threads[each], 0, spin, 0);
        for (int each = 0; each < many; each++) pthread_join(threads[each], 0);
    }
    if (!strcmp(words[1], "cache")) {
        enum { SIZE = 1 << 21 };
        static unsigned next[SIZE];
        for (unsigned at = 0; at < SIZE; at++) next[at] = (at * 1664525 + 1013904223) % SIZE;
        for (long left = extra * 1e5; left; left--) state = next[state % SIZE];
    }
}
"""


def run(*arguments):
    """The seconds and the JSON report."""
    took, done = checked([*HARNESS, "run", *arguments, "--json", "-"])
    return took, json.loads(done.stdout)


def extra():
    Path("extra.c").write_text(EXTRA_C)
    subprocess.run(["cc", "-O1", "-w", "-pthread", "extra.c", "-o", "extra"], check=True)


def hidden_costs(trials):
    """Each cost is sized on a quiet machine, to add 5% to the wall time."""
    extra()
    for kind in ("sleep", "disk", "threads"):
        _, report = run("./extra none 0", f"./extra {kind} 20", "-r", "10")
        size = 20 * 0.05 / report["comparisons"][0]["change"]["estimate"]
        for name, form in (("alone", "{}"), ("in a pipeline", "sh -c '{} | cat'")):
            old, new = form.format("./extra none 0"), form.format(f"./extra {kind} {size:.1f}")
            with bursty_load(CORES):
                found = Counter(run(old, new)[1]["verdict"] for _ in range(2 * trials))
            show(f"5% of {kind} under load, {name}", str(dict(found)), "worse in 95%")


def together(trials):
    """Pairs that run out of budget are no verdict, so the lead is then a lower bound."""
    unit = {"gzip": PROGRAMS["gzip"](1), "md5sum": PROGRAMS["md5sum"](0.6)}
    for name, command in unit.items():
        file = f" {command.split()[-1]}"
        pair = [command + 99 * file, command + 100 * file, "--margin=0.5%", "--budget=80s"]
        tries = [[run(*pair, *more) for more in ((), ["--together"])] for _ in range(trials)]
        apart, shared = (sum(t for t, _ in each) / trials for each in zip(*tries, strict=True))
        verdicts = [[report["verdict"] for _, report in each] for each in tries]
        verdicts += [c["code"] for each in tries for c in each[1][1]["caveats"]]
        figure = f"{apart / shared:.1f}x ({shared:.0f} s against {apart:.0f} s), {verdicts}"
        show(f"--together, {name} of 100 and 101 files", figure, "4x")


def fallbacks(trials):
    extra()
    for kind, size in (("cache", 500), ("threads", 100)):
        command = f"./extra {kind} {size}"
        reports = [run(command, command, "--together", "-r", "2")[1] for _ in range(trials)]
        said = [
            c["message"] for each in reports for c in each["caveats"] if c["code"] == "together"
        ]
        show(f"--together falls back: {kind}", f"{len(said)} of {trials}; {said[:1]}", "all")


def itself(trials):
    commands = [each(work) for each, work in product(PROGRAMS.values(), (1, 6))]
    commands.append(f"sh -c {shlex.quote(PROGRAMS['gzip'](6) + ' | md5sum')}")
    commands.append(f"cc -O2 -c {ROOT}/configs/workloads/kernel.c -o /dev/null")
    for machine, neighbours in MACHINES:
        with bursty_load(neighbours):
            chosen = islice(cycle(commands), 6 * trials)
            found = Counter(run(each, each, "--budget=6s")[1]["verdict"] for each in chosen)
        show(f"a program against itself, {machine}", str(dict(found)), "at most 5% wrong")


def _compiler(work):
    body = "int f{0}(int *a, int n) {{ int s = {0}; while (n--) s += a[n] * s; return s; }}\n"
    Path(name := f"unit{work}.c").write_text("".join(map(body.format, range(int(200 * work)))))
    return f"cc -O2 -c {name} -o /dev/null"


def _tests(work):
    body = "def test_{0}():\n    assert sorted(range(200_000), key=str)\n"
    Path(name := f"test_{int(100 * work)}.py").write_text(
        "".join(map(body.format, range(int(40 * work))))
    )
    return f"{sys.executable} -m pytest -q -p no:cacheprovider {name}"


def _node(work):
    code = f"for (let i = 0; i < {work} * 4e5; i++) JSON.parse(JSON.stringify({{i, s: `${{i}}`}}))"
    return shlex.join(["node", "-e", code])


def _java(work):
    Path("Job.java").write_text(
        "class Job { public static void main(String[] a) { var m = new java.util.TreeMap<>();"
        ' for (int i = 0; i < Integer.parseInt(a[0]); i++) m.put("k" + i % 9999, i); } }'
    )
    subprocess.run(["javac", "Job.java"], check=True)
    return f"java -cp . Job {int(3e6 * work)}"


def _query(work):
    rows = (
        f"with recursive n(i) as (select 1 union all select i + 1 from n limit {int(6e5 * work)})"
    )
    return shlex.join(["sqlite3", ":memory:", f"{rows} select i % 97, count(*) from n group by 1"])


def jobs(trials):
    """Programs that nothing was tuned to. Only a clear change is one that hyperfine settles."""
    kinds = {"cc": _compiler, "pytest": _tests, "node": _node, "javac": _java, "sqlite3": _query}
    for tool, program in kinds.items():
        if not shutil.which(tool):
            continue
        whole, half = program(1), program(0.5)
        length = min(seconds(shlex.split(whole))[0] for _ in range(2))
        for machine, neighbours in MACHINES:
            with bursty_load(neighbours):
                (ours, clear), (theirs, _) = run(whole, half), hyperfine(whole, half)
            figure = f"{clear['verdict']}, {theirs / ours:.1f}x sooner"
            show(f"{tool} ({length:.2f} s), {machine}", figure, "2x")


if __name__ == "__main__":
    main({f.__name__: f for f in (hidden_costs, together, fallbacks, itself, jobs)}, __doc__)
