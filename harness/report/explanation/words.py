"""An explanation in sentences."""

from collections.abc import Iterator

from harness.profiles.blame import FunctionChange
from harness.profiles.explanation import Explanation
from harness.profiles.model import COUNTED, Function
from harness.units import SECONDS, format_quantity

_MOST_NAMED = 3
_ALSO = 0.25  # Of the first function's change. A smaller one is left to the table.
_UNNAMED = 0.5  # Of a profile. With more of it unnamed, its silence means little.
_MULTIPLES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))


def label(function: Function) -> str:
    place = function.file or function.library
    if function.name == "<module>":
        return f"the top level of {place or 'a module'}"
    return f"unnamed code in {place}" if function.is_unnamed else function.name


def cost(value: float, unit: str, digits: int = 3) -> str:
    """A count goes without its unit, which a table's heading gives."""
    if unit != COUNTED:
        return format_quantity(value, unit * (unit != "samples"), digits) if value else "0"
    factor, name = next((each for each in _MULTIPLES if abs(value) >= each[0]), (1, ""))
    return format_quantity(value / factor, name, digits)


def signed_cost(value: float, unit: str) -> str:
    return "+" * (value > 0) + cost(value, unit)


def sentence(each: Explanation) -> str:
    """Such as "parse_header accounts for 11 of the 13 ms that were added."."""
    measured, verb = each.measured, "added" if each.direction > 0 else "saved"
    sentences = []
    if measured.waiting:
        part = _part(abs(measured.waiting), abs(measured.seconds), SECONDS)
        sentences.append(f"Waiting, and not computing, accounts for {part} {verb}.")
    if named := _named(each):
        sentences.append(_blame(each, named, verb))
    elif not each.profile.profiler and not sentences:
        sentences.append("No profile could be taken.")
    elif not sentences:
        sentences.append(_silence(each))
    return " ".join(sentences)


def notes(each: Explanation) -> Iterator[str]:
    yield from each.profile.notes
    if any(found.function.name == "_PyEval_EvalFrameDefault" for found in each.functions):
        yield "This shows Python's interpreter. For Python's functions, add --profiler cProfile."
    whole = sum(function.candidate for function in each.functions)
    blamed = _named(each)
    for found in (found for found in each.functions if found.function.is_unnamed):
        if found in blamed or found.candidate > _UNNAMED * whole:
            yield (
                f"{found.function.library} lacks symbols. Build it with -g and do not strip it, or"
                " install its debug package."
            )


def remarks(found: FunctionChange) -> str:
    parts = [found.status, found.caller and f"called from {found.caller}"]
    parts += [f"merged with {name}" for name in found.includes]
    return ", ".join(filter(None, parts))


def _named(each: Explanation) -> list[FunctionChange]:
    sizes = [(found, each.direction * found.change) for found in each.blamed[:_MOST_NAMED]]
    return [found for found, size in sizes if size > max(_ALSO * sizes[0][1], 0)]


def _blame(each: Explanation, named: list[FunctionChange], verb: str) -> str:
    *others, last = (label(f.function) + (f" ({remarks(f)})" * bool(remarks(f))) for f in named)
    subject = f"{', '.join(others)} and {last}" if others else last
    unit, size, s = each.profile.unit, abs(sum(f.change for f in named)), "s" * (not others)
    whole = abs(each.measured.in_unit(unit))
    if whole and not each.measured.waiting:
        # A profiler can overstate all costs. The others that it blames still keep their part.
        blamed = sum(max(each.direction * found.change, 0) for found in each.blamed)
        part = _part(size * min(whole / blamed, 1), whole, unit)
        return f"{subject} account{s} for {part} {verb}."
    more = "more" if each.direction > 0 else "less"
    return f"{subject} take{s} {_with_unit(size, unit)} {more} a run."


def _part(part: float, whole: float, unit: str) -> str:
    """The part comes from other runs than the whole, and so can seem larger than it."""
    shown, total = (_with_unit(each, unit) for each in (part, whole))
    if part >= whole or shown == total:
        return f"all of the {total}"
    number, _, name = shown.partition(" ")
    return f"{number if name == total.partition(' ')[2] else shown} of the {total}"


def _with_unit(value: float, unit: str) -> str:
    return cost(value, unit, 2) + f" {unit}" * (unit in (COUNTED, "samples"))


def _silence(each: Explanation) -> str:
    if each.measured.direction:
        where = "in caches or the kernel" if each.profile.unit == COUNTED else "lost in the noise"
        return f"No function stands out. The change may be spread over many, or be {where}."
    return "No function's cost has changed by more than the profile's noise."
