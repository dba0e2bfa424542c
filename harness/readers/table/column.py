"""Bare lists of numbers: a long column in a text file, or an array in JSON."""

import io
import re
from dataclasses import replace

import numpy as np

from harness.direction import columns_direction, directed, good_direction, is_nameless
from harness.errors import UsageError, did_you_mean
from harness.model import Dependence
from harness.names import some
from harness.readers.json_document import Node
from harness.readers.options import TableOptions, listed
from harness.readers.source import Origin, Source
from harness.readers.table import headings
from harness.readers.table import samples as table_samples
from harness.readers.table.parser import parse_table

_HEAD = 20_000  # Characters, which hold any title and header.
_PLAIN = b"0123456789.eE+- \t\n"
_DATA = {"series", "values", "samples", "measurements", "times", "timings"}


def read_long(text: str, origin: Origin, options: TableOptions) -> Source | None:
    """The top of the file is read as a table, and the rest by NumPy, if it is only numbers."""
    cut = text.find("\n", _HEAD)
    rest = text[cut:].encode() if cut > 0 else b""
    if not re.match(rb"\s*+\S", rest) or rest.translate(None, _PLAIN + b","):
        return None
    try:
        table = parse_table(text[:cut], origin.name, options)
    except UsageError:
        return None  # The top alone may hold no data; a real fault shows in the whole file too.
    if len(table.header) > 1 or not table.is_numeric(0) or table.lines[-1] == table.lines[0]:
        return None
    if table.decimal_mark(0) == ",":
        rest = rest.replace(b".", b"?").replace(b",", b".")
    try:
        values = np.loadtxt(io.BytesIO(rest), ndmin=2)
    except ValueError:
        return None
    source = table_samples.read(table, origin)
    (top,) = source.samples
    is_same_unit = origin.sample("", "", table.unit(0), []).metric.unit == top.metric.unit
    if values.shape[1] > 1 or not is_same_unit or not np.isfinite(values).all():
        return None
    below = origin.sample("", top.metric.name, table.unit(0), values[:, 0])
    joined = replace(top, values=np.concatenate([top.values, below.values]))
    return replace(source, samples=(joined,))


def arrays_in(document: Node, options: TableOptions) -> dict[str, Node]:
    """The document, if it is a list of numbers, or else its fields that are plainly the data."""
    nodes = document.fields() if isinstance(document.value, dict) else {"": document}
    arrays = {name: node for name, node in nodes.items() if isinstance(node.first().value, float)}
    others = [node.value for name, node in nodes.items() if name not in arrays]
    if options.value or not others:
        return arrays
    # Among other fields, a list can be a version or a shape, and the results can lie deeper.
    if any(isinstance(value, dict | list) for value in others):
        return arrays if set(arrays) <= _DATA else {}
    return arrays if all(map(_names_measurements, arrays)) else {}


def _names_measurements(name: str) -> bool:
    is_known = (
        name in _DATA or is_nameless(name) or headings.kinds(name) or headings.split_unit(name)[1]
    )
    return bool(is_known) or good_direction(name) == "higher"


def read_arrays(arrays: dict[str, Node], origin: Origin, options: TableOptions) -> Source:
    wanted = [] if "" in arrays else [str(name) for name in listed(options.value)]
    if unknown := [name for name in wanted if name not in arrays]:
        raise UsageError(
            f"{origin.name}: no list '{unknown[0]}'; {did_you_mean(unknown[0], arrays)}"
        )
    if len(arrays) > 1 and not wanted:
        raise UsageError(
            f"{origin.name}: {some(list(arrays))} all hold numbers; "
            "say which to read with --value-column"
        )
    names = list(dict.fromkeys(wanted or arrays))
    samples = []
    for name in names:
        label, unit = headings.split_unit(name)
        named = replace(origin, variant=label or name) if len(names) > 1 else origin
        sample = named.sample(
            "", "value", unit or options.unit or "", arrays[name].numbers(), Dependence.UNKNOWN
        )
        base = sample.metric.unit
        better = columns_direction(names, base) if names[1:] else good_direction(name, base)
        # All lists share a name, so that two files match; one that is asked about needs its own.
        metric = sample.metric if better else replace(sample.metric, name=names[0])
        samples.append(replace(sample, metric=directed(metric, better)))
    return Source("table", tuple(samples))
