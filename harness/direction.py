"""Which way a figure is better: one rule for specs, tables, tools' files and history.

A wrong direction passes a regression, and asking costs the user one word. So a name settles it
only where its words agree, and any word that can turn the meaning round leaves it open.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from harness.errors import UsageError
from harness.model import Direction, Metric
from harness.units import BYTES, SECONDS, base_unit


def _nouns(text: str) -> frozenset[str]:
    return frozenset(word + ending for word in text.split() for ending in ("", "s", "es"))


_TIME = _nouns(
    "time timing duration elapsed took latency latencies lat delay lag jitter runtime wall "
    "wallclock wait rtt ttfb ttft tpot makespan "
    "zeit dauer laufzeit temps durée tiempo duración время"
)
# Lower is better, however they are counted: in all, for each request or for each second.
_WASTE = _nouns(
    "error err fail failed failure fault pagefault miss missed mispredict mispredicted "
    "misprediction drop dropped lost loss timeout retry retries retransmit retransmission stall "
    "stalled crash panic exception abort aborted reject rejected rejection collision conflict "
    "contention eviction spill pause jank janky stutter leak leaked waste wasted overhead penalty "
    "violation warning bug defect regret risk backlog overflow underrun overrun deadlock rollback "
    "discarded skipped late slow slowdown bad invalid false incorrect wrong unsuccessful 4xx 5xx "
    "switch interrupt wakeup throttled cost price dollar usd energy joule power watt "
    "mse rmse mae mape wer cer nll logloss perplexity ppl brier fid fpr fnr"
)
# Lower is better for a fixed job. For each second, a faster program uses more of them.
_RESOURCES = _nouns(
    "memory mem ram vram rss maxrss pss heap footprint alloc allocated allocation malloc gc "
    "garbage cpu cycle tick syscall gas cpi"
)
# Lower is better for a fixed job. For each second, they are the work that gets done.
_AMOUNTS = _nouns("size filesize byte instruction instr insn")
_SPEEDS = _nouns("throughput thrpt tput goodput bandwidth bw speed") | {"ops"}
_MERITS = _SPEEDS | {"flops", "kflops", "mflops", "gflops", "tflops", "kbps", "mbps", "gbps"}
_MERITS |= _nouns(
    "speedup qps rps rpm tps fps pps iops mips framerate hashrate ipc score accuracy acc precision "
    "recall f1 auc auroc ndcg mrr iou miou bleu rouge psnr ssim vmaf r2 reward hit hitrate success "
    "successful availability efficiency coverage quality"
)
# Their rate is better higher. Their count can be work done, or work that was needed.
_WORK = _nouns(
    "request req query queries transaction txn message msg item row record event frame token tok "
    "packet image job task operation iteration transfer win pass"
)
# `memory saved` and `error free` are the opposite of their other word.
_REVERSING = _nouns(
    "saved saving reduction reduced improvement gain avoided prevented remaining left headroom "
    "slack spare idle uptime lifetime life mtbf mttf between until survival inverse inv neg "
    "negative"
)
# Beside anything but a time or a rate, these leave open what is counted, or whether more is good.
_OPEN = _nouns(
    "free available avail no non without utilization utilisation util occupancy frequency freq "
    "capacity limit batch processed served handled completed done freed reclaimed compression"
)
_PROPORTIONS = _nouns("rate ratio factor")
_COUNTS = _nouns("count num number percent pct share fraction index level")
# Bare numbers are mostly times, and these words add nothing to them.
_NAMELESS = _nouns(
    "value val result measurement measured observation sample data series run column t mean avg "
    "average median min max total peak old new before after base baseline candidate a b"
)
_ALONE = _nouns("real user sys system startup")  # Times, unless another word names the figure.
_PER_EXPENSE = _nouns("cycle joule j watt w dollar usd")
_ENERGY = ("j", "mj", "kj", "w", "wh", "kwh")
_STATED = re.compile(r"(?:(higher|more|bigger|larger)|lower|less|smaller) (?:is )?better")
_ENDURANCE = re.compile(r" (?:to|before) (?:first )?(?:fail|crash|error|oom|exhaust)")
_RUN_TOGETHER = re.compile(r"per(?=sec)|(?<!up)(?<!life)time\b", re.IGNORECASE)
_PERCENTILE = re.compile(r"p\d+|\d+(?:th)?|percentile")


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


def is_nameless(name: str) -> bool:
    """Whether the name says nothing of what is measured, as `value` and `p99` do."""
    return all(word in _NAMELESS or _PERCENTILE.fullmatch(word) for word in words(name))


def good_direction(name: str, unit: str = "") -> Direction | None:
    """Returns which way is better, or None where neither the name nor the unit settles it."""
    if stated := _STATED.search(" ".join(words(name))):
        return "higher" if stated[1] else "lower"
    named, is_rate = _numerator(name)
    base = base_unit(unit)[1]
    of_unit, is_rate_unit = _numerator(base)
    found = {*named, *of_unit}
    if found & _REVERSING or _ENDURANCE.search(" ".join(named)):
        return None
    if is_rate or is_rate_unit:
        return _of_rate(found)
    kinds = {base_unit(word)[1] for word in (*of_unit, *named[-1:]) if word not in _NAMELESS}
    if SECONDS in kinds or _names_a_time(named):
        return None if _may_be_a_rate(named) else "lower"
    if named[-1:] in (["speedup"], ["efficiency"]):
        return "higher"
    if found & _OPEN or (BYTES in kinds | {base} and found & _MERITS):
        return None
    if found & _MERITS:
        return None if found & (_WASTE | _TIME | _AMOUNTS) else "higher"
    if found & _WASTE or base.lower() in _ENERGY:
        return "lower"
    if found & _PROPORTIONS:
        return _of_rate(found) if "rate" in found and found & _WORK else None
    if found & (_TIME | _RESOURCES | _AMOUNTS) or BYTES in kinds | {base.partition("/")[0]}:
        return "lower"
    is_plain = is_nameless(" ".join(found - _ALONE)) and "%" not in name + unit
    return "lower" if is_plain else None


def _numerator(text: str) -> tuple[list[str], bool]:
    """The words without what they are counted per, and whether that is time or another expense."""
    found = words(_RUN_TOGETHER.sub(r" \g<0> ", text).replace("/", " per "))
    kept: list[str] = []
    is_rate = False
    for before, word in zip(["", *found], found, strict=False):
        if before == "per" and (base_unit(word)[1] == SECONDS or word in _PER_EXPENSE):
            is_rate = True
        elif word != "per" and (before != "per" or word in _TIME - {"time"}):
            kept.append(word)
    return kept, is_rate


def _of_rate(found: set[str]) -> Direction | None:
    if found & _WASTE:
        return None if found & (_MERITS | _OPEN) else "lower"
    is_spent = found & (_TIME | _RESOURCES) or any(base_unit(w)[1] == SECONDS for w in found)
    return None if is_spent and not found & _MERITS else "higher"


def _names_a_time(named: list[str]) -> bool:
    """As `hit latency` and `time to first hit` do, whatever the other words are."""
    telling = [word for word in named if not is_nameless(word)]
    return bool(telling) and (telling[-1] in _TIME or telling[:2] == ["time", "to"])


def _may_be_a_rate(named: list[str]) -> bool:
    """`tokens_s` and `mb_sec` are more often per second than in seconds."""
    if len(named) < 2 or base_unit(named[-1])[1] != SECONDS:
        return False
    what = named[-2]
    if what in _SPEEDS or named[-1] not in ("s", "sec", "second"):
        return what in _SPEEDS
    is_count = (_is_plural(what) and what not in _TIME) or what in ("req", "tok", "msg", "samples")
    return is_count or (len(what) > 1 and base_unit(what)[1] == BYTES)


def _is_plural(word: str) -> bool:
    """A plural, such as `widgets`, counts something. `redis` and `nginx_plus` do not."""
    return word not in _NAMELESS and bool(re.fullmatch(r"\D{2,}[^isu\d]s", word))


def label_direction(label: str, unit: str = "") -> Direction | None:
    """For a heading that may just as well name a variant or a benchmark, as `gcc` does."""
    if (better := good_direction(label, unit)) or unit or names_a_figure(label):
        return better
    return "lower"


def names_a_figure(label: str) -> bool:
    known = (_TIME, _WASTE, _RESOURCES, _AMOUNTS, _MERITS, _PROPORTIONS, _COUNTS)
    figures = frozenset().union(*known, _REVERSING, _OPEN - {"no", "non", "without", "batch"})
    return any(word in figures or _is_plural(word) for word in words(label))


def columns_direction(headings: Sequence[str], unit: str) -> Direction | None:
    """For variants side by side. What their headings share names the figure, if anything does."""
    each = {good_direction(heading, unit) for heading in headings}
    if len(each) == 1 and None not in each:
        return each.pop()
    better = label_direction(shared_words(headings), unit)
    return None if better == "lower" and "higher" in each else better


def shared_words(headings: Sequence[str]) -> str:
    first, *others = (words(heading.replace("/", " per ")) for heading in headings)
    return " ".join(word for word in first if all(word in other for other in others))


def directed(metric: Metric, better: Direction | None) -> Metric:
    return replace(metric, better=better or "lower", directed=better is not None)


def named_metric(name: str, unit: str) -> Metric:
    return directed(Metric(name, unit), good_direction(name, unit))


def meant_by_option(deciding: Iterable[Metric]) -> set[Metric]:
    """Those that `--better` is for: an answer about one must not turn a time beside it round."""
    metrics = set(deciding)
    return {metric for metric in metrics if not metric.directed} or metrics


def require_direction(metric: Metric) -> None:
    """Refuses a metric whose direction is unknown. Every figure that decides comes here."""
    if not metric.directed:
        raise UsageError(
            f"cannot tell whether higher or lower is better for '{metric.name}'; give --better"
            " higher or --better lower, or in a spec `better` under its name in `metrics`"
        )
