"""The command and its reports. The profiler here prints stacks that the variant has in a file."""

import json
from pathlib import Path

import pytest

import harness
from harness.commands.explain import profiling
from harness.measure.profilers import choice
from harness.measure.profilers.python import CProfile
from tests.workbench import PRINTED, commit, lines_in, script, spec, stored

OLD = "main;parse_header 2\nmain;body 50\nmain;write 9\n"
NEW = "main;parse_header 13\nmain;body 50\nmain;write 7\n"
PROFILER = {"command": "{command} >/dev/null; cat {variant}.folded >{stacks}", "unit": "ms"}


@pytest.fixture
def keys():
    Path("old.folded").write_text(OLD)
    Path("new.folded").write_text(NEW)
    variants = {"old": "echo cost 100", "new": "echo cost 113"}
    return {"variants": variants, **PRINTED, "replications": 3, "profiler": PROFILER}


def test_run_explains_and_every_later_report_comes_from_the_store(keys, cli):
    done = cli("run", spec(**keys), "--explain", "--out", "out", "--json", "-")
    (found,) = done.json["explanations"]
    assert (done.code, found["benchmark"], found["candidate"]) == (1, "", "new")
    fields = "name", "file", "baseline", "candidate", "unit"
    assert [[each[key] for key in fields] for each in found["functions"]] == [
        ["parse_header", None, pytest.approx(0.002), pytest.approx(0.013), "s"],
        ["write", None, pytest.approx(0.009), pytest.approx(0.007), "s"],
    ]
    assert [each["name"] for each in found["unchanged"]] == ["body"]
    assert len(stored(warmups=True)) == 8  # The extra runs are not among them.
    Path("new.folded").unlink()
    for command in ("explain", "compare"):
        assert cli(command, "out", "--json", "-").json["explanations"] == [found]
    assert "parse_header,,0.002,0.013" in cli("explain", "out", "--csv", "-").out
    assert cli("explain", "out", "--json", "out/profiles.json").code == 2


def test_the_extra_runs_are_shuffled_pairs_with_their_steps(keys):
    keys["profiler"] = "echo {variant} {seed} >>order; cat {variant}.folded"
    harness.run(keys, prepare="echo >>prepared", explain=True, seed=1)
    runs = [line.split() for line in lines_in("order")]
    pairs = list(zip(runs[::2], runs[1::2], strict=True))
    assert all(a[1] == b[1] for a, b in pairs) and len({a[1] for a, _ in pairs}) == len(pairs)
    assert {(a[0], b[0]) for a, b in pairs} == {("old", "new"), ("new", "old")}
    assert len(lines_in("prepared")) == 8 + 2 + len(runs)


def test_run_leaves_out_what_is_equivalent_but_explain_answers(keys, cli):
    keys["variants"]["new"] = "echo cost  100"
    Path("new.folded").write_text(OLD)
    assert harness.run(keys, explain=True, out="out").to_dict()["explanations"] == []
    done = cli("explain", "out", "--budget", "1ms")
    assert (done.code, done.out.startswith("No function's cost has changed")) == (0, True)


def test_only_picks_from_a_suite_whose_worst_five_are_explained(keys, cli):
    keys["variants"] = {"old": {"params": {"more": 0}}, "new": {"params": {"more": 1}}}
    keys["benchmarks"] = {f"b{n}": f"echo cost $((10 + {n} * {{more}}))" for n in range(1, 7)}
    found = harness.run(keys, replications=2, explain=True, out="out").to_dict()["explanations"]
    assert [each["benchmark"] for each in found] == ["b6", "b5", "b4", "b3", "b2"]
    assert cli("explain", "out", "--only", "b1").out.startswith("b1: ")
    assert len(json.loads(Path("out/profiles.json").read_text())) == 6


@pytest.mark.parametrize(
    ("profiler", "cause"),
    [
        ("no-such-profiler {command}", "not found"),
        ("echo nonsense", "line 1 is no folded stack"),
        ("true {stacks}", "wrote nothing"),
        ("true {command}", "no samples"),
        ("py-spy", "pip install py-spy"),
    ],
)
def test_a_profiler_that_fails_never_costs_the_verdict(keys, cli, monkeypatch, profiler, cause):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    done = cli("run", spec(**keys), "--profiler", profiler, "--out", "out")
    assert (done.code, "13.0% higher" in done.text, cause in done.text) == (1, True, True)
    assert cli("explain", "out", "--profiler", profiler).code == 2
    assert "parse_header" in cli("explain", "out").out  # By the one in the spec's file.


def test_an_interrupt_while_profiling_keeps_the_verdict(keys, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("harness.measure.profilers.folded.parse", interrupt)
    result = harness.run(keys, explain=True)
    assert result.exit_code == 1 and "interrupted" in str(result)


@pytest.mark.parametrize(
    "damage", ["{", '[{"benchmark":"","baseline":"old","candidate":"new","profiler":"x"}]']
)
def test_damaged_profiles_leave_the_verdict_and_can_be_renewed(keys, cli, damage):
    harness.run(keys, out="out")
    Path("out/profiles.json").write_text(damage)
    assert [cli(command, "out").code for command in ("compare", "explain")] == [1, 2]
    assert "is damaged" in cli("compare", "out").text
    assert "parse_header" in cli("explain", "out", "--again").out


def test_a_program_that_has_changed_since_is_refused(keys, cli):
    script("app", "echo cost 113")
    keys["variants"]["new"] = "./app"
    harness.run(keys, out="out")
    script("app", "echo cost 100")
    assert "has changed" in cli("explain", "out").err
    assert cli("explain", "out", "--force").code == 0


def test_waiting_is_told_from_computing():
    variants = {"old": "sleep 0.001", "new": "sleep 0.1"}
    result = harness.run(
        {"variants": variants, "profiler": "echo main 1"}, replications=8, explain=True
    )
    (found,) = result.to_dict()["explanations"]
    assert found["summary"].startswith("Waiting, and not computing, accounts for")
    assert (found["waiting"], found["functions"]) == (pytest.approx(0.1, rel=0.5), [])


def test_no_secret_reaches_the_profiles(keys):
    keys["profiler"] = 'echo "main;login $API_TOKEN 5"; cat {variant}.folded'
    harness.run(keys, env={"API_TOKEN": "s3cr3t-value"}, explain=True, out="out")
    text = Path("out/profiles.json").read_text()
    assert "login [secret" in text and "s3cr3t" not in text


def test_a_fault_of_the_harness_itself_keeps_the_verdict(keys, monkeypatch):
    monkeypatch.setattr(profiling, "Recording", None)
    result = harness.run(keys, explain=True)
    assert result.exit_code == 1 and "There is no profile: TypeError" in str(result)


def test_a_run_does_not_wait_long_for_a_profiler_that_nobody_named(keys, monkeypatch):
    monkeypatch.setattr(profiling, "_PATIENCE", 0)
    monkeypatch.setattr(choice, "_PROFILERS", dict.fromkeys(["perf", "callgrind"], CProfile))
    del keys["profiler"]
    keys["metrics"] = {"cost": {"regex": r"cost (\S+)", "unit": "s"}}
    result = harness.run(keys, explain=True)
    assert result.exit_code == 1 and "use `harness explain`" in " ".join(str(result).split())


def test_the_verdict_and_no_side_figure_says_whether_a_loss_is_explained(keys):
    keys["variants"]["old"] = "sleep 0.1; echo cost 100"
    keys["variants"]["new"] = "true; echo cost 113"
    (found,) = harness.run(keys, explain=True).to_dict()["explanations"]
    assert found["summary"] == "parse_header takes 11 ms more a run."


def test_a_search_of_toggles_explains_the_set_that_it_chose(keys, cli):
    command = 'case "{toggles}" in *fast*) echo cost 100;; *) echo cost 113;; esac'
    folded = 'case "{variant}" in *fast*) cat old.folded;; *) cat new.folded;; esac'
    search = {"toggles": ["fast", "other"], "command": command, "replications": 3, **PRINTED}
    ran = harness.run(search | {"profiler": folded}, explain=True, out="out")
    for report in (ran.to_dict(), cli("explain", "out", "--again", "--json", "-").json):
        (found,) = report["explanations"]
        assert found["candidate"] == "fast"
        assert "parse_header takes 11 samples less" in found["summary"]
    harness.run(search | {"command": "echo cost 100 {toggles}"}, out="none")
    assert "the search chose no flags" in cli("explain", "none").text


def test_bisect_ends_with_each_culprits_functions(cli):
    newer = NEW.replace("body 50", "body 80")
    costs = [(100, OLD), (113, NEW), (143, newer), (143, newer)]
    commits = [commit({"cost": f"cost {cost}", "folded": stacks}) for cost, stacks in costs]
    file = spec(command="cat cost", **PRINTED, replications=2, warmup=0, profiler="cat folded")
    done = cli("bisect", file, "--good", commits[0], "--explain", "--out", "b", "--json", "-")
    assert (done.code, done.json["commit"]) == (1, commits[2])
    found = done.json["explanations"]
    firsts = [(each["candidate"], each["functions"][0]["name"]) for each in found]
    assert firsts == [(commits[2][:10], "body"), (commits[1][:10], "parse_header")]
    assert cli("resume", "b", "--json", "-").json["explanations"] == found


def test_bisect_passes_together_on_to_its_steps(cli):
    commits = [commit({"cost": f"cost {cost}"}) for cost in (100, 113)]
    file = spec(command="cat cost", **PRINTED, replications=3)
    cli("bisect", file, "--good", commits[0], "--together", "--out", "b")
    assert "made one at a time" in cli("compare", next(Path("b").glob("step-00*"))).text
