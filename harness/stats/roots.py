"""Root finding without `scipy.optimize`, which is slow to import."""

from collections.abc import Callable

_PRECISION = 1e-11  # Far finer than any report shows, and well above rounding error.


def boundary(
    holds: Callable[[float], bool], inside: float, outside: float, steps: int = 100
) -> float:
    """Where `holds` turns false, on the way from `inside` to `outside`. Neither end is tried."""
    for _ in range(steps):
        middle = (inside + outside) / 2
        if abs(outside - inside) <= _PRECISION * abs(middle):
            break
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return (inside + outside) / 2
