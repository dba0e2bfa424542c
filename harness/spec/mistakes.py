"""The spec's keys, checked, with each mistake put as its line and its fix."""

from typing import Any

from pydantic import ValidationError

from harness.errors import UsageError, did_you_mean
from harness.spec.schema import SECTIONS, Spec
from harness.spec.source import SpecSource

_SYNONYMS = {
    "runs": "replications",
    "repeat": "replications",
    "iterations": "replications",
    "cmd": "command",
    "run": "command",
    "threshold": "margin",
    "environment": "env",
    "teardown": "cleanup",
    "input": "stdin",
    "direction": "better",
    "parameters": "params",
}
_MOST_MISTAKES = 5  # Later ones often only follow from the first.


def validated(source: SpecSource) -> Spec:
    try:
        return Spec.model_validate(source.data)
    except ValidationError as error:
        mistakes = [_mistake(source, each) for each in error.errors()[:_MOST_MISTAKES]]
        raise UsageError("\n".join(mistakes)) from error


def _mistake(source: SpecSource, error: Any) -> str:
    where = tuple(error["loc"])
    if error["type"] == "extra_forbidden":
        section = next((SECTIONS[key] for key in where[-2::-1] if key in SECTIONS), Spec)
        keys = [field.alias or name for name, field in section.model_fields.items()]
        key = str(where[-1])
        if key in Spec.model_fields:
            hint = "it belongs at the top level"
        else:
            hint = did_you_mean(_SYNONYMS.get(key, key).lower().replace("-", "_"), keys)
        return source.locate(where, f"unknown key; {hint}")
    problem = {
        "dict_type": "write `name: value` lines here, not a list or a single value",
        "bool_parsing": "write true or false",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return source.locate(where, problem)
