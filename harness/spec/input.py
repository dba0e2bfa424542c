"""What users hand to `run`, `calibrate` and `bisect`: a spec file, a mapping, or commands."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any

from harness.errors import UsageError
from harness.spec.overrides import from_commands, from_mapping, overlaid
from harness.spec.python import spec_for
from harness.spec.source import SpecSource, read_spec
from harness.spec.workload import Workload, check_spec

Target = str | PathLike[str] | Mapping[str, Any] | Sequence[str]
_NONE: Mapping[str, Any] = MappingProxyType({})


def is_spec_file(target: Target) -> bool:
    if not isinstance(target, str):
        return isinstance(target, PathLike)
    plausible = " " not in target or os.path.isfile(target)  # noqa: PTH113 (it may be very long)
    return plausible and bool(re.search(r"\.(ya?ml|json)$", target, re.IGNORECASE))


@dataclass(frozen=True)
class SpecInput:
    """A spec before any option is laid over it."""

    source: SpecSource
    file: Path | None = None
    folder: Path = Path()

    @classmethod
    def of(cls, targets: Sequence[Target], options: Mapping[str, Any] = _NONE) -> "SpecInput":
        """With no targets, the option `python` stands for a spec."""
        if not targets and (python := options.get("python")):
            named = [python] if isinstance(python, str | PathLike) else python
            spec = spec_for(
                [str(each) for each in named], across_revisions=bool(options.get("git"))
            )
            return cls(from_mapping(spec))
        files = [target for target in targets if is_spec_file(target)]
        if not targets or (files and len(targets) > 1):
            raise UsageError("give one spec file, or commands, each in quotes, or --python")
        first = targets[0]
        if isinstance(first, Mapping):
            return cls(from_mapping(first))
        if files and isinstance(first, str | PathLike):
            return cls(read_spec(Path(first)), Path(first), Path(first).parent)
        if options.get("python"):
            raise UsageError(f"'{first}' would be a command; write --python before each target")
        return cls(from_commands(targets))

    def workload(self, options: Mapping[str, Any]) -> Workload:
        return check_spec(overlaid(self.source, options), self.folder)

    def name(self, workload: Workload) -> str:
        plain = "functions" if all(job.python for job in workload.jobs) else "commands"
        return workload.spec.name or (self.file.stem if self.file else plain)
