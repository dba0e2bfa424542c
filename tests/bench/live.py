"""The runner's promises, on real processes at full size: python -m tests.bench.live [PART ...]"""

import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, median

import harness
from tests.bench.programs import PROGRAMS, seconds
from tests.bench.speed import main, show
from tests.measure.test_survival import kill_again_and_again
from tests.scheduler import cluster
from tests.workbench import ROOT, commit, figures


def verdicts(trials):
    once, more = (PROGRAMS["C loop"](each) for each in (1, 1.05))
    # One input in five is ten times the work.
    sized = "./kernel $(({{seed}} % 5 ? {} : {}))".format
    for name, commands in {
        "itself": (once, once),
        "5% more work": (once, more),
        "faster on small inputs, slower in total": (sized(2000, 20000), sized(1800, 26000)),
    }.items():
        found = [harness.run(*commands).comparisons[0] for _ in range(2 * trials)]
        tally = dict(Counter(str(each.verdict) for each in found))
        show(name, f"{tally}, {[each.n[1] for each in found]}", "right")


def memory(trials):
    filling = {
        f"{mb} MB": [sys.executable, "-c", f"x = b'x' * ({mb} << 20)"] for mb in (1000, 100, 1)
    }
    variants = {**filling, "true": [shutil.which("true")]}
    harness.run({"variants": variants}, replications=trials, out="out")
    for name, command in variants.items():
        timed = (seconds(["/usr/bin/time", "-f%M", *command])[1] for _ in range(trials))
        theirs = median(int(done.stderr) * 1024 for done in timed) / 1e6
        ours = median(figures(name, "memory")) / 1e6
        show(f"peak memory, {name}", f"{ours:.2f} MB, GNU time {theirs:.2f} MB", "5% or 0.5 MB")


def kills(trials):
    struck = kill_again_and_again(10 * trials, 150 * trials)
    show("kill -9 and resume", f"{struck} kills; none lost, none doubled", "50")


def bisection(trials):
    source, found, runs = (ROOT / "configs/workloads/kernel.c").read_text(), 0, []
    slower = source.replace("round < rounds", "round < rounds * 105 / 100")
    spec = {"build": "cc -O2 kernel.c -o {build}/kernel", "command": "{build}/kernel 4000 {seed}"}
    for attempt in range(2 * trials):
        shutil.rmtree(".git", ignore_errors=True)
        culprit = 1 + (7 + 19 * attempt) % 64
        commits = [
            commit({"kernel.c": f"{slower if n >= culprit else source}int unused{n};\n"})
            for n in range(65)
        ]
        result = harness.bisect(spec, good=commits[0], bad=commits[-1])
        found += result.commit == commits[culprit]
        runs.append(sum(sum(step.comparison.n) for step in result.found.steps))
    show(
        "a 5% slowdown among 64 commits",
        f"{found} of {len(runs)}, {median(runs):.0f} runs",
        "9 of 10",
    )


HTTP_SERVER = """
import http.server, os, sys
for _ in range(int(sys.argv[2])):
    if not os.fork():
        while True:  # Background work, as a collector or a compactor does.
            pass
class Page(http.server.BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    def do_GET(self):
        body = str(sum(range(20_000))).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
    def log_message(self, *_):
        pass
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
"""


def server(trials):
    """Needs wrk. Each is also run alone, with no other server there."""
    Path("server.py").write_text(HTTP_SERVER)
    spec = {
        "serve": f"{sys.executable} server.py {{port}} {{spinners}}",
        "command": "wrk -t1 -c2 -d1s http://127.0.0.1:{port}/",
        "metrics": {"throughput": {"regex": r"Requests/sec: +(\S+)"}},
        "replications": 3 * trials,
    }
    variants = {name: {"params": {"spinners": n}} for name, n in (("old", 0), ("new", 4))}
    change = harness.run(spec | {"variants": variants}).comparisons[0].change.estimate
    for name, variant in variants.items():
        harness.run(spec | {"variants": {name: variant}}, out=name)
    old, new = (fmean(figures(name, "throughput", name)) for name in variants)
    show("a server with background work", f"{change:+.1%}; alone {new / old - 1:+.1%}", "10 points")


def two_workers(trials):
    spec = {"variants": {"a": "sleep {t}", "b": "sleep {t}"}, "matrix": {"t": [0.08, 0.1, 0.12]}}
    took = []
    with cluster(Path.cwd(), 2) as (address, _):
        for share in (False, True):
            start = time.perf_counter()
            harness.run(spec, replications=6 * trials, cluster=address, share_hosts=share)
            took.append(time.perf_counter() - start)
    show("two workers against one", f"{took[0] / took[1]:.2f}x ({took[1]:.1f} s)", "1.7x")


if __name__ == "__main__":
    main(
        {f.__name__: f for f in (verdicts, memory, kills, bisection, server, two_workers)}, __doc__
    )
