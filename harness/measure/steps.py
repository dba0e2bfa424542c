"""The untimed steps: build, setup, cleanup, prepare and conclude."""

import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from harness.measure.launch import Launch, Launcher
from harness.spec.fields import Command
from harness.spec.template import fill_words

SHELL = "/bin/sh"


def located(argv: Sequence[str], search_path: str | None) -> list[str]:
    """The search for the program is done once, and is no part of any run's time."""
    program = argv[0] if "/" in argv[0] else shutil.which(argv[0], path=search_path)
    return [program or argv[0], *argv[1:]]


class Steps:
    """What a step leaves running, such as a server, lives until the experiment ends."""

    def __init__(
        self,
        environment: Mapping[str, str],
        scratch: Path,
        stack: ExitStack,
        announce: Callable[[str], None],
    ) -> None:
        self.announce = announce
        self._environment, self._scratch = environment, scratch
        self._launcher: Launcher | None = None
        self._logs = count()
        stack.callback(self._close)

    def run(
        self,
        kind: str,
        steps: Sequence[Command],
        values: Mapping[str, str],
        env: Mapping[str, str],
        folder: Path | str,
    ) -> str:
        """Why a step failed, or nothing."""
        for step in steps:
            self._launcher = self._launcher or Launcher(
                self._environment, self._scratch, timed=False
            )
            filled = fill_words(step, values)
            script = filled if isinstance(filled, str) else f"exec {shlex.join(filled)}"
            # A log of its own, since a server may go on writing to it.
            log = self._scratch / f"step-{next(self._logs)}.log"
            done = self._launcher.run(
                Launch([SHELL, "-ec", script], env, str(folder), stdout=str(log), stderr=str(log))
            )
            if done.error or done.exit_code:
                shown = " ".join((step if isinstance(step, str) else shlex.join(step)).split())
                return f"its {kind} step `{shown[:200]}`: {done.explain(str(log))}"
            log.unlink(missing_ok=True)
        return ""

    def _close(self) -> None:
        if self._launcher:
            self._launcher.close()
