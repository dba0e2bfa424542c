"""This reader takes LLVM lit's `-o FILE`, with the metrics that LLVM's test suite adds."""

from collections.abc import Iterator

from harness.model import Dependence, Sample
from harness.names import distinct
from harness.readers.json_document import Node
from harness.readers.source import Origin, Source, lone_values, with_failures
from harness.readers.tools import Reader

_PASSED = ("PASS", "FLAKYPASS", "FIXED")
_NOT_MEASURED = ("UNSUPPORTED", "XFAIL", "SKIPPED", "EXCLUDED")  # Any other code is a failure.
_DECIDING = ("exec_time", "score", "compile_time")  # The first that a test has.


def _read(document: Node, origin: Origin) -> Source | None:
    if not (document.has("tests") and document["tests"].first().has("name", "code")):
        return None
    tests = document["tests"].items()
    named = zip(distinct(test["name"].text() for test in tests), tests, strict=True)
    samples = [sample for name, test in named for sample in _samples(name, test, origin)]
    return Source("lit", tuple(samples), caveats=lone_values(samples, "lit"))


def _samples(name: str, test: Node, origin: Origin) -> Iterator[Sample]:
    if (code := test["code"].text()) not in _PASSED:
        if code not in _NOT_MEASURED:
            yield with_failures(origin.sample(name, _DECIDING[0], "s", []), [code])
        return
    # Texts, such as the program's hash, are metrics too.
    metrics = {k: v for k, v in test["metrics"].fields().items() if isinstance(v.value, float)}
    if not metrics and test.has("elapsed"):
        metrics = {"elapsed": test["elapsed"]}
    main = next((key for key in (*_DECIDING, *metrics) if key in metrics), None)
    for key, node in metrics.items():
        is_size = key.partition(".")[0] == "size"
        unit = "B" if is_size else "s" if key.endswith(("_time", "elapsed")) else ""
        dependence = Dependence.EXACT if is_size else Dependence.SERIAL
        yield origin.sample(name, key, unit, [node.number()], dependence, decides=key == main)


READER = Reader(
    "lit",
    read_json=_read,
    json_keys=("__version__",),
    summary=r"-- Testing: \d+|(?:PASS|FAIL): .+ :: .+ \(\d+ of \d+\)$",
    advice="run lit with -o FILE",
    command="lit -j 1 -o {result} TESTS",
)
