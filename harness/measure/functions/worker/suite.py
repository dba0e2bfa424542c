"""Finds the benchmarks in a module, by the conventions of asv's "Writing benchmarks".

asv's own discovery is not used: importing it reads the metadata of every installed package, and
it reads the source of every benchmark, which each of our many workers would pay for.
"""

from __future__ import annotations

import itertools
import sys
from types import FunctionType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import ModuleType
    from typing import Any

KINDS = ("time", "timeraw", "peakmem", "mem", "track", "bench")
_CAMEL_CASE = dict(zip(("Time", "Timeraw", "PeakMem", "Mem", "Track"), KINDS))  # noqa: B905
_STAR = 0x04  # The code flag for *args.
_LONGEST_VALUE = 60  # Characters of a parameter's value in a name.


class Benchmark:
    """One function or method with one combination of its parameters."""

    def __init__(
        self, module: ModuleType, owner: type | None, attribute: str, kind: str, name: str
    ) -> None:
        self._place = module, owner, attribute
        self.kind, self.name = kind, name
        self.label = ""
        self.params: tuple[object, ...] = ()
        self._cache: tuple[object, ...] = ()
        self._is_set_up = False
        self.instantiate()

    def instantiate(self) -> None:
        module, owner, attribute = self._place
        self.instance = owner() if owner else None
        self.function = getattr(self.instance if owner else module, attribute)
        self._hooks: dict[str, list[Callable[..., object]]] = {}
        self._sources = [self.function, *([self.instance] if owner else []), module]

    def get(self, name: str, default: Any = None) -> Any:
        """The function's attribute, or else its class's, or else its module's."""
        found = (getattr(source, name, None) for source in self._sources)
        return next((each for each in found if each is not None), default)

    def setting(self, name: str) -> float:
        """A plain module may well have a `number` or a `timeout` that means something else."""
        value = getattr(self.function, name, 0) if self.kind == "bench" else self.get(name)
        return float(value) if isinstance(value, (int, float)) and value > 0 else 0.0

    def hooks(self, name: str) -> list[Callable[..., object]]:
        """Innermost first. As in asv, `setUp` counts as `setup`."""
        if name not in self._hooks:
            found = (getattr(s, k) for s in self._sources for k in dir(s) if k.lower() == name)
            self._hooks[name] = list(filter(callable, found))
        return self._hooks[name]

    @property
    def arguments(self) -> tuple[object, ...]:
        return (*self._cache, *self.params)

    def describe(self) -> dict[str, Any]:
        cache = self.get("setup_cache")
        return {
            "name": self.name,
            "label": self.label,
            "kind": self.kind,
            "has_setup": bool(self.hooks("setup")),
            "cache": f"{cache.__module__}.{cache.__qualname__}" if cache else "",
            "timeout": self.setting("timeout"),
            "cache_timeout": float(getattr(cache, "timeout", 0)),
            "unit": str(self.get("unit", "")) if self.kind == "track" else "",
            "better": str(self.get("better", "")) if self.kind == "track" else "",
        }

    def make_cache(self) -> object:
        import inspect

        for setup in reversed(self.hooks("setup")):
            needs = inspect.signature(setup).parameters.values()
            is_free = all(p.default is not p.empty or "VAR" in p.kind.name for p in needs)
            if is_free and not isinstance(setup, MethodType):
                setup()
        return self.get("setup_cache")()

    def use_cache(self, cache: object) -> None:
        self._cache = () if cache is None else (cache,)

    def set_up(self) -> None:
        """Raises NotImplementedError if the benchmark is to be skipped."""
        if self.params in self.get("skip_params", ()):
            raise NotImplementedError("these parameters are skipped")
        self.tear_down()
        for setup in reversed(self.hooks("setup")):
            setup(*self.arguments)
        self._is_set_up = True

    def tear_down(self) -> None:
        was_set_up, self._is_set_up = self._is_set_up, False
        for teardown in self.hooks("teardown") if was_set_up else ():
            teardown(*self.arguments)


def benchmarks_in(module: ModuleType, wanted: str) -> Iterator[Benchmark]:
    """`wanted` may name a function of any name, a class, or `Class.method`."""
    for owner, attribute, function in _functions(module, wanted):
        name = f"{owner.__name__}.{attribute}" if owner else attribute
        alias = getattr(function, "benchmark_name", None)
        kind = _kind((alias if isinstance(alias, str) else name).rpartition(".")[2])
        if wanted == name:
            kind = kind or "bench"
        elif "." in wanted:
            continue
        if kind and not getattr(function, "skip_benchmark", False):
            whole = Benchmark(module, owner, attribute, kind, name)
            for label, params in _combinations(whole):
                one = object.__new__(Benchmark)
                vars(one).update(vars(whole), label=label, params=params)
                yield one


def _functions(module: ModuleType, wanted: str) -> Iterator[tuple[type | None, str, object]]:
    for name, value in list(vars(module).items()):
        if name != wanted.partition(".")[0] if wanted else name.startswith("_"):
            continue
        if not (wanted or _is_of_suite(value, module)):
            continue
        if not isinstance(value, type):
            if callable(value):  # A decorator such as `functools.cache` leaves no plain function.
                yield None, name, value
        elif not getattr(value, "__abstractmethods__", None):
            for attribute in dir(value):
                if isinstance(member := getattr(value, attribute, 0), (FunctionType, MethodType)):
                    yield value, attribute, member


def _is_of_suite(value: object, module: ModuleType) -> bool:
    """An imported `time_ns` or `track_changes` is no benchmark, unless the suite itself has it."""
    if not callable(value):
        return False
    home = str(getattr(value, "__module__", "")).partition(".")[0]
    # Without `functools.wraps`, a decorated function seems to be from its decorator's module.
    is_made = "<locals>" in str(getattr(value, "__qualname__", "<locals>"))
    file = str(getattr(sys.modules.get(home), "__file__", ""))
    is_sibling = file.rpartition("/")[0] == str(module.__file__).rpartition("/")[0]
    return is_made or is_sibling or home == module.__name__.partition(".")[0]


def _kind(name: str) -> str:
    prefix, _, rest = name.partition("_")
    if prefix in KINDS and rest:
        return prefix
    for word, kind in _CAMEL_CASE.items():
        rest = name[len(word) :]
        if name.startswith(word) and len(rest) > 1 and (rest[0].isupper() or rest[0] == "_"):
            return kind
    return ""


def _combinations(benchmark: Benchmark) -> Iterator[tuple[str, tuple[object, ...]]]:
    code = getattr(benchmark.function, "__code__", None)
    # A plain module may have `params` for another purpose.
    takes_none = (
        benchmark.kind == "bench" and code and not code.co_argcount + (code.co_flags & _STAR)
    )
    axes = [] if takes_none else list(benchmark.get("params", ()))
    if axes and not isinstance(axes[0], (tuple, list)):
        axes = [axes]
    names = [*map(str, benchmark.get("param_names", ()))]
    names += [f"param{place + 1}" for place in range(len(names), len(axes))]
    labelled = [_labelled(names[place], list(axis)) for place, axis in enumerate(axes)]
    for point in itertools.product(*labelled):
        yield ",".join(label for label, _ in point), tuple(value for _, value in point)


def _labelled(name: str, values: list[object]) -> list[tuple[str, object]]:
    """A label is the same in every process, so it holds no address and no path."""
    texts: list[str] = []
    found = []
    for value in values:
        is_named = callable(value) or isinstance(value, type(sys))
        text = getattr(value, "__name__", None) if is_named else None
        first, *rest = (text or (value if isinstance(value, str) else repr(value))).split(" at 0x")
        text = first + "".join(part.lstrip("0123456789abcdefABCDEF") for part in rest)
        texts.append(text := " ".join(text.split())[:_LONGEST_VALUE])
        count = texts.count(text)
        found.append((f"{name}={text}" + f" #{count}" * (count > 1), value))
    return found
