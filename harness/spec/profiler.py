"""The spec's `profiler`: one that harness knows, or a command that writes folded stacks."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from harness.errors import UsageError, did_you_mean
from harness.spec import fields as f

NAMES = ("perf", "callgrind", "py-spy", "cProfile")
_SPELLINGS = {name.lower(): name for name in NAMES} | {"pyspy": "py-spy", "valgrind": "callgrind"}


def _command(value: Any) -> str:
    text = f.text(value).strip()
    if known := _SPELLINGS.get(text.lower().replace("_", "-")):
        return known
    if not set(text) & set(" /{"):
        raise UsageError(f"'{text}' is no profiler or command line; {did_you_mean(text, NAMES)}")
    return text


class ProfilerChoice(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    command: Annotated[str, BeforeValidator(_command)]
    unit: f.Text = "samples"  # Of the numbers in its folded stacks.


def profiler_named(text: str) -> ProfilerChoice:
    return ProfilerChoice(command=_command(text))
