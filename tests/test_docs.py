"""Every `sh` and `python` block of the manual runs, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.workbench import ROOT, commit, git

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def clone(monkeypatch):
    """A repository with the examples and a few commits."""
    if not (shutil.which("git") and shutil.which("cc")):
        pytest.skip("needs git and a C compiler")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copytree(ROOT / "results/example", "results/example")
    commit({"count": "0"})
    git("add", "configs")
    for number in range(1, 5):
        commit({"count": str(number)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, clone, cli):
    lines = [
        line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()
    ]
    for line in filter(str.strip, lines):
        expected = int(match[1]) if (match := re.search(r"# exits (\d+)$", line)) else 0
        if line.startswith("python3 -m venv"):
            if "pytest" in line:
                assert line in (ROOT / ".ci/run").read_text()
                continue
            line = line.rpartition("&& .venv/bin/")[2]
        if line.startswith("harness ") and not re.search(r"[|<>$*]| && ", line):
            done = cli(*shlex.split(line, comments=True)[1:])  # In this process, which is quicker.
            code, output = done.code, done.text
        else:
            ran = subprocess.run(line, shell=True, capture_output=True, text=True)
            code, output = ran.returncode, ran.stdout + ran.stderr
        assert code == expected, f"{line}\n{output}"
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_real_output(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert cli("compare", "results/example").out in blocks(ROOT / "README.md", "text")


def test_analysing_needs_no_posix_module():
    script = """
import os, sys
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
from harness.cli.main import main
example = sys.argv[1]
for command in ("compare", "describe", "plan", "history"):
    assert main([command, example, "--html", "report.html"]) == 0, command
assert not [name for name in sys.modules if "launch" in name]
"""
    subprocess.run([sys.executable, "-c", script, ROOT / "results/example"], check=True)
