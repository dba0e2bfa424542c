"""These options let a user say how to read a table. The rest is worked out from the file."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.errors import UsageError
from harness.model import Direction

Column = str | int  # A name from the header, or a number from 1.

_DECIMALS = {"point": ".", "dot": ".", "comma": ","}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class TableOptions:
    """The fields are the keywords of the Python calls, as docs/formats.md lists them."""

    value: Column | Sequence[Column] | None = None
    variant: Column | None = None
    benchmark: Column | Sequence[Column] | None = None
    pair: Column | None = None
    unit: str | None = None
    better: Direction | None = None
    decimal: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip_lines: int = 0

    def __post_init__(self) -> None:
        decimal = _DECIMALS.get(self.decimal or "", self.decimal)
        delimiter = _DELIMITERS.get(self.delimiter or "", self.delimiter)
        if decimal not in (None, ".", ","):
            raise UsageError(f"the decimal mark is 'point' or 'comma', not {decimal!r}")
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise UsageError(f"the delimiter is one character, 'tab' or 'space', not {delimiter!r}")
        if self.better not in (None, "lower", "higher"):
            raise UsageError(f"better is 'lower' or 'higher', not {self.better!r}")
        if self.skip_lines < 0:
            raise UsageError(f"cannot skip {self.skip_lines} lines")
        object.__setattr__(self, "decimal", decimal)
        object.__setattr__(self, "delimiter", delimiter)


AUTOMATIC = TableOptions()
