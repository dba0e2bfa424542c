"""A new tool needs nothing but its `Reader`, whatever the kind of its format."""

import pkgutil
from xml.etree import ElementTree

import pytest

from harness.errors import UsageError
from harness.readers import detect, tools
from harness.readers.source import Source


def read_xml(text, origin):
    if "<Timings" not in text:
        return None
    times = [float(run.text) for run in ElementTree.fromstring(text)]
    return Source("toy", (origin.sample("a", "time", "ms", times),))


def read_json(document, origin):
    if not document.has("toy"):
        return None
    return Source("toy", (origin.sample("a", "time", "ms", document["toy"].numbers()),))


@pytest.fixture
def toy(monkeypatch):
    reader = tools.Reader(
        "toy",
        read_json=read_json,
        read_text=read_xml,
        json_keys=("toy",),
        summary="Toy results",
        advice="run toy --xml",
    )
    monkeypatch.setattr(detect, "readers", lambda: [*tools.readers(), reader])


@pytest.mark.parametrize("data", [b"<Timings><t>1</t><t>2</t></Timings>", b'hi\n{"toy": [1, 2]}'])
def test_a_new_reader_gets_its_files(toy, data):
    source = detect.parse(data, "f")
    assert (source.format, list(source.samples[0].values)) == ("toy", [0.001, 0.002])


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"Toy results\n1\n2\n", "line 1: .*run toy --xml"), (b'5\n{"toy": [1', "line 2: not valid")],
)
def test_a_new_readers_summary_and_broken_json_are_refused(toy, data, message):
    with pytest.raises(UsageError, match=message):
        detect.parse(data, "f")


def test_every_reader_is_registered():
    names = (module.name for module in pkgutil.iter_modules(tools.__path__, f"{tools.__name__}."))
    modules = [pkgutil.resolve_name(name) for name in names]
    assert {m.READER for m in modules if hasattr(m, "READER")} == set(tools.readers())
