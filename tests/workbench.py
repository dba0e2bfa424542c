"""Specs, repositories and real harness processes for the tests."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

ROOT = Path(__file__).parent.parent
HARNESS = [sys.executable, "-m", "harness"]
# For variants that print their own figure, so that a verdict does not hang on the machine.
PRINTED = {"metrics": {"cost": {"regex": r"cost (\S+)"}}}


def spec(name="spec.yaml", **keys):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(yaml.safe_dump(keys, sort_keys=False))
    return name


def stored(folder="out", warmups=False, **wanted):
    runs = map(json.loads, Path(folder, "runs.jsonl").read_text().splitlines())
    return [run for run in runs if (warmups or not run["warmup"]) and wanted.items() <= run.items()]


def figures(variant, metric="wall", folder="out"):
    return [run["metrics"][metric] for run in stored(folder, variant=variant)]


def script(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)


def start(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*HARNESS, *map(str, arguments)], **streams | options)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def lines_in(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def git(*arguments, folder="."):
    identity = {f"GIT_{r}_{k}": "test" for r in ("AUTHOR", "COMMITTER") for k in ("NAME", "EMAIL")}
    command = ["git", "-C", str(folder), "-c", "protocol.file.allow=always", *arguments]
    done = subprocess.run(command, env=os.environ | identity, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(files, message="Change", folder="."):
    if not Path(folder, ".git").exists():
        git("init", "-q", "-b", "main", str(folder))
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    git("add", "--", *files, folder=folder)
    git("commit", "-q", "--allow-empty", "-m", message, folder=folder)
    return git("rev-parse", "HEAD", folder=folder)
