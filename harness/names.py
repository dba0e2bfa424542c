"""Users' names, as they go into results and messages."""

from collections import Counter
from collections.abc import Iterable, Sequence


def distinct(names: Iterable[str]) -> list[str]:
    """Numbers the names that repeat, so that different things are never pooled."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return result


def some(items: Sequence[object], limit: int = 6) -> str:
    """A list that is short enough for a message."""
    shown = ", ".join(str(item)[:60] for item in items[:limit])
    return shown + (f" and {len(items) - limit} more" if len(items) > limit else "")
