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
from harness.measure.profilers.base import Frame
from harness.measure.profilers.choice import profilers_for
from harness.measure.profilers.naming import plain_name
from harness.measure.profilers.python import PySpy
from tests.report.results import program
from tests.workbench import commit, script

C = """\
static volatile long sink;
static inline void checksum(void) { for (long i = 0; i < %d; i++) sink += i; }
__attribute__((noinline)) void steady(void) { for (long i = 0; i < 300000; i++) sink ^= i; }
int main(void) { checksum(); steady(); return 0; }
"""
PYTHON = """\
class Parser:
    def header(self):
        return [sum(range(1000)) for _ in range(%d)]

Parser().header()
"""


def explained(tmp_path, command, profiler, **keys):
    spec = {"command": command, "replications": 2, "warmup": 0, **keys}
    harness.run(spec, git=["HEAD~", "HEAD"], out=tmp_path / "out")
    return harness.explain(tmp_path / "out", profiler=profiler).to_dict()["explanations"][0]


def allowed(*command):
    if subprocess.run([program(command[0]), *command[1:]], capture_output=True).returncode:
        pytest.skip(f"the kernel does not allow {command[0]}")


def test_perf_names_an_inlined_function_and_its_file_in_the_checkout(tmp_path):
    allowed("perf", "record", "--no-bpf-event", "-e", "cpu-clock", "-o", "trial", "true")
    commit({"old.c": C % 300_000})
    commit({"src/new.c": "\n" * 9 + C % 60_000_000})
    build = "cc -O2 -g -no-pie $(ls src/new.c || ls old.c) -o app"
    found = explained(tmp_path, "./app", None, build=build)
    first = found["functions"][0]
    assert (found["profiler"], first["name"], first["file"]) == ("perf", "checksum", "src/new.c")
    assert first["unit"] == "s" and first["candidate"] > 20 * first["baseline"]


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


def test_python_functions_take_in_their_comprehensions(tmp_path):
    commit({"app.py": PYTHON % 1})
    commit({"app.py": "\n" + PYTHON % 3000})
    first = explained(tmp_path, [sys.executable, "app.py"], None)["functions"][0]
    assert (first["name"], first["file"]) == ("Parser.header", "app.py")


def test_py_spy_samples_a_function(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    program("py-spy")
    monkeypatch.setattr(PySpy, "fewest_pairs", 2)
    monkeypatch.setattr(recording, "_MOST_PAIRS", 2)
    # Only under py-spy does it run on, for long enough to be found on a busy machine.
    spin = "import os, time\ndef spin():\n    while time.process_time() < 0.3: pass\n"
    commit({"app.py": spin + "if os.environ.get('RUST_BACKTRACE') == '0': spin()"})
    commit({"README": ""})
    monkeypatch.delenv("RUST_BACKTRACE", raising=False)
    found = explained(tmp_path, [sys.executable, "app.py"], "py-spy")
    if "ermission" in str(found["notes"]):
        pytest.skip("the kernel does not allow py-spy")
    assert ("spin", "app.py") in [(each["name"], each["file"]) for each in found["unchanged"]]


def test_cprofile_follows_children_and_keeps_the_programs_own_sitecustomize(tmp_path):
    custom = {"site/sitecustomize.py": "import builtins; builtins.ready = True"}
    commit({"app.py": "assert ready\n" + PYTHON % 1, **custom})
    commit({"app.py": "assert ready\n" + PYTHON % 3000})
    found = explained(tmp_path, f"{sys.executable} app.py | cat", None, env={"PYTHONPATH": "site"})
    assert (found["profiler"], found["functions"][0]["name"]) == ("cProfile", "Parser.header")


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


@pytest.mark.parametrize("line", ["main;f", "main;f -3", "main;f 1e999", "; 3", "main;f nan"])
def test_a_line_that_is_no_folded_stack_is_named(line):
    Path("stacks").write_text(f"main 1\n{line}\n")
    with pytest.raises(ToolError, match="line 2 is no folded stack"):
        folded.parse(Path("stacks"), 1)
