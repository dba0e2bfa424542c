"""Does `harness explain` name the function that was made slower, and how long does it take?

    python tests/bench/explaining.py CASES.yaml [--profiler NAME] [--only PATTERN]

Each case compares two revisions of a repository of your own. One without a `function` is a
comparison of unchanged code, in which nothing may be blamed.

    - {name: lexer, repository: ../app, build: make, command: ./app input.txt,
       git: [main, slow-lexer], function: next_token}
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatch
from pathlib import Path

import yaml


def harness(folder, *words):
    command = [sys.executable, "-m", "harness", *words, "--json", "-"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def try_case(case, folder, options):
    """Returns whether the answer was right. The time is that of the whole `explain` command."""
    words = [word for revision in case["git"] for word in ("--git", revision)]
    words += ["--build", case["build"]] if "build" in case else []
    words += ["--budget", options.budget]
    with tempfile.TemporaryDirectory() as out:
        verdict = harness(folder, "run", *words, case["command"], "--out", out)
        started = time.perf_counter()
        chosen = ["--profiler", options.profiler] if options.profiler else []
        (found,) = harness(folder, "explain", out, *chosen)["explanations"]
        seconds = time.perf_counter() - started
    assert found["profiler"], found["notes"]
    first = [each["name"] for each in found["functions"][:1]]
    is_right = first == ([case["function"]] if "function" in case else [])
    comparison = verdict["comparisons"][0]
    print(
        f"{'right' if is_right else 'WRONG'}  {case['name']:28} {verdict['verdict']:12}"
        f" {comparison['change']['estimate']:+6.1%} {seconds:4.1f} s {found['profiler']}"
        f" {found['pairs']:2} pairs  {found['summary']}",
        flush=True,
    )
    return is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--profiler")
    parser.add_argument("--only", default="*", help="a pattern for the cases' names")
    parser.add_argument("--budget", default="60s", help="for each verdict")
    options = parser.parse_args()
    cases = [
        c for c in yaml.safe_load(options.cases.read_text()) if fnmatch(c["name"], options.only)
    ]
    right = sum(try_case(c, options.cases.parent / c["repository"], options) for c in cases)
    print(f"{right} of {len(cases)} right")


if __name__ == "__main__":
    main()
