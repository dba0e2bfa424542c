"""This module reads JSON that is no tool's output, but holds lists of numbers."""

import re
from dataclasses import replace

from harness.direction import columns_direction, directed, good_direction, is_nameless
from harness.errors import UsageError, did_you_mean
from harness.model import Dependence
from harness.names import listed, some
from harness.readers.json_document import Node, Span
from harness.readers.options import TableOptions
from harness.readers.source import Origin, Source
from harness.readers.table.headings import kinds, split_unit
from harness.readers.text import where
from harness.readers.tools import readers

_DATA = {"series", "values", "samples", "measurements", "times", "timings"}


def read(text: str, spans: list[Span], origin: Origin, options: TableOptions) -> Source | None:
    """Read the lists, or return None if the JSON is only a cell or a stray line in a table."""
    before, after = text[: spans[0].start], text[spans[0].end :]
    if spans[0].error and not before.strip():
        raise spans[0].error
    has_numbers = re.search(r"(?m)^ *+[-+]?\d[\d.,]*+ *+$", before + after)
    if spans[0].error or has_numbers or re.match(r" *+[,;\t] *+\S", after):
        return None
    if spans[1:] or not (lists := _lists_in(spans[0].node, options)):
        raise UsageError(
            f"{where(origin.name, text, len(before))}: this JSON is neither one list of numbers "
            f"nor the results of {', '.join(reader.name for reader in readers())}; if one of its "
            "fields is the list of measurements, name it with --value-column"
        )
    wanted = [] if "" in lists else list(map(str, listed(options.value)))
    if unknown := [name for name in wanted if name not in lists]:
        raise UsageError(
            f"{origin.name}: no list '{unknown[0]}'; {did_you_mean(unknown[0], lists)}"
        )
    if len(names := list(dict.fromkeys(wanted or lists))) > 1 and not wanted:
        fields = f"{origin.name}: {some(names)}"
        raise UsageError(f"{fields} all hold numbers; say which to read with --value-column")
    samples = []
    for name in names:
        label, unit = split_unit(name)
        named = replace(origin, variant=label or name) if names[1:] else origin
        sample = named.sample("", "value", unit or options.unit or "", lists[name].numbers())
        base = sample.metric.unit
        better = columns_direction(names, base) if names[1:] else good_direction(name, base)
        # All lists share a name, so that two files match; one that is asked about needs its own.
        metric = directed(
            sample.metric if better else replace(sample.metric, name=names[0]), better
        )
        samples.append(replace(sample, metric=metric, dependence=Dependence.UNKNOWN))
    return Source("table", tuple(samples))


def _lists_in(document: Node, options: TableOptions) -> dict[str, Node]:
    """Return the document, if it is a list of numbers, or else its fields that are the data."""
    nodes = document.fields() if isinstance(document.value, dict) else {"": document}
    lists = {name: node for name, node in nodes.items() if isinstance(node.first().value, float)}
    others = [node.value for name, node in nodes.items() if name not in lists]
    # Among other fields, a list can be a version or a shape, and the results can lie deeper.
    is_flat = not any(isinstance(value, dict | list) for value in others)
    are_data = all(name in _DATA or (is_flat and _names_a_metric(name)) for name in lists)
    return lists if options.value or not others or are_data else {}


def _names_a_metric(name: str) -> bool:
    is_score = good_direction(name) == "higher"
    return bool(is_nameless(name) or kinds(name) or split_unit(name)[1] or is_score)
