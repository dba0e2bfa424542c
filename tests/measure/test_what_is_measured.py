"""What is measured is what the user thinks is measured."""

import json
import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import harness
from tests.workbench import PRINTED, commit, figures, lines_in, script, spec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
MB = 2**20
PYTHON = f"{sys.executable} -I -S"


@pytest.fixture
def gate(cli, tmp_path, monkeypatch):
    """A project whose working tree costs 3 where main costs 1."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("WORKSPACE", str(Path.cwd()))
    script("app", "echo cost 1")
    files = {"app": Path("app").read_text(), "pyproject.toml": "", "thing/__init__.py": "COST = 1"}
    files |= {"bench.py": "import thing; print('cost', thing.COST)", "wrap.sh": "$WORKSPACE/app"}
    commit(files | {"uses-path.sh": "app"})
    script("app", "echo cost 3")
    Path("thing/__init__.py").write_text("COST = 3")

    def call(command, **keys):
        name = spec("gate.yaml", command=command, replications=3, **PRINTED, **keys)
        return cli("run", "--git", "main", "--git", ".", name)

    return call


@pytest.mark.parametrize(
    "command",
    [
        "$WORKSPACE/app",
        "cd $WORKSPACE && ./app",
        "sh wrap.sh",
        "cd {spec_dir}; ./app",
        f"cd $WORKSPACE && {sys.executable} bench.py",
    ],
)
def test_a_command_that_reaches_the_working_tree_is_refused(gate, command):
    done = gate(command)
    assert (done.code, "ran the working tree's" in done.text) == (2, True)


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("sh run.sh", {}),
        ("$WORKSPACE/build/bench -c 5", {}),
        ("$WORKSPACE/build/bench", {"prepare": "true"}),
    ],
)
def test_a_program_that_was_built_in_the_working_tree_is_refused(gate, command, keys):
    commit({".gitignore": "build", "run.sh": "$WORKSPACE/build/bench; echo cost 1"})
    Path("build").mkdir()
    shutil.copy(shutil.which("true"), "build/bench")
    done = gate(command if "run.sh" in command else f"{command}; echo cost 1", **keys)
    assert (done.code, "build/bench" in done.text) == (2, True)


def test_a_build_from_the_working_trees_code_is_refused(gate):
    done = gate("./made", build="cp $WORKSPACE/app made")
    assert (done.code, "build read the working tree's" in done.text) == (2, True)


def test_builds_that_install_in_one_place_are_refused_every_time(gate, tmp_path):
    prefix = tmp_path / "prefix"
    keys = {"build": f"PREFIX={prefix}; mkdir -p $PREFIX/lib; cp app $PREFIX/lib/app.so"}
    for _ in range(2):
        done = gate(f"cat app >/dev/null; sh {prefix}/lib/app.so", **keys)
        assert (done.code, "overwrites" in done.text) == (2, True)


def test_each_checkout_has_its_own_folder_for_cargo(gate, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))
    build = "mkdir -p $CARGO_TARGET_DIR; cp -n app $CARGO_TARGET_DIR/app"
    assert gate("$CARGO_TARGET_DIR/app", build=build).code == 1


@pytest.mark.parametrize("editable", [True, False])
def test_python_that_imports_the_installed_package_is_refused(gate, tmp_path, editable):
    venv.create(home := tmp_path / "venv", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    if editable:
        (packages / "thing.pth").write_text(str(Path.cwd()))
    else:
        shutil.copytree("thing", packages / "thing")
    assert gate(f"{home}/bin/python bench.py").code == 1
    for _ in range(2):  # The second time, it reads the compiled file.
        done = gate(f"{home}/bin/python -I bench.py")
        assert (done.code, "thing/__init__.py" in done.text) == (2, True)


@pytest.mark.parametrize("command", ["app", "sh uses-path.sh", "../../tool"])
def test_an_installed_program_is_refused(gate, tmp_path, monkeypatch, command):
    script(tmp_path / "bin/app", "echo cost 3")
    script(tmp_path / "tool", "echo cost 3")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert gate(command.replace("../..", str(tmp_path))).code == 2


@pytest.mark.parametrize(
    "command", ["./app", "sh {checkout}/app", f"{sys.executable} {{spec_dir}}/bench.py"]
)
def test_each_revisions_own_code_is_let_through(gate, command):
    assert gate(command).code == 1


@pytest.mark.parametrize("build", ['echo "cost $AMOUNT" > made', "sh build.sh", "cp $SOURCE made"])
def test_a_build_is_not_reused_once_what_it_reads_has_changed(gate, tmp_path, monkeypatch, build):
    commit({"build.sh": 'echo "cost $AMOUNT" > made'})
    monkeypatch.setenv("SOURCE", str(tmp_path / "source"))
    for amount in (3, 1):
        monkeypatch.setenv("AMOUNT", str(amount))
        (tmp_path / "source").write_text(f"cost {amount}")
        Path("note").write_text(str(amount))
        assert "is the same as" in gate("cat made", build=build).out
    monkeypatch.setenv("UNRELATED", "1")
    assert "from the cache" in gate("cat made", build=build).out.split("\n\n")[1]


@pytest.mark.parametrize(
    "command", ["xargs -a delay echo cost > log-{t}; cat log-{t}", "sh read.sh {t}"]
)
@pytest.mark.parametrize("step", ["setup", "build"])
def test_a_data_file_that_one_variants_step_overwrites_is_refused(cli, step, command):
    Path("read.sh").write_text("echo cost $(cat delay)")
    keys = {"sweep": {"t": [1, 5]}, "command": command, "replications": 2, **PRINTED}
    done = cli("run", spec(**keys, **{step: "echo {t} > delay"}))
    assert (done.code, "delay: " in done.err) == (2, True)
    assert (
        cli("run", spec(**keys, **{step: "echo {t} > delay"}, prepare="echo {t} > delay")).code == 1
    )


@pytest.mark.parametrize("warmup", [1, 0])
def test_work_that_only_the_first_run_does_gets_no_pass(cli, warmup):
    command = "[ -e done-{variant} ] || { sleep {t}; touch done-{variant}; }"
    variants = {"a": {"params": {"t": 0.2}}, "b": {"params": {"t": 0.8}}}
    keys = {"variants": variants, "command": command, "margin": "100000%", "replications": 9}
    done = cli("run", spec(**keys, warmup=warmup))
    assert (done.code, "`prepare`" in done.text) == (3, True)


@pytest.mark.parametrize(
    ("command", "fails"),
    [
        ("no-such-program | cat", True),
        ("no-such-program; true", True),
        ("echo $(no-such-program)", True),
        ("sh -c 'no-such-program | cat'", True),
        ("cat no-such-file | wc -l", True),
        ("false | cat; true", True),
        ("sh -c 'kill -SEGV $$' | cat", True),
        ("sh -c 'exit 1' test/data.json | tail -1", True),
        ("false test | tail -1", True),
        ("false | grep -v x | wc -l", True),
        ("no-such-program || true; true", False),
        ("v=$(no-such-program --version || echo unknown)", False),
        ("(false || true) | cat", False),
        ("echo /dev/null | xargs grep zzz | wc -l", False),
        ("LC_ALL=C grep x /dev/null | wc -l", False),
        ("yes | head -1", False),
        ("echo a | grep b | wc -l", False),
        (f"{PYTHON} -c 'while True: print(1)' | head -1", False),
    ],
)
def test_a_failure_that_the_shell_hides(cli, command, fails):
    assert cli("run", "true", command, "-r", "2", "--fail-on", "never").code == 4 * fails


@pytest.mark.parametrize("program", ["no-such-program", "false"])
def test_a_failure_in_a_pipeline_needs_no_warm_up(cli, program):
    assert cli("run", "-w", "0", "sleep 0.01", f"{program} | cat").code == 4


@pytest.mark.parametrize(
    "result", [lambda seed: sum(range(9)), lambda seed: seed % 7, lambda seed: True]
)
def test_functions_that_return_their_results_are_refused(result):
    with pytest.raises(harness.UsageError, match=r"harness\.timed"):
        harness.sample({"old": result, "new": result})
    assert harness.sample({"old": result, "new": result}, unit="B").verdict == "equivalent"


HOLD = (
    "import os, signal, time\ndef hold(mb):\n x = b'x' * (mb << 20); time.sleep(0.3); os._exit(0)\n"
)


@pytest.mark.parametrize(
    ("code", "least", "most"),
    [
        ("hold(60)", 60, 80),
        ("for _ in range(4): os.fork() or hold(30)\nfor _ in range(4): os.wait()", 120, 160),
        (
            "for _ in range(4): os.fork() or os.fork() and os._exit(0) or hold(30)\ntime.sleep(1)",
            120,
            160,
        ),
        ("x = b'x' * (60 << 20)\nfor _ in range(4): os.fork() or hold(0)\nos.wait()", 60, 90),
    ],
    ids=["one", "four at once", "four orphans", "four that share it"],
)
def test_memory_is_the_whole_trees(cli, code, least, most):
    command = [*PYTHON.split(), "-c", HOLD + code]
    cli("run", spec(command=command, metrics=["memory"], replications=1, warmup=0), "--out", "out")
    assert least < figures("default", "memory")[0] / MB < most


@pytest.mark.parametrize(
    "parent",
    ["if os.fork(): os._exit(0)", "signal.signal(signal.SIGCHLD, signal.SIG_IGN)"],
    ids=["an orphan", "nobody waits"],
)
def test_cpu_time_is_the_whole_trees(cli, parent):
    first, second = ("", f" {parent}\n") if "fork" in parent else (f"{parent}\n", "")
    code = (
        f"import os, signal, time\n{first}r, w = os.pipe()\nif not os.fork():\n{second}"
        " while time.process_time() < 0.3: pass\n os._exit(0)\nos.close(w); os.read(r, 1)"
    )
    command = [*PYTHON.split(), "-c", code]
    cli("run", spec(command=command, metrics=["cpu"], replications=1, warmup=0), "--out", "out")
    assert 0.25 < figures("default", "cpu")[0] < 0.45


def test_a_quantile_is_taken_within_each_parsed_process(cli):
    # The two have one mean, and the second a tail that is ten times as long.
    Path("old").write_text("10\n" * 1000)
    Path("new").write_text("100\n" * 20 + "8.16\n" * 980)
    name = spec(variants={"a": "cat old", "b": "cat new"}, parse=True, replications=5)
    done = cli("run", name, "--statistic", "p99", "--out", "tail", "--json", "-")
    assert (done.code, done.json["comparisons"][0]["change"]["estimate"]) == (1, pytest.approx(9))
    assert "at the p99" in done.json["summary"]
    assert cli("run", name, "--out", "mean").code == 0
    assert cli("compare", "mean", "--statistic", "p99").code == 2
    assert cli("compare", "tail", "--statistic", "mean").code == 2


@pytest.mark.parametrize(("keys", "more"), [({"builds": 2}, ()), ({}, ("--unpaired",))])
@pytest.mark.parametrize("command", ["compare", "resume"])
def test_typical_is_refused_alike_on_stored_experiments(cli, keys, more, command):
    variants = {"a": "true {build}", "b": "true {build}"}
    name = spec(variants=variants, build="touch {build}/x", replications=4, **keys)
    cli("run", name, "--out", "out", *more)
    done = cli(command, "out", "--statistic", "typical")
    assert (done.code, "needs shuffled pairs" in done.err) == (2, True)


def test_no_confidence_is_claimed_for_one_observation(cli):
    variants = {"a": {"params": {"t": 1.0}}, "b": {"params": {"t": 1.037}}}
    keys = {
        "variants": variants,
        "command": "cat {build}/took",
        "build": "echo {t} {unit} > {build}/took",
    }
    timed = cli("run", spec(**keys, params={"unit": "s"}, metrics={"took": r"([\d.]+)"}))
    assert (timed.code, "one observation" in timed.text) == (3, True)
    sized = cli("run", spec(**keys, params={"unit": "MB"}, metrics={"size": r"([\d.]+)"}))
    assert (sized.code, "confidence," in timed.out + sized.out) == (1, False)


@pytest.mark.parametrize("name", ["app.delay", "BASH_FUNC_f%%", "INPUT_MY-NAME", "IFS", "größe"])
def test_the_environment_arrives_whole(cli, monkeypatch, name):
    monkeypatch.setenv(name, "a 'b'")
    assert cli("run", "-N", f"printenv {name}", "-r", "1", "--output", "seen").code == 0
    assert lines_in("seen") == ["a 'b'"]


def exported(cli, *arguments):
    done = cli("run", "-r", "2", "--fail-on", "never", "--export-json", "x.json", *arguments)
    assert done.code == 0, done.text
    return [each["command"] for each in json.loads(Path("x.json").read_text())["results"]]


@pytest.mark.parametrize(
    ("arguments", "commands"),
    [
        (
            ("-P", "a", 1, 2, "-P", "b", 1, 2, "echo {a}{b}"),
            ["echo 11", "echo 12", "echo 21", "echo 22"],
        ),
        (("-L", "n", r"a\\,b\,c", "echo '{n}'"), ["echo 'a\\'", "echo 'b,c'"]),
        (("-L", "flag", "-O2,-O3", "echo {flag}"), ["echo -O2", "echo -O3"]),
        (("-s", "mkdir d", "-c", "rmdir d", "ls d", "ls d/"), ["ls d", "ls d/"]),
        (("-L", "n", "1,2", "-n", "one", "-n", "two", "echo {n}"), ["one", "two"]),
        (
            ("-L", "n", "1,2", "-p", "echo 1 >p", "-p", "echo 2 >p", "grep {n} p"),
            ["grep 1 p", "grep 2 p"],
        ),
        (("--reference", "echo 0", "-L", "n", "1,2", "echo {n}"), ["echo 0", "echo 1", "echo 2"]),
        (("--ignore-failure=1,3", "false", "exit 3"), ["false", "exit 3"]),
        (("--output", "a", "--output", "null", "--style", "basic", "echo 1", ":"), ["echo 1", ":"]),
    ],
)
def test_hyperfines_flags(cli, arguments, commands):
    assert exported(cli, *arguments) == commands
    assert not Path("d").exists()


def test_more_of_hyperfines_flags(cli):
    assert cli("run", "-L", "n", "1", "-L", "n", "2", "echo {n}").code == 2
    assert cli("run", "--ignore-failure=1", "false", "exit 3").code == 4
    options = "-u", "microsecond", "--sort", "mean-time", "--export-markdown", "x.md"
    exported(cli, *options, "sleep 0.3", "echo $HYPERFINE_ITERATION >> log")
    assert lines_in("log") == ["warmup-0", "0", "1"]
    assert "µs" in lines_in("x.md")[0] and "sleep" in lines_in("x.md")[3]
    assert cli("run", "--style", "none", "-r", "2", "true").text == ""
