"""Failures that a shell's exit code hides: in a pipeline, or on a line that is not the last."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from harness.measure.launcher.client import Launch, tail
from harness.measure.steps import SHELL

_CANNOT_START = re.compile(
    r"^\S+: (?:line )?\d+: .+: (?:(?:command )?not found|Permission denied)$", re.MULTILINE
)
_SIGPIPE = 141  # The reader had enough, as `head` has.
_ANSWERS_NO = re.compile(r"\b(?:\w?grep|rg|ag|diff|cmp|test)\b|\[ ")  # With exit code 1.
# Before each command and at the end, it notes the codes of a pipeline that has just ended.
_RECORDER = (
    """trap '_h="${PIPESTATUS[*]}"; [[ $_h != *\\ * ]] || echo "$_h" >>"$HARNESS_STAGES"'"""
    " DEBUG EXIT; "
)


def recording_stages(launch: Launch, record: Path) -> Launch | None:
    """The launch under bash, which knows each stage's exit code. It suits only a warm-up."""
    program, *arguments = launch.argv
    by_sh = Path(program).name in ("sh", "bash") or program == SHELL
    if not (by_sh and len(arguments) > 1 and arguments[0] in ("-c", "-ec") and "|" in arguments[1]):
        return None
    if not (bash := shutil.which("bash")):
        return None
    record.write_text("")
    argv = [bash, arguments[0], _RECORDER + arguments[1], *arguments[2:]]
    return replace(launch, argv=argv, env={**launch.env, "HARNESS_STAGES": str(record)})


def failed_stage(launch: Launch, record: Path) -> str:
    said = tail(launch.stderr)
    excused = {0, _SIGPIPE, *([1] if _ANSWERS_NO.search(launch.argv[2]) else [])}
    for codes in map(str.split, record.read_text().splitlines()):
        for code in map(int, codes[:-1]):
            if code not in excused and "Broken pipe" not in said:
                return f"a stage of its pipeline ended with exit code {code}{said}"
    return ""


def unstarted_program(launch: Launch) -> str:
    """By what a shell prints when it cannot start one."""
    said = tail(launch.stderr)
    return f"one of its commands could not start{said}" if _CANNOT_START.search(said) else ""
