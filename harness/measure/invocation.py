"""A job together with its build: all that the launcher needs to start a run."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.measure.builds.builder import Build
from harness.measure.launcher.client import Launch
from harness.measure.schedule import Slot
from harness.measure.steps import SHELL, Place, located
from harness.spec import template
from harness.spec.jobs import Job

_PAGE = 4096  # Shifts of the stack repeat their effect after one page.
_PER_RUN = ("seed", "replication")


@dataclass(frozen=True)
class Invocation:
    """Everything that a run needs, except its seed and replication."""

    job: Job
    built: Build
    values: Mapping[str, str]
    launch: Launch
    setup: str = ""  # Names its setup, and the service that its steps may leave running.
    server: str = ""  # Names the service that `serve` starts.

    def place(self, owner: str) -> Place:
        """Returns the folder and the variables for the steps that run once."""
        env = {name: template.fill(value, self.values) for name, value in self.launch.env.items()}
        return Place(self.job.variant, owner, self.values, env, self.built.folder)

    def values_for(self, slot: Slot) -> dict[str, str]:
        # A program may count on a replication from zero, so warm-ups are shown as that.
        return {**self.values, "seed": str(slot.seed), "replication": str(max(slot.replication, 0))}

    def launch_for(self, slot: Slot) -> Launch:
        values = self.values_for(slot)
        own = {name: values[name] for name in _PER_RUN}
        env = {name: template.fill(value, own) for name, value in self.launch.env.items()}
        env["HARNESS_SEED"], env["HARNESS_REPLICATION"] = own.values()
        # As hyperfine counts.
        count = f"warmup-{-1 - slot.replication}" if slot.replication < 0 else own["replication"]
        env["HYPERFINE_ITERATION"] = count
        # The environment's size shifts the stack. At random, that is noise and no bias.
        env["HARNESS_PADDING"] = "." * (slot.seed % _PAGE)
        return replace(
            self.launch,
            argv=[template.fill(word, own) for word in self.launch.argv],
            env=env,
            stdin=template.fill(self.launch.stdin, own),
            stdout=template.fill(self.launch.stdout, own),
        )


def shell_for(jobs: Sequence[Job], setting: str) -> list[str]:
    """If one of the compared commands needs a shell, all get it, so that none alone pays for it."""
    if setting not in ("auto", "none", "false", "true", "default"):
        return [*template.split(setting), "-c"]
    scripts = [job.command for job in jobs if isinstance(job.command, str)]
    wanted = (
        any(map(template.needs_shell, scripts))
        if setting == "auto"
        else setting in ("true", "default")
    )
    # With -e, a line that fails is not hidden by the next.
    return [SHELL, "-ec" if any("\n" in each for each in scripts) else "-c"] if wanted else []


def argv_of(job: Job, values: Mapping[str, str], shell: Sequence[str]) -> list[str]:
    command = template.fill_words(job.command, values)
    if isinstance(command, str):
        return [*shell, command] if shell else template.split(command)
    return [*shell, f"exec {shlex.join(command)}"] if shell else list(command)


def invocation_for(
    job: Job,
    built: Build,
    values: Mapping[str, str],
    shell: Sequence[str],
    streams: tuple[str, str],
    inherited: Mapping[str, str],
) -> Invocation:
    """`streams` are the harness's sinks for standard output and error."""
    fixed = {name: value for name, value in values.items() if name not in _PER_RUN}
    env = {name: template.fill(value, fixed) for name, value in job.env.items()}
    cwd = built.folder / Path(template.fill(job.cwd, fixed)).expanduser()

    def path(name: str) -> str:
        return str(cwd / Path(template.fill(name, fixed)).expanduser())

    stdout, stderr = streams
    if job.output == "inherit":
        stdout = stderr = ""
    elif job.output not in ("null", "pipe"):
        stdout = path(job.output)
    stdin = path(job.stdin) if job.stdin not in ("", "null") else os.devnull
    argv = located(argv_of(job, fixed, shell), env.get("PATH", inherited.get("PATH")))
    return Invocation(
        job,
        built,
        values,
        Launch(argv, env, str(cwd), stdin, stdout, stderr, job.timeout, job.cpus),
    )
