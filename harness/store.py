"""An experiment's folder: `experiment.json` and the append-only `runs.jsonl`."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, ValidationError

from harness.errors import HarnessError, UsageError
from harness.files import EXPERIMENT_FILE, RUNS_FILE, read_bytes, replace_file
from harness.model import Experiment, Run

FORMAT = 1
MAX_RUNS_BYTES = 2**30  # Millions of runs. More would not fit in memory once parsed.
_LEFT_OUT_WHEN_EMPTY = {"build", "host", "message", "units", "readings"}
_LEFT_OUT_WHEN_EMPTY |= {"one_thread", "width", "ignores_seed", "stage", "built"}


def is_experiment(folder: Path) -> bool:
    return (folder / EXPERIMENT_FILE).is_file()


def no_experiment(folder: Path) -> UsageError:
    return UsageError(f"{folder} is not an experiment's folder: it has no {EXPERIMENT_FILE}")


def occupied(folder: Path) -> UsageError:
    return UsageError(
        f"{folder} already holds an experiment; name another folder, or go on with `harness resume`"
    )


def load(folder: Path) -> tuple[Experiment, list[Run]]:
    """The experiment and the runs of its whole replications."""
    experiment = _load_experiment(folder)
    runs = _parse_runs(folder, _read_lines(folder))
    return experiment, runs[: _whole(runs)]


class Store:
    """The one writer of an experiment. It holds a lock that ends with the process."""

    def __init__(self, folder: Path) -> None:
        import fcntl

        self.folder = folder
        try:
            self._file = os.open(folder / RUNS_FILE, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        except OSError as error:
            raise UsageError(f"{folder}: cannot store runs here: {error.strerror}") from error
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._file)
            raise UsageError(f"{folder}: another harness is writing this experiment") from None

    @classmethod
    def create(cls, folder: Path, experiment: Experiment) -> Self:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"{folder}: cannot make this folder: {error.strerror}") from error
        store = cls(folder)
        try:
            if is_experiment(folder) or os.fstat(store._file).st_size:
                raise occupied(folder)
            store.save(experiment)
        except HarnessError:
            store.close()
            raise
        return store

    def recover(self) -> tuple[Experiment, list[Run]]:
        """Load the experiment, and move a broken last replication out of the runs."""
        experiment = _load_experiment(self.folder)
        lines = _read_lines(self.folder)
        runs = _parse_runs(self.folder, lines)
        whole = _whole(runs)
        if broken := [run for run in runs[whole:] if run not in experiment.abandoned]:
            experiment = replace(experiment, abandoned=(*experiment.abandoned, *broken))
            self.save(experiment)
        if kept := sum(map(len, lines[:whole])):
            os.ftruncate(self._file, kept)
            if not lines[whole - 1].endswith(b"\n"):
                self._write(b"\n")
        else:
            os.ftruncate(self._file, 0)
        return experiment, runs[:whole]

    def save(self, experiment: Experiment) -> None:
        data = {"format": FORMAT, "seed": experiment.design.seed, **_plain(experiment)}
        text = json.dumps(data, indent=2, default=_plain) + "\n"
        try:
            replace_file(self.folder / EXPERIMENT_FILE, text.encode())
        except OSError as error:
            raise self._cannot_write(error) from error

    def append(self, run: Run) -> None:
        fields = {k: v for k, v in _plain(run).items() if v or k not in _LEFT_OUT_WHEN_EMPTY}
        self._write(json.dumps(fields, default=_plain, allow_nan=False).encode() + b"\n")

    def discard_if_empty(self) -> None:
        """Removes the folder of an experiment that was refused before its first run."""
        if not os.fstat(self._file).st_size:
            for name in (EXPERIMENT_FILE, RUNS_FILE):
                (self.folder / name).unlink()
            with suppress(OSError):  # It holds other files too.
                self.folder.rmdir()

    def close(self) -> None:
        os.close(self._file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, data: bytes) -> None:
        try:
            while data:
                data = data[os.write(self._file, data) :]
        except OSError as error:
            raise self._cannot_write(error) from error

    def _cannot_write(self, error: OSError) -> HarnessError:
        return HarnessError(
            f"{self.folder}: cannot write: {error.strerror}."
            " The runs so far are kept; make room and go on with `harness resume`"
        )


def _plain(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    # Only a container takes a configuration, so each record is read as a tuple of one.
    return TypeAdapter(tuple[kind], config=ConfigDict(allow_inf_nan=False))  # type: ignore[valid-type]


def _parse(kind: type, data: bytes) -> Any:
    return _adapter(kind).validate_json(b"[" + data + b"]")[0]


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return " ".join([*map(str, first["loc"][1:]), first["msg"]])


def _load_experiment(folder: Path) -> Experiment:
    path = folder / EXPERIMENT_FILE
    if not path.is_file():
        raise no_experiment(folder)
    data = read_bytes(path)
    try:
        fields = _parse(dict, data)
        if (version := fields.get("format")) != FORMAT:
            raise UsageError(f"{path}: this harness reads format {FORMAT}, not {version}")
        experiment: Experiment = _parse(Experiment, data)
    except ValidationError as error:
        raise UsageError(f"{path} is damaged: {_fault(error)}") from error
    if "runs_for_a_pass" not in fields["design"]:  # Version 0.1 planned for 17, and left it unsaid.
        return replace(experiment, design=replace(experiment.design, runs_for_a_pass=17))
    return experiment


def _read_lines(folder: Path) -> list[bytes]:
    return read_bytes(folder / RUNS_FILE, MAX_RUNS_BYTES).splitlines(keepends=True)


def _parse_runs(folder: Path, lines: Sequence[bytes]) -> list[Run]:
    runs = []
    for number, line in enumerate(lines, 1):
        try:
            runs.append(_parse(Run, line))
        except ValidationError as error:
            if not any(rest.strip() for rest in lines[number:]):
                break  # A torn last line is what a kill or a full disk leaves.
            where = f"{folder / RUNS_FILE}, line {number}"
            raise UsageError(f"{where} is damaged: {_fault(error)}") from error
    return runs


def _whole(runs: Sequence[Run]) -> int:
    """How many runs there are before a last replication that was cut short."""
    if not runs:
        return 0
    last = runs[-1]
    key = last.benchmark, last.replication
    present = sum((run.benchmark, run.replication) == key for run in runs[-last.of :])
    return len(runs) - present if present < last.of else len(runs)
