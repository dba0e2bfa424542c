"""Failures that a shell's exit code hides: in a pipeline, or on a line that is not the last."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from harness.measure.checks.programs import is_script
from harness.measure.launcher.client import Launch, tail
from harness.measure.steps import SHELL
from harness.spec.template import words_in

_CANNOT_START = re.compile(
    r"^(\S+): (?:line )?\d+: (.+): (?:(?:command )?not found|Permission denied)$", re.MULTILINE
)
_SIGPIPE = 141  # The reader had enough, as `head` has.
_NO = {1, 123}  # The second is how xargs passes the first on.
_ANSWERS_NO = re.compile(
    r"(?:(?:\w+=\S*|git|env|time|do|then|if|[({!]|xargs(?: -\S+| \d+| \{\})*) )*"
    r"(?:\S*/)?(?:\w?grep|rg|ag|diff|cmp|test|\[)(?: |$)"
)
# Before each command and at the end, it notes the codes of a pipeline that has just ended.
_RECORDER = (
    """trap '_h="${PIPESTATUS[*]}"; [[ $_h != *\\ * ]] || echo "$_h" >>"$HARNESS_STAGES"'"""
    " DEBUG EXIT; "
)


def recording_stages(launch: Launch, record: Path) -> Launch | None:
    """The launch under bash, which knows each stage's exit code. Only a first run is made so."""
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
    pipelines = _pipelines(launch.argv[2])
    for codes in map(str.split, record.read_text().splitlines()):
        alike = [each for each in pipelines if len(each) == len(codes)]
        for place, code in enumerate(map(int, codes[:-1])):
            stages = [each[place] for each in alike] or [s for each in pipelines for s in each]
            means_no = code in _NO and any(map(_ANSWERS_NO.match, stages))
            if code not in (0, _SIGPIPE) and not means_no and "Broken pipe" not in said:
                return f"a stage of its pipeline ended with exit code {code}{said}"
    return ""


def unstarted_program(launch: Launch) -> str:
    """By what a shell prints when it cannot start one, unless the script provides for that."""
    said = tail(launch.stderr)
    for script, program in _CANNOT_START.findall(said):
        text = " ".join(launch.argv)
        if (path := Path(launch.cwd, script)).is_file() and is_script(path):
            text = path.read_text(errors="replace")
        name = re.escape(program)
        if not re.search(rf"{name}[^\n;]*\|\||\b(?:if|while|until) (?:! )?{name}", text):
            return f"one of its commands could not start (--ignore-failure=127 allows that){said}"
    return ""


def _pipelines(script: str) -> list[list[str]]:
    """The text of each stage. Near enough: of a group, only the last command counts."""
    found = [[""]]
    for word in words_in(re.sub(r"(?<![|\\])\n", " ; ", script)):
        if word.strip("()") in ("|", "|&"):
            found[-1].append("")
        elif word.strip("()") in (";", "&&", "||", "&") or word == "(":
            found.append([""])
        else:
            found[-1][-1] = f"{found[-1][-1]} {word}".strip()
    return found
