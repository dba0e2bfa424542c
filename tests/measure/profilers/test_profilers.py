"""Each real profiler, on a program with a planted slowdown."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.measure.extra_runs import ToolError
from harness.measure.launcher.client import Launch
from harness.measure.profilers import folded, recording
from harness.measure.profilers.base import Frame, Profiler
from harness.measure.profilers.choice import profilers_for
from harness.measure.profilers.naming import plain_name
from tests.report.results import program
from tests.workbench import commit, script

C = """\
static volatile long sink;
static inline void checksum(void) { for (long i = 0; i < %d; i++) sink += i; }
__attribute__((noinline)) void steady(void) { for (long i = 0; i < 300000; i++) sink ^= i; }
int main(void) { checksum(); steady(); return 0; }
"""
PYTHON = """\
import os
class Parser:
    def header(self):
        return [sum(range(1000)) for _ in range(%d)]

assert ready
if not os.fork():
    Parser().header()
    os._exit(0)
os.wait()
"""
LIBRARY = """\
def parse():
    for _ in range(%d): pass
def load():
    for _ in range(100_000): pass
load()
"""
BENCHMARK = "import lib\ndef setup(): lib.load()\ndef time_parse(): lib.parse()\n"


def explained(tmp_path, command, profiler, **keys):
    spec = {"command": command, "replications": 2, "warmup": 0, **keys}
    harness.run(spec, git=["HEAD~", "HEAD"], out=tmp_path / "out")
    found = harness.explain(tmp_path / "out", profiler=profiler, budget="1ms")
    return found.to_dict()["explanations"][0]


def dearest(found):
    """Whether it is blamed or not, which two pairs on a busy machine cannot tell."""
    return max(found["functions"] + found["unchanged"], key=lambda each: each["candidate"])


def allowed(*command):
    if subprocess.run([program(command[0]), *command[1:]], capture_output=True).returncode:
        pytest.skip(f"the kernel does not allow {command[0]}")


def test_perf_names_an_inlined_function_and_its_file_in_the_checkout(tmp_path, monkeypatch):
    allowed("perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-o", "trial", "true")
    monkeypatch.setattr(Profiler, "fewest_pairs", 2)
    commit({"old.c": C % 300_000})
    commit({"src/new.c": "\n" * 9 + C % 20_000_000})
    build = "cc -O2 -g -no-pie $(ls src/new.c || ls old.c) -o app"
    found = explained(tmp_path, "./app", None, build=build)
    first = dearest(found)
    assert (found["profiler"], first["name"], first["file"]) == ("perf", "checksum", "src/new.c")
    assert first["unit"] == "s" and first["candidate"] > 5 * first["baseline"]


def test_callgrind_takes_over_where_perf_is_refused(tmp_path, monkeypatch):
    program("valgrind")
    script("bin/perf", "echo 'Consider adjusting perf_event_paranoid' >&2; exit 255")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    commit({"app.c": C % 100_000})
    commit({"app.c": C % 200_000})
    found = explained(tmp_path, "./app", None, build="cc -O0 -g app.c -o app")
    (first,) = found["functions"]
    assert (found["profiler"], first["name"], first["file"]) == ("callgrind", "checksum", "app.c")
    assert first["candidate"] == pytest.approx(2 * first["baseline"], rel=0.001)
    (note,) = found["notes"]
    assert "sysctl kernel.perf_event_paranoid=2" in note and "\n" not in note


def test_a_function_is_new_only_if_the_other_revisions_source_lacks_it(tmp_path):
    commit({"app.c": "void rare(void) {}", "folded": "main (app.c:1) 50"})
    stacks = "main (app.c:1) 50\nrare (app.c:1) 20\nadded (app.c:2) 10"
    commit({"app.c": "void rare(void) {}\nvoid added(void) {}", "folded": stacks})
    found = explained(tmp_path, "cat app.c", "cat folded")["functions"]
    assert [(f["name"], f["status"]) for f in found] == [("rare", None), ("added", "new")]


@pytest.mark.parametrize("profiler", ["cProfile", "py-spy"])
def test_only_the_timed_calls_of_a_python_benchmark_count(cli, monkeypatch, profiler):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    program(profiler.replace("cProfile", "python"))
    monkeypatch.setattr(Profiler, "fewest_pairs", 2)
    monkeypatch.setattr(recording, "_LOOP_SECONDS", 0.005)
    monkeypatch.setattr(recording, "_SAMPLED_LOOP_SECONDS", 0.25)
    commit({"lib.py": LIBRARY % 1000, "bench.py": BENCHMARK})
    commit({"lib.py": LIBRARY % 9000})
    harness.run(python="bench.py", git=["HEAD~", "HEAD"], replications=2, out="out")
    words = "--only", "time_parse", "--profiler", profiler, "--budget", "1ms", "--json", "-"
    (found,) = cli("explain", "out", *words).json["explanations"]
    if "ermission" in str(found["notes"]):
        pytest.skip("the kernel does not allow py-spy")
    named = {(f["name"], f["file"]): f for f in found["functions"] + found["unchanged"]}
    assert found["benchmark"] == "bench.time_parse" and ("load", "lib.py") not in named
    assert 0 < named["parse", "lib.py"]["candidate"] < 0.05  # It is for one call.
    assert profiler == "py-spy" or {name for name, _ in named} == {"parse", "time_parse"}


def test_cprofile_follows_children_and_forks_and_keeps_the_programs_sitecustomize(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(Profiler, "fewest_pairs", 2)
    custom = {"site/sitecustomize.py": "import builtins; builtins.ready = True"}
    commit({"app.py": PYTHON % 1, **custom})
    commit({"app.py": "\n" + PYTHON % 3000})
    found = explained(tmp_path, f"{sys.executable} app.py | cat", None, env={"PYTHONPATH": "site"})
    first = dearest(found)  # Its comprehension counts for it.
    assert (found["profiler"], first["name"], first["file"]) == (
        "cProfile",
        "Parser.header",
        "app.py",
    )


@pytest.mark.parametrize(
    ("argv", "seconds", "first"),
    [
        (["/usr/bin/python3.12", "-m", "app"], 0.1, "cProfile"),
        (["./tool", "input"], 2, "py-spy"),
        (["/bin/sh", "-c", "cd . && MODE=1 ./tool | wc"], 2, "cProfile"),
        (["uv", "run", "python", "app.py"], 2, "cProfile"),
        (["gzip", "./tool"], 2, "perf"),
        (["./python-parser"], 2, "perf"),
    ],
)
def test_the_profiler_suits_the_command(tmp_path, argv, seconds, first):
    Path("tool").write_text("#!/usr/bin/env python3\n")
    assert next(iter(profilers_for(None, [Launch(argv, {}, str(tmp_path))], seconds))) == first


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("parse.constprop.0.isra.0", "parse"),
        ("ns::A::f(char const*, void (*)(int)) const [clone .cold]", "ns::A::f"),
        ("std::pair<int, int> ns::f<int, long>(int)", "ns::f<int, long>"),
        ("(anonymous namespace)::g(int)", "(anonymous namespace)::g"),
        ("A::operator()(int)", "A::operator()"),
        ("A::operator()", "A::operator()"),
        ("A::operator>(A const&)", "A::operator>"),
        ("app::run::h0123456789abcdef", "app::run"),
        ("memcpy@@GLIBC_2.14", "memcpy"),
        ("main.(*Parser).next", "main.(*Parser).next"),
        ("A.f.<locals>.<listcomp>.<genexpr>", "A.f"),
    ],
)
def test_a_function_has_one_name_in_every_build(symbol, name):
    assert plain_name(symbol) == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_folded_stacks_as_tools_write_them(encoding):
    lines = ["# made by hand", "main;größe (a b/x.py:3) 2", "main;größe (a b/x.py:9)\t1.5", ""]
    Path("stacks").write_text("\r\n".join([*lines, "main;f(int, char)+0x1f 4", " 7"]), encoding)
    assert folded.parse(Path("stacks"), 2) == {
        (Frame("main"), Frame("größe", "a b/x.py")): 7,
        (Frame("main"), Frame("f(int, char)")): 8,
    }


@pytest.mark.parametrize("line", ["main;f", "main;f -3", "main;f 1e200", "; 3", "main;f nan"])
def test_a_line_that_is_no_folded_stack_is_named(line):
    Path("stacks").write_text(f"main 1\n{line}\n")
    with pytest.raises(ToolError, match="line 2 is no folded stack"):
        folded.parse(Path("stacks"), 1)
