"""Bare lists of numbers: a long column in a text file, or an array in JSON."""

import io
import re
from dataclasses import replace

import numpy as np

from harness.errors import UsageError, did_you_mean
from harness.model import Dependence
from harness.names import some
from harness.readers import headings, table_samples
from harness.readers.json_document import Node
from harness.readers.options import TableOptions, listed
from harness.readers.source import Origin, Source
from harness.readers.table import parse_table

_HEAD = 20_000  # Characters, which hold any title and header.
_PLAIN = b"0123456789.eE+- \t\n"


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


def arrays_in(document: Node) -> dict[str, Node]:
    """The document, if it is a list of numbers, or else those of its fields that are."""
    nodes = document.fields() if isinstance(document.value, dict) else {"": document}
    return {name: node for name, node in nodes.items() if isinstance(node.first().value, float)}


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
        better = options.better or headings.direction(name, sample.metric.unit)
        samples.append(replace(sample, metric=replace(sample.metric, better=better)))
    return Source("table", tuple(samples))
