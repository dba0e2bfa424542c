"""Results as strict JSON."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from harness.masking import without_passwords

if TYPE_CHECKING:
    from harness.report.result import Result

FORMAT = 1


def jsonable(value: Any) -> Any:
    """Plain data, with null for whatever is not finite. Fields with `repr=False` are left out."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return without_passwords(str(value))
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if dataclasses.is_dataclass(value):
        fields = (field for field in dataclasses.fields(value) if field.repr)
        return {field.name: jsonable(getattr(value, field.name)) for field in fields}
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return value


def report(result: "Result", *, detailed: bool) -> str:
    return render(result.to_dict())


def render(data: Mapping[str, Any]) -> str:
    return json.dumps(data, indent=2, allow_nan=False) + "\n"
