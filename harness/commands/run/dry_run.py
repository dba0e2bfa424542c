"""The commands that a workload would run."""

import shlex
from itertools import groupby

from harness.measure.invocation import shell_for
from harness.report.plain import one_line, printable
from harness.spec.fields import Command
from harness.spec.template import fill_words
from harness.spec.workload import Workload

_IN_ORDER: tuple[str, ...] = ("build", "setup", "serve", "ready", "prepare")
_IN_ORDER += ("run", "interpreter", "python", "conclude", "cleanup")


def script(workload: Workload) -> str:
    """What is known only at run time, such as `{seed}` and `{build}`, stays in its braces."""
    lines = []
    for benchmark, group in groupby(workload.jobs, key=lambda job: job.benchmark):
        jobs = list(group)
        shell = shell_for(jobs, workload.spec.shell)
        for job in jobs:
            notes = [benchmark, job.variant, job.git and f"revision {job.git}"]
            notes += [job.cwd and f"in {job.cwd}", (shell and f"through {shell[0]}") or ""]
            lines.append("# " + one_line(", ".join(filter(None, notes))))
            variables = "".join(f"{name}={shlex.quote(value)} " for name, value in job.env.items())
            commands = {
                **job.steps,
                "run": [] if job.python else [job.command],
                "python": job.python.targets if job.python else [],
                "interpreter": filter(None, [job.python.interpreter] if job.python else []),
                "serve": [job.serve] if job.serve else [],
            }
            for kind in _IN_ORDER:
                for command in commands[kind]:
                    text = _text(fill_words(command, {"variant": job.variant}))
                    lines.append(f"{kind + ':':9} {printable(variables * (kind == 'run') + text)}")
    return "\n".join(lines)


def _text(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(command)
