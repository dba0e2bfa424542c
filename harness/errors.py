"""The errors that are the user's to fix. Anything else is a fault in the harness."""

from collections.abc import Iterable
from difflib import get_close_matches

INTERRUPTED = 130  # The exit code that shells give for Ctrl-C.


class HarnessError(Exception):
    """An error whose message names the cause, shown without a traceback."""

    exit_code = 4


class UsageError(HarnessError, ValueError):
    """A bad option, spec or file."""

    exit_code = 2


class SettingError(UsageError):
    """A bad value of one key, which a spec can then locate."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question, or else the choices themselves."""
    names = list(choices)
    if near := get_close_matches(word, names, n=1):
        return f"did you mean '{near[0]}'?"
    return "choose from " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
