"""These checks withhold a pass that the interval allows, but that the values speak against."""

import math

import numpy as np

from harness.model import Caveat, Decision, Sample, Verdict, loss_sign
from harness.names import distinct, some
from harness.readers.arrays import Texts
from harness.readers.source import WorkloadSample
from harness.readers.table.headings import kinds
from harness.stats.estimate import Floats
from harness.units import BYTES, format_quantity
from harness.verdict.comparison import Comparison

# In widths of the closest half of the rows. That is 1.35 standard deviations of normal noise, and
# less among few rows, so chance gets this far in hardly any table.
_FAR = 6


def unless_copied(found: Comparison, old: Sample, new: Sample, tool: str) -> Comparison:
    """Withhold a pass if both sides hold the same varying values, since noise never repeats."""
    if old.summary or new.summary:
        is_copy = old.summary == new.summary and bool(old.summary and old.summary.sd)
    else:
        is_copy = np.array_equal(old.values, new.values) and old.values.min() < old.values.max()
    if not is_copy or _counts_workloads(old):
        return found
    remedy = "Check that each side holds its own results."
    if tool == "criterion":
        remedy = (
            "criterion copies `new` to `base` after each run. Run the old code with"
            " `cargo bench -- --save-baseline NAME`, and compare FOLDER@NAME with FOLDER."
        )
    message = (
        f"{old.variant} and {new.variant} hold identical values: they were not measured twice."
    )
    return _without_pass(found, Caveat("identical", f"{message} {remedy}"), -1, math.inf)


def _counts_workloads(sample: Sample) -> bool:
    """Tell whether these are workloads' sizes or counts, which can be the same every time."""
    name, unit = sample.metric.name, sample.metric.unit
    is_count = not unit and name != "value" and not kinds(name) & {"time", "cpu", "rate"}
    return isinstance(sample, WorkloadSample) and (is_count or unit == BYTES)


def unless_one_is_worse(
    found: Comparison, old: Sample, new: Sample, decision: Decision
) -> Comparison:
    """Withhold a pass if one workload is far worse, which the mean of them all can hide."""
    if not (isinstance(old, WorkloadSample) and isinstance(new, WorkloadSample)):
        return found
    names, before, after = _shared_workloads(old, new)
    if not len(names):
        return found
    sign = loss_sign(found.metric.better)
    losses = sign * (np.log(np.maximum(after, np.finfo(float).tiny)) - np.log(before))
    # The closest half shows the noise even where the other half has changed.
    ordered, half = np.sort(losses), (len(names) - 1) // 2
    noise = (ordered[half:] - ordered[: len(names) - half]).min()
    # Without a pass to withhold, only rows that are worse than the rest are news.
    usual = 0.0 if found.regression_ruled_out else max(ordered[half], 0.0)
    far = losses - usual > max(_FAR * noise, math.log1p(found.margin))
    changes = {row: float(after[row]) / float(before[row]) - 1 for row in np.flatnonzero(far)}
    rows = [
        row for row in changes if sign * changes[row] > (decision.accepted_loss(names[row]) or 0)
    ]
    rows.sort(key=lambda row: -losses[row])
    if not rows:
        return found
    unit = found.metric.unit
    listing = some(
        [
            f"{names[row][:30]} ({format_quantity(before[row], unit)} to"
            f" {format_quantity(after[row], unit)})"
            for row in rows
        ]
    )
    message = (
        f"Worse by far more than the other rows' noise: {listing}."
        " Give each workload several rows for a verdict on each, or --accept NAME if it is meant."
    )
    return _without_pass(found, Caveat("workload", message), changes[rows[0]])


def _shared_workloads(old: WorkloadSample, new: WorkloadSample) -> tuple[Texts, Floats, Floats]:
    """Return the names and both values of the workloads that have a ratio."""
    names, before, after = old.workloads, old.values, new.values
    if not np.array_equal(names, new.workloads):
        places = {name: row for row, name in enumerate(distinct(new.workloads))}
        rows = np.array([places.get(name, -1) for name in distinct(names)])
        names, before, after = names[rows >= 0], before[rows >= 0], after[rows[rows >= 0]]
    has_ratio = (before > 0) & (after >= 0)
    return names[has_ratio], before[has_ratio], after[has_ratio]


def _without_pass(found: Comparison, why: Caveat, *changes: float) -> Comparison:
    stands = found.verdict == Verdict.WORSE or not found.change
    return found.noting(why) if stands else found.withheld(why, *changes)
