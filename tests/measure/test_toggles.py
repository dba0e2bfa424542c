"""Flag experiments on real processes. The programs print their own cost."""

import csv
import io
import os
import signal
from pathlib import Path

import pytest

import harness
from tests.workbench import PRINTED, alive, commit, lines_in, script, spec, start, stored, wait_for

COMPILER = r"""
out=$1; shift; cost=1000; answer=42
for flag; do case $flag in
  -fast) cost=$((cost * 9 / 10));;
  -slow) cost=$((cost * 12 / 10));;
  -wrong) cost=$((cost / 2)); answer=41;;
  -hang) answer='$(sleep 600)';;
  -bad) echo "unknown option $flag"; exit 1;;
esac; done
printf '#!/bin/sh\necho answer %s; echo cost %s\n' "$answer" $cost > $out; chmod +x $out
"""
KEYS = {
    "build": "./cc {build}/app {toggles}",
    "command": "{build}/app",
    "replications": 3,
    "seed": 1,
    **PRINTED,
}
CHECK = {"check": {"filter": "answer.*"}}


@pytest.fixture(autouse=True)
def compiler(isolated):
    script("cc", COMPILER)


@pytest.fixture
def run(cli):
    return lambda *options, **keys: cli("run", spec(**KEYS | keys), "--out", "out", *options)


def test_a_search_from_the_spec_to_every_report(run, cli):
    toggles = ["-a", "-fast", "-bad", "-b", "-wrong", "-slow", "--param x=1", "-c", "-<d>"]
    build = './cc {build}/app $(echo "{toggles}")'
    report = run("--json", "-", toggles=toggles, build=build, **CHECK).json
    assert report["recommended"]["flags"] == ["-fast"]
    assert report["recommended"]["change"]["estimate"] == pytest.approx(-0.1)
    effects = {(e["parameter"], e["value"]): e["change"]["estimate"] for e in report["effects"]}
    expected = dict.fromkeys(["-a", "-b", "--param x=1", "-c", "-<d>"], 0)
    expected |= {"-fast": -0.1, "-slow": 0.2}
    assert effects == pytest.approx({(flag, "on"): size for flag, size in expected.items()})
    assert {e["flag"]: e["reason"] for e in report["left_out"]} == {
        "-bad": "build",
        "-wrong": "output",
    }
    assert all(each["seconds"] > 0 and each["bytes"] > 30 for each in report["builds"])
    assert len({each["variant"] for each in stored() if each["stage"] != "confirm"}) == 4
    assert cli("compare", "out", "--json", "-").json == report
    assert cli("resume", "out", "--json", "-").json == report
    done = cli("compare", "out", "--html", "page.html", "--markdown", "page.md", "--junit", "j.xml")
    assert done.out.startswith("Ship -fast: on fresh runs it is 10.0% lower in cost than baseline")
    assert "-bad is left out, since it breaks the build" in done.text
    # The times of so few runs may differ by chance, which would add a note.
    paragraphs = (each for each in done.out.split("\n\n") if "This does not decide" not in each)
    assert len("\n\n".join(paragraphs).splitlines()) <= 24
    page = Path("page.html").read_text()
    assert ("What each flag does" in page, "Speed against size" in page) == (True, True)
    assert "<d>" not in page


CHAOS = "seq $$ $(($$ + 200))"  # No line of it is the same in two runs.


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"command": "echo took $$ ms, $({build}/app)"},
        {"command": "seq $(({seed} % 3)); {build}/app; echo $$"},
        {"benchmarks": {"a": f"{CHAOS}; {{build}}/app", "b": {}}},
    ],
)
def test_output_is_checked_unasked_but_for_metrics_and_what_varies(run, keys):
    done = run(toggles=["-wrong", "-fast"], **keys)
    assert (done.code, done.out.startswith("Ship -fast:")) == (0, True)
    assert "-wrong is left out, since it changes the output: it printed" in done.text


def test_output_that_is_not_compared_is_pointed_out(run):
    keys = {"command": """echo '{"cost": 1}' # {toggles}""", "metrics": {"cost": {"json": "cost"}}}
    assert "Outputs were not compared" in run(toggles=["-a"], **keys).text


def test_a_flag_that_hangs_the_program_is_left_out_without_a_timeout(run, monkeypatch):
    monkeypatch.setattr("harness.measure.checks.toggled._LEAST_LIMIT", 0.1)
    (left_out,) = run("--json", "-", toggles=["-hang"]).json["left_out"]
    assert (left_out["flag"], left_out["reason"]) == ("-hang", "run")
    assert left_out["message"].startswith("still running after")


@pytest.mark.parametrize(("keys", "code"), [({}, 0), ({"check": "same-output"}, 4)])
def test_output_that_always_varies_blames_no_flag(run, keys, code):
    done = run(toggles=["-a", "-b"], command=f"{{build}}/app; {CHAOS}", **keys)
    assert (done.code, "is left out" in done.text, "`ignore`" in done.text) == (code, False, True)


def overlaps(log):
    """The kinds of step that were under way at the same time."""
    found, running = set(), []
    for kind, event in map(str.split, lines_in(log)):
        if event == "starts":
            found |= {(other, kind) for other in running}
        (running.append if event == "starts" else running.remove)(kind)
    return found


def logged(kind, command):
    return f"echo {kind} starts >> log; {command}; echo {kind} ends >> log"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_builds_run_beside_each_other_and_never_beside_a_run(run):
    build = logged("build", "sleep 0.1; ./cc {build}/app {toggles}")
    run(toggles=["-fast", "-slow", "-a"], build=build, command=logged("run", "{build}/app"))
    assert overlaps("log") == {("build", "build")}


@pytest.mark.parametrize("folder", [".", "../sources"])
def test_builds_that_share_a_folder_take_turns(cli, folder):
    script("project/cc", COMPILER)
    Path("sources").mkdir()
    making = f"top=$PWD; out=$1; shift; cd {folder}; sleep 0.3; $top/cc app $*; cp app $out"
    script("project/make", making)
    build = logged("build", "./make {build} {toggles}")
    name = spec("project/spec.yaml", **KEYS | {"build": build}, toggles=["-fast", "-slow"])
    done = cli("run", name)
    assert (done.out.startswith("Ship -fast:"), overlaps("project/log")) == (True, set())
    assert "one at a time, since each writes app" in done.text


@pytest.mark.parametrize(
    "keys",
    [
        {"build": "cp app {build}; echo {toggles} > {build}/flags"},
        {"build": "cp app {build}", "env": {"XLA_FLAGS": "{toggles}"}},
        {"build": "cp app {build}", "command": "{build}/app {toggles}"},
        {"build": None, "command": "./app {toggles}"},
    ],
)
def test_one_binary_that_gets_the_flags_otherwise_is_not_one_program(run, keys):
    flags = "$* $XLA_FLAGS $(cat $(dirname $0)/flags 2>/dev/null)"
    script("app", f'case "{flags}" in *fast*) echo cost 8;; *) echo cost 10;; esac')
    assert run(toggles=["-fast", "-a"], **keys).out.startswith("Ship -fast:")


def test_flags_that_never_reach_the_compiler_are_pointed_out(run):
    done = run(toggles=["-fast", "-slow"], build="./cc {build}/app # {toggles}")
    assert "every build made the same program" in done.out.splitlines()[0]


def test_a_killed_search_resumes(cli):
    command = "sleep 0.01; {build}/app"
    name = spec(**KEYS | {"command": command, "replications": 6}, toggles=["-fast", "-slow"])
    process = start("run", name, "--out", "out")
    wait_for(lambda: len(lines_in("out/runs.jsonl")) > 12)
    process.kill()
    process.communicate()
    assert cli("resume", "out").out.startswith("Ship -fast:")
    keys = [(each["replication"], each["variant"]) for each in stored()]
    assert len(set(keys)) == len(keys) == 6 * 4 + 6 * 2


def test_an_interrupt_ends_the_builds_that_are_under_way():
    hang = 'case "{toggles}" in -a|-b) echo $$ >> pids; sleep 600;; esac; ./cc {build}/app'
    name = spec(**KEYS | {"build": hang}, toggles=["-a", "-b"], build_jobs=2)
    process = start("run", name, "--out", "out")
    wait_for(lambda: len(lines_in("pids")) == 2)
    process.send_signal(signal.SIGTERM)
    out, _ = process.communicate(timeout=60)
    assert (process.returncode, "harness resume out" in out) == (130, True)
    assert not any(map(alive, lines_in("pids")))


def test_a_secret_among_the_flags_is_used_and_not_stored(run):
    secret = "ghp_" + "a1B2" * 9
    build = f"case '{{toggles}}' in *{secret[:8]}*) f=-fast;; esac; ./cc {{build}}/app $f"
    done = run(toggles=[f"-DTOKEN={secret}", "-a"], build=build)
    assert done.out.startswith("Ship -DTOKEN=[secret")
    assert secret not in done.text + "".join(each.read_text() for each in Path("out").iterdir())


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"build": "./cc {build}/app"}, "nothing uses it"),
        ({"build": "./cc {build}/app {toggle}"}, "did you mean '{toggles}'"),
        ({"build": "./cc app {toggles}", "command": "./app"}, "Write it to {build}"),
        ({"toggles": ["-a", "-a"]}, "'-a' is given twice"),
        ({"toggles": ["-a", ""]}, "a flag is empty"),
        ({"toggles": ["-a", "-b", "-a -b"]}, "also the name of a set"),
        ({"toggles": [f"-f{n}" for n in range(251)]}, "the limit is 250"),
        ({"variants": {"a": {}, "b": {}}}, "keep at most one"),
        ({"sweep": {"n": [1]}}, "cannot go with `toggles`"),
        ({"design": "unpaired"}, "shuffled rounds"),
    ],
)
def test_mistakes(run, keys, words):
    done = run(**{"toggles": ["-a", "-b"]} | keys)
    assert (done.code, words in done.text) == (2, True), done.text


def test_flags_may_be_typed_on_one_line(run):
    done = run("--dry-run", toggles="-a  --param x=1, -b")
    assert "./cc {build}/app -a --param x=1 -b\n" in done.out


def test_a_sweep_has_one_answer_and_tidy_names(run, cli):
    keys = {
        "variants": {"{a} {b} {c}": {}},
        "sweep": {"a": ["", "-fast"], "b": ["", "-idle"], "c": ["", "-slow"]},
        "build": "./cc {build}/app {a} {b} {c}",
        "benchmarks": {"one": {}, "two": {}},
    }
    done = run(**keys, replications=4)
    assert (done.code, done.out.startswith("Ship -fast: on fresh runs")) == (1, True)
    report = cli("compare", "out", "--json", "-").json
    names = [each["variant"] for each in report["builds"]]
    assert names[:4] == ["no flags", "-slow", "-idle", "-idle -slow"]
    effects = {(e["parameter"], e["value"]): e["change"]["estimate"] for e in report["effects"]}
    assert effects == pytest.approx({("a", "-fast"): -0.1, ("b", "-idle"): 0, ("c", "-slow"): 0.2})


def test_any_build_has_a_size_and_a_time_even_from_the_cache():
    for size in (10, 2000):
        commit({"app": "#!/bin/sh\necho cost 1\n".ljust(size, "#")})
    name = spec(**KEYS | {"build": "sleep 0.05; install app {build}"})
    first, again = (harness.run(name, git=["HEAD~", "HEAD"]) for _ in range(2))
    assert first.to_dict()["builds"] == again.to_dict()["builds"]
    assert [(each.bytes, each.seconds > 0.05) for each in again.outcome.builds] == [
        (22, True),
        (2000, True),
    ]
    assert "2 kB" in str(again)
    assert next(csv.DictReader(io.StringIO(again.render("csv"))))["candidate_bytes"] == "2000"
