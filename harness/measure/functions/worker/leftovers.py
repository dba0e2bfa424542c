"""Work that is still undone when a call returns, and so would never be timed."""

from __future__ import annotations

import sys
import time
from types import FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_GENERATOR = 0x20 | 0x200  # The code flags of generators, plain and asynchronous.
# By name, since Cython has types of its own.
_LAZY_TYPES = ("generator", "coroutine", "async_generator", "map", "filter", "zip")
_UNAWAITED = "was never awaited"
_BEFORE, _AFTER = 0.1, 10.0  # Seconds that other threads get to come to rest, around a batch.
_PAUSE = 0.0002  # Seconds between two looks at them.
_restless: set[int] = set()  # Threads among which one is busy with or without the calls.


class Unfinished(Exception):
    """The call's time would not be that of its work."""

    __module__ = "builtins"  # So that a traceback leaves out the worker's name.


def tried(function: Callable[..., object], call: Callable[[Callable[..., None]], T]) -> T:
    """Has `call` call a stand-in for the function once. Raises if that left its work for later."""
    import warnings

    returned: list[object] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", f".*{_UNAWAITED}")
        result = call(lambda *arguments: returned.append(function(*arguments)))
        kind = type(returned.pop())
    if kind.__name__ in _LAZY_TYPES or kind.__module__ == "itertools":
        raise Unfinished(
            f"calling it does none of its work, since it returns a {kind.__name__}; consume that"
            " in the function, as with list() or asyncio.run()"
        )
    for warning in caught:
        if _UNAWAITED in str(warning.message):
            raise Unfinished(f"{warning.message}; run it in the function, as with asyncio.run()")
    return result


def refuse_dropped_generator(function: object) -> None:
    """Python says nothing when a generator is thrown away, so the function's source is read."""
    import ast
    import inspect
    import textwrap

    try:
        plain = inspect.unwrap(getattr(function, "__func__", function))  # type: ignore[arg-type]
        source = ast.parse(textwrap.dedent(inspect.getsource(plain)))
        names = {**plain.__globals__, **inspect.getclosurevars(plain).nonlocals}
    except (AttributeError, OSError, SyntaxError, TypeError, ValueError):
        return
    names.update(dict.fromkeys(plain.__code__.co_varnames))
    names.update(zip(plain.__code__.co_varnames[:1], [getattr(function, "__self__", None)]))  # noqa: B905

    def named(node: ast.expr) -> object:
        if isinstance(node, ast.Attribute):
            return inspect.getattr_static(named(node.value), node.attr, None)
        return names.get(node.id) if isinstance(node, ast.Name) else None

    # Not within `if` or `try`, where it may be meant for another revision.
    statements = list(getattr(source.body[0], "body", ()))
    for each in statements:
        statements += each.body if isinstance(each, ast.For) else ()
        if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call):
            called = named(each.value.func)
            if _is_generator(getattr(called, "__func__", called)):
                raise Unfinished(
                    f"line {plain.__code__.co_firstlineno + each.lineno - 1} throws away a"
                    " generator, with none of its work done; consume it in the function, as with"
                    " list()"
                )


def _is_generator(function: object) -> bool:
    return isinstance(function, FunctionType) and bool(function.__code__.co_flags & _GENERATOR)


def threads_are_at_rest() -> bool:
    """Call it before a batch. If they are not, their work cannot be put down to the calls."""
    clocks = _clocks()
    if _restless and _restless <= clocks.keys():
        return False
    _restless.clear()
    if not _come_to_rest(_BEFORE):
        _restless.update(clocks)
    return not _restless


def left_to_threads() -> float:
    """Call it right after a batch. Waits for Python's other threads, and returns their CPU time.

    The threads of native libraries are let be, since they spin for a while after every call.
    """
    if not (clocks := _clocks()):
        return 0.0
    before = time.process_time() - time.thread_time()
    if not _come_to_rest(_AFTER):
        raise Unfinished(
            f"a thread is still busy {_AFTER:g} s after the call. Wait for it in the function; or,"
            " if it never rests, start it beforehand"
        )
    return max(time.process_time() - time.thread_time() - before, 0.0) * (_clocks() != clocks)


def _come_to_rest(seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    # Reading a file gives up the GIL, which wakes a thread that only waits for that.
    while any(map(_is_running, clocks := _clocks())) or _clocks() != clocks:
        if time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE)
    return True


def _clocks() -> dict[int, float]:
    """The CPU time of each other thread of Python's, by the kernel's id. Only Linux tells."""
    threading, clocks = sys.modules.get("threading"), {}
    if threading and threading.active_count() > 1 and sys.platform == "linux":
        for thread in threading.enumerate():
            if thread.native_id and thread is not threading.current_thread():
                try:  # The id that `pthread_getcpuclockid` gives, which crashes on a dead thread.
                    clocks[thread.native_id] = time.clock_gettime(~thread.native_id << 3 | 6)
                except OSError:
                    continue
    return clocks


def _is_running(thread: int) -> bool:
    try:
        with open(f"/proc/self/task/{thread}/stat", "rb", buffering=0) as file:
            return file.read().rpartition(b")")[2].split()[0] == b"R"
    except OSError:  # It has ended.
        return False
