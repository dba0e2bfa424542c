"""Reads dates as people and spreadsheets write them, with one order of day and month a column."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from dateutil import parser

from harness.errors import UsageError

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_IN_FIGURES = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})(?!\d)")
_IN_WORDS = re.compile(
    rf"\d(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]+\d|\b{_MONTH}[-/. ]+\d\d?(?:st|nd|rd|th)?\W+\d",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(?:19|20)\d{6}T\d{4}")
_LONGEST = 60  # No date has more characters, so longer text need not be searched.
# Without a year, a date would silently get this one.
_NO_YEAR = datetime(4, 1, 1)


def looks_like_date(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    if figures := _IN_FIGURES.search(text):
        # 1.2.3 is a version, and 1.234.567 a number.
        first, _, _, last = figures.groups()
        return len(first) == 4 or len(last) == 4 or len(last) == 2
    return bool(_IN_WORDS.search(text) or _COMPACT.match(text))


def read_dates(
    texts: Sequence[str], order: DateOrder | None, where: Callable[[int], str]
) -> list[datetime]:
    """Dates with a time zone become UTC. `where` names the place of a text, for messages."""
    first_rows = {text: row for row, text in reversed(list(enumerate(texts)))}
    unclear = [t for t in first_rows if (m := _IN_FIGURES.search(t)) and len(m[1]) <= 2]
    if unclear and not order:
        order = _order_of(unclear, lambda text: where(first_rows[text]))
    dates = {}
    for text in reversed(first_rows):
        if (date := parse_date(text, order if text in unclear else None)) is None:
            problem = f"'{text[:_LONGEST]}' is not a date" if text else "the date is missing"
            raise UsageError(f"{where(first_rows[text])}: {problem}; write it like 2024-01-31")
        dates[text] = date
    return [dates[text] for text in texts]


def _order_of(texts: list[str], where: Callable[[str], str]) -> DateOrder:
    parts = [(text, match) for text in texts if (match := _IN_FIGURES.search(text))]
    day_first = next((text for text, match in parts if int(match[1]) > 12), None)
    month_first = next((text for text, match in parts if int(match[3]) > 12), None)
    # 24-01-31 may start with its year; dates with slashes or dots hardly ever do.
    may_be_year = next((t for t, match in parts if match[2] == "-" and len(match[4]) < 4), None)
    if day_first and month_first and not may_be_year:
        raise UsageError(
            f"{where(day_first)}: '{day_first}' has its day first, but '{month_first}' its month; "
            "write all dates like 2024-01-31"
        )
    if not may_be_year:
        if month_first:
            return "mdy"
        if day_first or all(match[2] == "." for _, match in parts):
            return "dmy"
    text = may_be_year or texts[-1]
    raise UsageError(
        f"{where(text)}: the date '{text}' is ambiguous, as its day and month can be read in more "
        "than one order; give --date-order dmy, mdy or ymd"
    )


def parse_date(text: str, order: DateOrder | None = None) -> datetime | None:
    with suppress(ValueError, OverflowError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A zone's name that is unknown moves no night.
        try:
            date = datetime.fromisoformat(text)
        except ValueError:
            if not looks_like_date(text):
                return None
            date = parser.parse(
                text, default=_NO_YEAR, dayfirst=order == "dmy", yearfirst=order == "ymd"
            )
        figures = _IN_FIGURES.search(text)
        # The parser swaps day and month, unasked, to make a date valid.
        swapped = figures and date.month != int(figures[1 if order == "mdy" else 3])
        if date.year != _NO_YEAR.year and not swapped:
            return date.astimezone(UTC).replace(tzinfo=None) if date.tzinfo else date
    return None


def from_number(number: float) -> datetime | None:
    """Read 20240131, Unix time in seconds or milliseconds, or a spreadsheet's count of days."""
    if 19700101 <= number <= 21001231:
        return parse_date(str(int(number)))
    # The ranges cover about 1980 to 2100, so that a running number is not taken for a date.
    for per_second in (1, 1000):
        if 3e8 <= number / per_second <= 5e9:
            return datetime(1970, 1, 1) + timedelta(seconds=number / per_second)
    return datetime(1899, 12, 30) + timedelta(days=number) if 30_000 <= number <= 70_000 else None


def label_of(date: datetime) -> str:
    return date.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")
