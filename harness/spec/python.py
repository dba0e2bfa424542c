"""`python:` in a spec, and `--python`: Python functions in place of a command."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import UsageError, did_you_mean
from harness.model import Design, Metric
from harness.names import distinct
from harness.spec import template
from harness.spec.fields import Command
from harness.spec.source import SpecSource, Where

FIRST_CALL, PEAK_MEMORY = Metric("first_call", "s"), Metric("peakmem", "B")
VALUE = "value"  # What a `track_` or `mem_` benchmark gives, in a unit of its own.
TIMES = ("wall", "cpu", FIRST_CALL.name)

_INTERPRETER = re.compile(r"(python|pypy|graalpy)[\d.]*[dt]*(-\w+)?")
_PLAIN = re.compile(rb"^def (bench_\w+)\(\s*\)", re.MULTILINE)
DEFINES_BENCHMARK = re.compile(rb"\bdef (?:bench|time|timeraw|peakmem|mem|track)_\w")


class Target(NamedTuple):
    path: Path
    name: str  # Of a function or a class in the file; empty for all.

    @classmethod
    def of(cls, text: str, folder: Path) -> "Target":
        """Takes `FILE.py`, `FILE.py:NAME`, pytest's `FILE.py::Class::name`, or a folder."""
        match = re.fullmatch(r"(.*?\.py)::?([^/]+?)(?:\(\))?", text)
        file, name = (match[1], match[2].replace("::", ".")) if match else (text, "")
        path = Path(os.path.realpath(folder / os.path.expanduser(file)))  # noqa: PTH111
        if not os.path.exists(path):  # noqa: PTH110 (it may be very long)
            near = [each.name for each in path.parent.glob("*") if each.suffix in ("", ".py")]
            hint = f"; {did_you_mean(path.name, near)}" if near else ""
            raise UsageError(f"there is no file or folder '{file}'{hint}")
        if path.is_file() and path.suffix != ".py":
            raise UsageError(f"'{file}' is no Python file; write FILE.py, FILE.py:NAME or a folder")
        return cls(_suite_of(path) if path.is_dir() else path, name)

    def defined_names(self) -> list[str]:
        found = re.findall(rb"^(?:def|class) (\w+)", self.path.read_bytes(), re.MULTILINE)
        return [name.decode() for name in found]


def _suite_of(folder: Path) -> Path:
    """A folder with an asv.conf.json stands for the suite that this names."""
    for file in folder.glob("asv.conf.json*"):
        # It is JSON with comments and trailing commas.
        named = re.search(rb'^\s*"benchmark_dir"\s*:\s*"([^"]+)"', file.read_bytes(), re.MULTILINE)
        if (suite := folder / (os.fsdecode(named[1]) if named else "benchmarks")).is_dir():
            return suite.resolve()
    return folder


@dataclass(frozen=True)
class Functions:
    """What a job runs in place of a command."""

    targets: tuple[str, ...]
    interpreter: Command  # Empty for the project's own.
    of_variant: bool  # The variants name their own functions, which are matched across them.

    @property
    def command(self) -> tuple[str, ...]:
        """Stands for the job wherever commands are compared. Its modules may lie in {build}."""
        words = self.interpreter or ("python",)
        return (
            *(template.split(words) if isinstance(words, str) else words),
            *(re.sub(r"(?<=\.py):[^/]*$", "", each) for each in self.targets),
            "{build}",
        )


def functions_of(
    layers: Sequence[tuple[Any, Where]], source: SpecSource, filled: Callable[[Any, Where], Any]
) -> Functions | None:
    """From a job's settings, the variant's first. None if it runs a command.

    Beside functions, a variant's `command` or `python` may name its interpreter.
    """
    interpreter: Command = ""
    for level, (settings, where) in enumerate(layers):
        targets, command = settings.python, settings.command
        interpreter = interpreter or settings.interpreter or ""
        if level == 0 and len(targets) == 1 and _is_interpreter(targets[0]):
            interpreter, targets = targets, ()
        has_functions = targets or any(each.python for each, _ in layers[1:])
        if level == 0 and command and has_functions and _is_interpreter(command):
            interpreter, command = command, None
        if targets and command:
            raise source.error((*where, "python"), "there is a `command` too; keep one of the two")
        if targets:
            own, python = filled((targets, interpreter), (*where, "python"))
            return Functions(own, python, of_variant=level == 0)
        if command:
            break
    if level == 0 and any(each.python for each, _ in layers[1:]):
        problem = "beside `python`, a variant's command is its interpreter, such as python3.12"
        raise source.error((*where, "command"), problem)
    return None


def _is_interpreter(command: Command) -> bool:
    words = template.words_in(command)
    starts = any(_INTERPRETER.fullmatch(Path(word).name) for word in words)
    return starts and not any(word.endswith(".py") or word in ("-c", "-m") for word in words)


def check_functions(spec: Any, jobs: Sequence[Any], source: SpecSource) -> None:
    """Refuses the settings that only commands have."""
    own = [job for job in jobs if job.python]
    if not own:
        if spec.interpreter:
            raise source.error(("interpreter",), "this is for `python`; a command names its own")
        return
    if mixed := {job.benchmark for job in own} & {j.benchmark for j in jobs if not j.python}:
        where = ("benchmarks", name) if (name := min(mixed)) else ("variants",)
        raise source.error(where, "a function's time cannot be compared with a command's")
    alone = len(own) == len(jobs)
    unknown = [name for name in (*spec.decide_on, *spec.metrics) if name not in _FIGURES]
    clashes = {
        "design": spec.setting("design") == "together"
        and "Python functions already take turns on one core, a millisecond at a time; leave"
        " out --together",
        "decide_on" if spec.decide_on else "metrics": (alone or "wall" not in spec.decide_on)
        and unknown
        and f"Python functions have no '{unknown[0]}'; they are judged on wall, cpu or first_call."
        " For memory or another figure, write a `peakmem_` or `track_` function",
        "parse": any(job.parse for job in own) and "Python functions print no results to read",
        "check": spec.check and alone and "what Python functions print is not compared",
        "stdin": any(job.stdin for job in own) and "Python functions get no standard input",
    }
    for key, problem in clashes.items():
        if problem:
            raise source.error((key,), str(problem))


_FIGURES = (*TIMES, PEAK_MEMORY.name, VALUE)


def for_functions(design: Design, jobs: Sequence[Any]) -> Design:
    """Each kind of benchmark has its own figure, and none may go without a verdict."""
    time = () if set(design.decide_on) & set(TIMES) else ("wall",)
    return replace(
        design,
        metrics=(*design.metrics, FIRST_CALL, PEAK_MEMORY),
        decide_on=tuple(dict.fromkeys([*design.decide_on, *time, PEAK_MEMORY.name, VALUE])),
        warmup=design.warmup if any(not job.python for job in jobs) else 0,  # Each run has its own.
        turn=1,  # All benchmarks then share the cost of starting the interpreters.
    )


def spec_for(targets: Sequence[str], *, across_revisions: bool) -> Mapping[str, Any]:
    """The spec that `--python` stands for. Without revisions, what it names are the variants."""
    if len(targets) == 1 and not across_revisions:
        with suppress(OSError):
            text = Path(targets[0]).read_bytes()
            names = list(dict.fromkeys(_PLAIN.findall(text)))
            if len(names) > 1 and len(names) == len(DEFINES_BENCHMARK.findall(text)):
                targets = [f"{targets[0]}:{name.decode()}" for name in names]
    if across_revisions or len(targets) == 1:
        return {"python": list(dict.fromkeys(targets))}
    names = [Target.of(each, Path()).name for each in targets]
    labels = distinct(names if all(names) and len({*names}) == len({*targets}) else targets)
    return {
        "variants": {name: {"python": each} for name, each in zip(labels, targets, strict=True)}
    }
