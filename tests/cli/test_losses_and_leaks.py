"""Nothing that we write lands on an input or a store, and none of it holds a secret."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.masking import Secrets
from tests.workbench import HARNESS, PRINTED, commit, figures, spec

TOKEN = "tok_5f3Zq81LmWx07KdPa9Yc"
REPORTS = [
    word
    for form in ("json", "markdown", "html", "junit", "csv")
    for word in (f"--{form}", f"r.{form}")
]


@pytest.mark.parametrize(
    "arguments",
    [
        ("cat", "--input", "data.txt", "--output", "data.txt"),
        ("cat", "--input", "data.txt", "--output", "link"),
        ("cat data.txt", "--output", "./data.txt"),
        ("cat *.txt", "--output", "data.txt"),
        ("sh -c 'sort data.txt'", "--output", "data.txt"),
        ("-p", "cp data.txt w", "sort w", "--output", "data.txt"),
        ("-p", "cp data.txt w", "sort w", "--json", "data.txt"),
        ("dd if=data.txt", "--output", "data.txt"),
        ("cat < data.txt", "--export-csv", "data.txt"),
        ("spec.yaml", "--output", "spec.yaml"),
        ("spec.yaml", "--json", "data.txt"),
        ("true", "--output", "old/runs.jsonl"),
        ("true", "--output", "old/experiment.json"),
        ("true", "--out", "new", "--output", "new/runs.jsonl"),
        ("true", "--html", "spec.yaml"),
    ],
)
def test_no_output_lands_on_an_input_or_a_store(cli, arguments):
    Path("data.txt").write_text("precious")
    Path("link").symlink_to("data.txt")
    cli("run", spec(command="cat", stdin="data.txt", replications=1), "--out", "old")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    done = cli("run", *arguments, "-r", "1")
    assert (done.code, "would overwrite" in done.err) == (2, True)
    assert {path: path.read_bytes() for path in before} == before


def test_an_output_may_replace_an_earlier_one(cli):
    for _ in range(2):
        assert (
            cli("run", "echo 1 > made", "-r", "1", "--output", "log", "--json", "r.json").code == 0
        )


def test_save_refuses_an_input_and_a_store():
    Path("times.csv").write_text("old,new\n1,2\n2,3\n")
    stored = harness.run("true", replications=1, out="out")
    for result, target in (
        (harness.compare("times.csv"), "times.csv"),
        (harness.describe("times.csv"), "times.csv"),
        (stored, "out/experiment.json"),
    ):
        with pytest.raises(harness.UsageError, match="would overwrite"):
            result.save(target)


def test_a_report_that_does_not_fit_leaves_the_old_one():
    Path("times.csv").write_text("old,new\n1,2\n2,3\n")
    Path("report.html").write_text("the old report")
    done = subprocess.run(
        [*HARNESS, "compare", "times.csv", "--html", "report.html"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert (done.returncode, "cannot write report.html" in done.stderr) == (4, True)
    assert sorted(os.listdir()) == ["report.html", "times.csv"]  # noqa: PTH208
    assert Path("report.html").read_text() == "the old report"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [("compare", "1/9", "2/9"), ("schema",), ("init", "-")])
def test_a_full_standard_output_gets_a_message(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*HARNESS, *arguments], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr.count("\n"), "No space" in done.stderr) == (4, 1, True)


def leaks(done, secret=TOKEN):
    files = [p for p in Path().rglob("*") if p.is_file() and p.name != "spec.yaml"]
    texts = {"printed": done.text, **{str(p): p.read_text(errors="replace") for p in files}}
    return [name for name, text in texts.items() if secret[-10:] in text or secret[:10] in text]


@pytest.mark.parametrize(
    "keys",
    [
        {"env": {"API_TOKEN": TOKEN}, "command": "echo cost $(printf $API_TOKEN | wc -c)"},
        {"env": {"PGPASSWORD": TOKEN}, "command": "echo cost ${#PGPASSWORD}"},
        {"params": {"apiKey": TOKEN}, "command": "echo cost $(printf {apiKey} | wc -c)"},
        {"command": f"echo cost $(printf x://u:{TOKEN}@h | cut -c7- | tr -d '@h\\n' | wc -c)"},
        {"command": f"sh -c 'echo cost ${{#1}}' --password {TOKEN}"},
        {"command": ["sh", "-c", "echo cost ${#1}", "--token", TOKEN]},
        {"command": f"sh -c 'echo cost $((${{#0}} - 22))' 'Authorization: Bearer {TOKEN}'"},
        {"command": f"DB_SECRET={TOKEN}; echo cost ${{#DB_SECRET}}"},
    ],
)
@pytest.mark.parametrize("gone", ["spec.yaml", ".cache"])
def test_a_secret_in_the_spec_is_hidden_and_resume_still_has_it(cli, keys, gone):
    name = spec(variants={"a": {}, "b": {}}, replications=2, **keys, **PRINTED)
    assert not leaks(cli("run", name, "--out", "out", "-v", *REPORTS))
    shutil.rmtree(gone) if gone == ".cache" else Path(gone).unlink()
    assert not leaks(cli("resume", "out", "--more", "1", *REPORTS))
    assert figures("b", "cost") == [len(TOKEN)] * 3


def test_a_renewed_token_is_taken_from_the_spec_and_a_lost_one_is_named(cli):
    keys = {"command": "echo cost ${#A_TOKEN}", "replications": 1, **PRINTED}
    cli("run", spec(**keys, env={"A_TOKEN": "first-1"}), "--out", "out")
    spec(**keys, env={"A_TOKEN": "the-second-1"})
    cli("resume", "out", "--more", "1")
    assert figures("default", "cost") == [7, 12]
    Path("spec.yaml").unlink()
    shutil.rmtree(".cache")
    assert "[secret 1] was not stored" in cli("resume", "out", "--more", "1").err


def test_a_secret_in_a_bare_command_is_hidden_in_its_name(cli, monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", TOKEN)
    commands = f"test -n {TOKEN}", "echo postgres://me:hunter2hunter2@db/x"
    done = cli("run", *commands, "-r", "2", "--out", "out", *REPORTS, "--export-json", "x.json")
    assert not leaks(done) and not leaks(done, "hunter2hunter2")
    assert cli("resume", "out", "--more", "1", "--fail-on", "never").code == 0


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "WHATEVER"])
@pytest.mark.parametrize(
    "keys",
    [
        {"command": "echo denied for $SHOWN >&2; exit 1"},
        {"command": "true", "build": "env; false"},
        {"command": "true", "cleanup": "echo $SHOWN; false"},
        {"command": "printf $SHOWN >&2; printf %1988s . >&2; exit 1"},
        {"command": "echo {variant} $SHOWN", "check": "same-output"},
        {"command": "true", "serve": "echo $SHOWN; exit 1"},
    ],
)
def test_an_inherited_token_that_a_failure_prints_is_hidden(cli, monkeypatch, name, keys):
    monkeypatch.setenv(name, TOKEN)
    keys = json.loads(json.dumps(keys).replace("SHOWN", name))
    done = cli("run", spec(variants={"a": {}, "b": {}}, replications=2, **keys), *REPORTS)
    assert "cleanup" in keys or done.code == 4
    assert not leaks(done)


def test_a_bisection_stores_no_secret(cli):
    commits = [commit({"cost": f"cost {cost}", "n": str(n)}) for n, cost in enumerate((1, 1, 2))]
    name = spec(command=f"test $A_TOKEN = {TOKEN} && cat cost", env={"A_TOKEN": TOKEN}, **PRINTED)
    done = cli("bisect", "--good", commits[0], name, "--out", "out", "--json", "r.json")
    assert (done.code, leaks(done), cli("resume", "out").code) == (1, [], 1)


def test_a_password_in_another_tools_file_is_not_passed_on(cli):
    results = [{"command": f"curl https://me:{TOKEN}@host/{n}", "times": [1, 2, n]} for n in (3, 4)]
    Path("spec.yaml").write_text(json.dumps({"results": results}))
    assert not leaks(cli("compare", "spec.yaml", *REPORTS))


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('app --password "correct horse battery"', "correct horse battery"),
        ('curl -H "Authorization: token abcdefgh"', "abcdefgh"),
        ("git clone https://f00dfeed1234abcd@host/r", "f00dfeed1234abcd"),
        ("app -token abcd1234", "abcd1234"),
        ("psql postgres://me:pa/ss99word@db", "pa/ss99word"),
        ("DEPLOY_KEY_PROD=x7Gq9911 app", "x7Gq9911"),
    ],
)
def test_the_shapes_of_secrets(text, secret):
    assert Secrets.among([text], {}).hide(text) == text.replace(secret, "[secret 1]")


def test_the_password_within_an_inherited_address():
    secrets = Secrets.among([], {"DATABASE_URL": "postgres://me:ss99word@db/x"})
    assert secrets.scrub("wrong: ss99word") == "wrong: [secret DATABASE_URL]"


def test_names_are_not_taken_for_secrets():
    data = {"matrix": {"key_order": ["sequential"]}, "env": {"POSTGRES_PASSWORD": "test"}}
    branch = "PROJ-1234-faster-parser"
    secrets = Secrets.among([data, "--key-distribution shuffled"], {"GITHUB_HEAD_REF": branch})
    names = f"latest sequential shuffled {branch}"
    assert (secrets.hide(names), secrets.hide("test")) == (names, "[secret 1]")


def test_a_report_does_not_land_on_standard_input():
    for name in ("a.txt", "b.txt"):
        Path(name).write_text("1\n2\n3\n")
    line = f"{sys.executable} -m harness compare - b.txt --json a.txt < a.txt"
    done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
    assert (done.returncode, Path("a.txt").read_text()) == (2, "1\n2\n3\n")


def test_settings_that_only_look_like_secrets_stay():
    env = {"MAX_TOKENS": "4096", "SORT_KEY": "name", "USE_AUTH": "true", "TOKEN_FILE": "/run/token"}
    data = {"env": env, "command": "sort --key=2 basic tokenizer.txt http://host:80/a@b $MY_TOKEN"}
    assert Secrets.among([data], {"PASSWORD": "sort", "PWD": "/run/token"}).hide_in(data) == data
