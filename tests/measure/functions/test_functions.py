"""Python functions in real workers. Verdicts rest on `track_` values or on wide gaps."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from textwrap import dedent

import pytest

import harness
from harness.measure.functions import pace
from harness.measure.functions.runner import FunctionRunner
from harness.measure.schedule import Slot
from harness.spec.input import SpecInput
from harness.spec.python import spec_for
from tests.workbench import alive, commit, git, spec, stored

GATE = ["run", "--git", "HEAD", "--git", ".", "--out", "out", "--json", "-"]
TRACK = "import lib\n\ndef track_cost():\n    return lib.COST\n"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """The tests' own Python, and rehearsals only as long as their periods need."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setattr(pace, "_SHORTEST", 0.005)
    monkeypatch.setattr(pace, "_GOALS", ())


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text))


def project(old, new):
    commit({name: dedent(text) for name, text in old.items()})
    write(new)


def values(**wanted):
    """The latest `track_` value of each benchmark and variant."""
    runs = [run for run in stored(**wanted) if run.get("readings")]
    return {(run["benchmark"], run["variant"]): run["readings"][0]["value"] for run in runs}


def seconds(benchmark, variant):
    runs = stored(benchmark=benchmark, variant=variant)
    return median(run["metrics"]["wall"] - run["metrics"]["waited"] for run in runs)


def verdicts(report):
    return {each["benchmark"]: each["verdict"] for each in report["comparisons"] if each["decides"]}


SUITE = """
    import os, time
    from asv_runner.benchmarks.mark import SkipNotImplemented, skip_benchmark, skip_for_params
    from time import time_ns
    from .shared import BASE, Base

    class Grid(Base):
        params = [[1, 2], ["a", "skip"]]
        param_names = ["n", "kind"]

        def setup_cache(self):
            with open("made", "a") as file:
                file.write("x")
            return BASE

        def setup(self, cache, n, kind):
            if kind == "skip":
                raise NotImplementedError
            self.total = cache + n

        def track_total(self, cache, n, kind):
            return self.total + 1000 * os.path.getsize("made")

        track_total.unit = "ms"

    class UsedUp:
        def setup(self):
            self.items = [1]

        def teardown(self):
            open(os.environ["LOG"], "a").close()

        def time_pop(self):
            self.items.pop()

    class UsedUpInARow(UsedUp):
        number = 3

    class Numbered:
        number = 1

        def setup(self):
            self.is_cold = True

        def time_cold(self):
            assert self.is_cold
            self.is_cold = False

    class Lazy:
        def setup(self):
            global cache
            cache = []

        def time_first_use(self):
            cache or cache.append(time.sleep(0.002))

    @skip_for_params([(2,)])
    def track_some(n):
        return n

    track_some.params = [1, 2]

    @skip_benchmark
    def time_never():
        raise RuntimeError

    def time_skips_itself():
        raise SkipNotImplemented("no")

    def peakmem_block():
        b"x" * 80_000_000

    def mem_list():
        return [0] * 1000

    def timeraw_sleep():
        return "sleep(0.01)", "from time import sleep"
"""


def test_an_asv_suite_runs_as_it_is(cli, monkeypatch):
    shared = "BASE = 10\nclass Base:\n    pass\n"
    conf = '{\n// "benchmark_dir": "x",\n"benchmark_dir": "suite",\n}'
    write({"asv/suite/__init__.py": "", "asv/suite/shared.py": shared, "asv/suite/a.py": SUITE})
    write({"asv/asv.conf.json": conf})
    monkeypatch.setenv("LOG", str(Path("torn-down").resolve()))
    done = cli("run", "--python", "asv", "-r", 2, "--out", "out")
    assert done.code == 0, done.text
    assert values() == {
        ("a.Grid.track_total/n=1,kind=a", "default"): pytest.approx(1.011),
        ("a.Grid.track_total/n=2,kind=a", "default"): pytest.approx(1.012),
        ("a.track_some/param1=1", "default"): 1,
        ("a.mem_list", "default"): pytest.approx(8000, rel=0.02),
    }
    timed = {run["benchmark"] for run in stored() if "cpu" in run["metrics"]}
    pops = {"a.UsedUp.time_pop", "a.UsedUpInARow.time_pop"}
    assert timed == {*pops, "a.Numbered.time_cold", "a.Lazy.time_first_use"}
    assert seconds("a.Lazy.time_first_use", "default") > 0.001
    assert 80e6 < stored(benchmark="a.peakmem_block")[0]["metrics"]["peakmem"] < 130e6
    assert stored(benchmark="a.timeraw_sleep")[0]["metrics"]["wall"] >= 0.01
    assert "Every variant skips" in done.text and "a.time_skips_itself" in done.text
    assert Path("torn-down").exists() and not Path("made").exists()
    assert not list(Path("asv").rglob("__pycache__"))


def test_each_way_to_fail_fails_alone(cli):
    bad = """
        import ctypes, os, subprocess, sys, time
        import lib

        def bench_raises():
            lib.BROKEN and {}["gone"]

        def bench_exits():
            lib.BROKEN and sys.exit(0)

        def bench_crashes():
            lib.BROKEN and ctypes.string_at(0)

        def bench_hangs():
            if lib.BROKEN:
                open(lib.BROKEN, "w").write(str(subprocess.Popen(["sleep", "600"]).pid))
                time.sleep(600)

        bench_hangs.timeout = 1

        async def bench_lazy():
            pass

        def bench_returns_lazy():
            return map(str, "ab") if lib.BROKEN else ["a", "b"]

        def bench_never_awaits():
            lib.BROKEN and bench_lazy()

        def bench_drops():
            lib.lines()

        def track_prints():
            os.write(1, b"\\0" * 100_000)
            print("noise", file=sys.stderr)
            return 1
    """
    at_import = "import lib, os\nlib.BROKEN and os._exit(0)\ndef bench_later(): pass\n"
    files = {"benchmarks/bad.py": bad, "benchmarks/at_import.py": at_import}
    new = f"BROKEN = '{Path.cwd()}/pid'\ndef lines(): yield"
    project({"lib.py": "BROKEN = ''\nlines = list", **files}, {"lib.py": new})
    done = cli(*GATE, "--python", "benchmarks", "-r", 3)
    found = verdicts(done.json)
    assert (done.code, found.pop("bad.track_prints")) == (4, "equivalent")
    assert [*found.values()] == ["failed"] * 9
    said = {run["benchmark"]: run.get("message") for run in stored(variant="working tree")}
    assert "KeyError: 'gone'" in said["bad.bench_raises"] and "line 6" in said["bad.bench_raises"]
    assert "SystemExit" in said["bad.bench_exits"]
    assert (
        "signal 11" in said["bad.bench_crashes"] and "in bench_crashes" in said["bad.bench_crashes"]
    )
    assert "after 1 s" in said["bad.bench_hangs"] and "in bench_hangs" in said["bad.bench_hangs"]
    assert "none of its work" in said["bad.bench_lazy"]
    assert "throws away" in said["bad.bench_drops"]
    assert "returns a map" in said["bad.bench_returns_lazy"]
    assert "'bench_lazy' was never awaited" in said["bad.bench_never_awaits"]
    assert "the interpreter ended" in said["at_import.bench_later"]
    assert not alive(Path("pid").read_text())


def test_what_builds_up_over_calls_is_timed_and_warm_up_is_not(cli, monkeypatch):
    monkeypatch.setattr(pace, "_GOALS", ((5500, 1.0),))
    lib = """
        import functools, time

        class Log:
            lines = 0

            def write(self):
                self.lines += 1
                if SLOW and self.lines % 5000 == 0:
                    time.sleep(0.02)

        def answer():
            time.sleep(0.03 if SLOW else 0.001)

        answer = functools.cache(answer) if SLOW else answer
    """
    suite = """
        import lib

        class Logs:
            def setup(self):
                self.log = lib.Log()

            def time_write(self):
                self.log.write()

        def time_answer():
            lib.answer()
    """
    old, new = (f"SLOW = {slow}\n{dedent(lib)}" for slow in (False, True))
    project({"lib.py": old, "benchmarks/b.py": suite}, {"lib.py": new})
    done = cli(*GATE, "--python", "benchmarks", "-r", 4, "--margin", "500%")
    assert seconds("b.Logs.time_write", "working tree") > 3e-6
    assert seconds("b.time_answer", "working tree") < 2e-6
    assert verdicts(done.json)["b.time_answer"] == "inconclusive"
    assert "as if a cache answered" in done.text


EDITABLE = """
    import sys, importlib.util

    class Editable:
        def find_spec(name, path, target=None):
            if name == "lib":
                return importlib.util.spec_from_file_location(name, {file!r})

    sys.meta_path.insert(0, Editable)
"""


@pytest.mark.parametrize("way", ["installed", "editable", "path", "preloaded", "copied", "raw"])
def test_each_revision_imports_its_own_code(cli, monkeypatch, tmp_path_factory, way):
    site, home = tmp_path_factory.mktemp("site"), "src" if way == "installed" else "odd/place"
    file = Path(home, "lib/__init__.py").resolve()
    hack = f"import sys; sys.path.insert(0, {str(file.parents[1])!r})\n" * (way == "path")
    old = {"pyproject.toml": "", f"{home}/lib/__init__.py": "COST = 1"}
    suite = "def timeraw_import(): return 'import lib'" if way == "raw" else hack + TRACK
    project(old, {file: "COST = 2", "benchmarks/b.py": suite})
    if way in ("installed", "copied"):
        write({site / "lib/__init__.py": "COST = 3"})
    elif way != "path":
        preload = "import lib" * (way == "preloaded")
        write({site / "sitecustomize.py": dedent(EDITABLE).format(file=str(file)) + preload})
    monkeypatch.setenv("PYTHONPATH", str(site))
    done = cli(*GATE, "--python", "benchmarks", "-r", 2)
    stray = "not its own revision's"
    if refusal := {"preloaded": stray, "raw": stray, "copied": "imported no module"}.get(way):
        assert done.code == 2 and refusal in done.text
    else:
        assert values() == {("b.track_cost", "HEAD"): 1, ("b.track_cost", "working tree"): 2}


def test_a_changed_extension_needs_a_build_whose_result_comes_first(cli):
    project({"lib.py": "COST = 0", "fast.c": "COST = 1", "bench.py": TRACK}, {"fast.c": "COST = 2"})
    done = cli(*GATE, "--python", "bench.py")
    assert done.code == 2 and "differ in fast.c" in done.text
    cli(*GATE, "--python", "bench.py", "-r", 2, "--build", "cp fast.c {build}/lib.py")
    assert sorted(values().values()) == [1, 2]


@pytest.mark.parametrize("file", ["pkg/core.py", "core.py"])
def test_code_under_test_is_not_taken_for_a_benchmark(cli, file):
    code = "import pkg\ndef work(): return {}"
    project({"pkg/__init__.py": "", file: code.format(1)}, {file: code.format(2)})
    done = cli(*GATE, "--python", f"{file}:work")
    assert done.code == 2 and "would not be measured" in done.text


def test_new_lost_and_skipped_benchmarks(cli):
    def suite(*names):
        return "import lib\n" + "".join(f"def track_{n}(): return lib.{n}()\n" for n in names)

    skips = "class S:\n    def setup(self): lib.setup()\n    def track_it(self): return 1\n"
    hushed = "def track_hushed(): return float('{}')\ndef track_never(): return float('nan')\n"
    old = "kept = gone = unchosen = lambda: 1\nsetup = int"
    new = "kept = added = lambda: 1\ndef setup(): raise NotImplementedError"
    project(
        {
            "lib.py": old,
            "benchmarks/b.py": suite("kept", "gone", "unchosen") + skips + hushed.format(1),
        },
        {"lib.py": new, "benchmarks/b.py": suite("kept", "added") + skips + hushed.format("nan")},
    )
    done = cli(*GATE, "--python", "benchmarks", "-r", 3, "--only", "*track_[!u]*")
    assert (done.code, verdicts(done.json)) == (3, {"b.track_kept": "equivalent"})
    found = {each.benchmark: each.new for each in harness.compare("out").outcome.unmatched}
    lost = ["b.track_gone", "b.S.track_it", "b.track_hushed"]
    assert found == {"b.track_added": True} | dict.fromkeys(lost, False)
    assert harness.compare("out", allow_missing=lost).exit_code == 0


def test_every_run_has_a_new_interpreter_and_resume_goes_on(cli):
    suite = "import lib, os\nID = os.getpid()\ntrack_a = lambda: ID\ndef track_b(): return ID\n"
    project({"lib.py": "", "benchmarks/b.py": suite}, {})
    cli(*GATE, "--python", "benchmarks", "-r", 2)
    cli("resume", "out", "--more", 1)
    ids = [[r["readings"][0]["value"] for r in stored(benchmark=f"b.track_{n}")] for n in "ab"]
    assert len(set(ids[0])) == 6 and set(ids[0][:4]) == set(ids[1][:4])
    assert stored(replication=0)[0]["ignores_seed"]
    assert "b.track_a" in cli("history", "out", "--json", "-").out
    write({"benchmarks/b.py": suite + "# Edited."})
    assert "has changed" in cli("resume", "out", "--more", 1).text


def test_bisect_finds_the_commit(cli):
    commits = [commit({"lib.py": f"COST = {cost}"}) for cost in (1, 2, "2 ")]
    write({"benchmarks/b.py": TRACK + "def track_other(): return 1"})
    done = cli("bisect", "--good", commits[0], "--python", "benchmarks", "-r", 3, "--json", "-")
    assert (done.code, done.json["commit"]) == (1, commits[1])
    assert git("status", "--short", "benchmarks") == "?? benchmarks/"


def test_functions_that_are_named_are_the_variants():
    write({"f.py": ""})
    variants = spec_for(["f.py:old", "f.py::new"], across_revisions=False)["variants"]
    assert variants == {"old": {"python": "f.py:old"}, "new": {"python": "f.py::new"}}


def test_without_revisions_a_files_functions_are_the_variants():
    write({"f.py": "import time\ndef bench_quick(): pass\ndef bench_slow(): time.sleep(0.001)\n"})
    harness.run(python="f.py", replications=2, out="out")
    assert seconds("", "bench_slow") > 0.0005 > 100 * seconds("", "bench_quick")
    assert not any(run.get("ignores_seed") for run in stored())  # So the baseline never rests.


def test_a_spec_has_interpreters_environments_and_commands_beside_functions(cli):
    write(
        {"f.py": "import os, sys\ndef track_x(): return sys.flags.optimize + int(os.environ['N'])"}
    )
    variants = {"plain": sys.executable, "env": {"env": {"N": 5}}}
    variants["flags"] = {"interpreter": f"{sys.executable} -OO"}
    done = cli("run", spec(python="f.py", env={"N": 1}, variants=variants), "-r", 2, "--out", "out")
    assert done.code == 1, done.text
    assert {v: x for (_, v), x in values().items()} == {"plain": 1, "env": 5, "flags": 3}
    benchmarks = {"function": {"python": "f.py:track_x"}, "command": "true"}
    both = spec(env={"N": 1}, variants={"a": {}, "b": {}}, benchmarks=benchmarks)
    assert set(verdicts(cli("run", both, "-r", 2, "--json", "-").json)) == set(benchmarks)


def test_variants_that_cannot_be_set_up_at_once_take_turns(cli):
    suite = f"""
        import lib, os

        def setup():
            os.mkdir("{Path.cwd()}/lock")

        def teardown():
            os.rmdir("{Path.cwd()}/lock")

        def track_cost():
            return lib.COST
    """
    project({"lib.py": "COST = 1", "bench.py": suite}, {})
    assert cli(*GATE, "--python", "bench.py", "-r", 3).code == 0


def test_a_thread_that_an_import_starts_is_there_during_the_calls(cli):
    start = "import threading, time\nthreading.Thread(target=time.sleep, args=[60]).start()\n"
    write({"f.py": start + "def track_a(): return threading.active_count()\ntrack_b = track_a"})
    cli("run", "--python", "f.py", "-r", 2, "--out", "out")
    assert [run["readings"][0]["value"] for run in stored()] == [2] * 4


def test_a_plain_command_makes_the_calls_for_a_profiler():
    write({"f.py": "def bench_log():\n    with open('log', 'a') as file:\n        file.write('x')"})
    with ExitStack() as stack:
        runner = FunctionRunner(SpecInput.of([{"python": "f.py"}]).workload({}), {}, stack)
        launch, calls = runner.looping(Slot("f.bench_log", 0, "default", 0, 1, 1, 0), 0.02)
        Path("log").unlink()
        subprocess.run(launch.argv, env=os.environ | launch.env, cwd=launch.cwd, check=True)
    assert Path("log").stat().st_size >= calls > 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--python", "g.py"], "no file or folder 'g.py'; did you mean 'f.py'?"),
        (["--python", "f.py:plian"], "no benchmark 'plian'; did you mean 'plain'?"),
        (["--python", "f.py"], "there is no benchmark in"),
        (["--python", "f.py:plain", "f.py"], "write --python before each"),
        (["--python", "f.py:plain", "--together"], "already take turns"),
        (["--python", "f.py:plain", "--metric", "memory"], "write a `peakmem_`"),
        (["--python", "f.py:plain", "--interpreter", "nowhere"], "no program 'nowhere'"),
        (["--python", "f.py:plain", "--only", "other"], "no benchmark 'other'"),
        ([], "or --python"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    write({"f.py": "def plain(): pass"})
    done = cli("run", *arguments)
    assert done.code == 2 and message in done.text
