import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import UsageError
from harness.spec import template
from harness.spec.input import SpecInput
from harness.spec.schema import Spec
from harness.spec.source import parse_spec
from harness.spec.workload import check_spec
from harness.units import parse_confidence, parse_duration, parse_percentage
from tests.workbench import ROOT

TWO = "variants:\n  a: touch ran\n  b: touch ran\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MERGE_BOMB = "a0: &a0 {}\n" + "".join(
    f"a{n}: &a{n} {{<<: [{', '.join([f'*a{n - 1}'] * 9)}]}}\n" for n in range(1, 15)
)


def workload(text):
    return check_spec(parse_spec(text, "spec.yaml"), Path())


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        (TWO + "replicatons: 5", 4, "did you mean 'replications'?"),
        (TWO + "runs: 5", 4, "did you mean 'replications'?"),
        ("variants:\n  a:\n    comand: x", 3, "did you mean 'command'?"),
        ("variants:\n  a:\n    command: x\n    warmup: 1", 4, "top level"),
        (TWO + "design: pared", 4, "did you mean 'paired'?"),
        (TWO + "baseline: bb", 4, "did you mean 'b'?"),
        (TWO + "margin: 2", 4, "did you mean 2%?"),
        (TWO + "budget: soon", 4, "like 500ms"),
        (TWO + "replications: 0", 4, "whole number"),
        (TWO + "statistic: meen", 4, "did you mean 'mean'?"),
        (TWO + "statistic: p95\nmethod: t", 5, "leave one of them out"),
        (TWO + "decide_on: memroy", 4, "did you mean 'memory'?"),
        (TWO + "metrics:\n  x: {regex: '('}", 5, "regular expression"),
        (TWO + "check: same-ouput", 4, "same-output"),
        (TWO + "  a: again", 4, "first on line 2"),
        (TWO + "command: {build}/app", 4, "quotes"),
        (TWO + "command: {build}", 4, "quotes"),
        ("variants:\n\ta: x", 2, "spaces, not tabs"),
        ("variants:\n  - x\n  - y", 1, "name: value"),
        ("variants:\n  a: echo 'x", 2, "close the quote"),
        ("variants:\n  a: {}", 2, "no command"),
        ("command: x {sise}\nmatrix: {size: [1]}", 1, "did you mean '{size}'?"),
        ("command: x {n}\nvariants:\n  a: {params: {n: 1}}\n  b: {}", 1, "no value for b"),
        ("command: x\nparams:\n  seed: 1", 3, "pick another"),
        (TWO + "benchmarks: {x: y}", 2, "has a command too"),
        ("command: x ${n}\nsweep:\n  n: [1, 2]", 3, "nothing uses it"),
        (TWO + "builds: 4", 4, "{build}"),
        (TWO + "matrix:\n" + "".join(f"  p{n}: [1, 2, 3, 4]\n" for n in range(15)), 4, "limit"),
        pytest.param("a: " + "[" * 100_000, 1, "limit", id="deep"),
        ("a: &a [*a]", 1, "limit"),
        pytest.param(BOMB, None, "limit", id="aliases"),
        pytest.param(MERGE_BOMB, None, "limit", id="merges"),
        pytest.param("#" * 2**21, None, "limit", id="large"),
        ("", 1, "harness init"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_the_fix(cli, text, line, fix):
    Path("spec.yaml").write_text(text)
    done = cli("run", "spec.yaml")
    assert done.code == 2
    assert (f"spec.yaml, line {line}:" if line else "spec.yaml") in done.err
    assert fix in done.err
    assert [path.name for path in Path().iterdir()] == ["spec.yaml"]


def test_values_stay_as_typed():
    found = workload(
        "variants: {on: {}, 010: {}, null: {}}\ncommand: x {v}\nmatrix: {v: [1.10, no, ~]}"
    )
    assert found.design.variants == ("on", "010", "null")
    assert [job.command for job in found.jobs[::3]] == ["x 1.10", "x no", "x ~"]


def test_levels_merge_and_anchors_work():
    jobs = workload(
        "command: x {p}\ntimeout: 1s\nparams: {p: top}\nbaseline: b\n"
        "benchmarks: {one: {timeout: 2s, params: {p: bench}}}\n"
        "variants:\n  a: &a {timeout: 3s, params: {p: own}}\n  b:\n  c: {<<: *a, timeout: 4s}"
    ).jobs
    assert [(job.variant, job.command, job.timeout) for job in jobs] == [
        ("b", "x bench", 2),
        ("a", "x own", 3),
        ("c", "x own", 4),
    ]


def test_an_option_overrides_every_level():
    spec = {"variants": {"a": {"command": "x", "timeout": 9}}, "metrics": {"cpu": {"margin": "9%"}}}
    found = SpecInput.of([spec]).workload({"timeout": "1s", "margin": 0.05})
    assert found.jobs[0].timeout == 1
    assert {metric.margin for metric in found.design.metrics} == {None}
    assert found.design.decision.margin == 0.05


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spec_as_editors_save_it(encoding):
    Path("spec.yaml").write_bytes("---\r\nvariants:  \r\n\r\n  café: x  # why\r\n".encode(encoding))
    (job,) = SpecInput.of(["spec.yaml"]).workload({}).jobs
    assert (job.variant, job.command) == ("café", "x")


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        *(
            (parse_duration, text, 90)
            for text in ("90", "90s", "1.5 min", "1m30s", "1,5m", "0:01:30")
        ),
        (parse_duration, "250 MS", 0.25),
        *((parse_percentage, text, 0.025) for text in ("2.5%", "2,5 %", "0.025", "±2.5%")),
        *((parse_confidence, text, 0.99) for text in ("99%", "0.99", "99")),
    ],
)
def test_quantities_as_people_type_them(parse, text, value):
    assert parse(text) == pytest.approx(value)


@pytest.mark.parametrize(
    "command", ["a | b", "a > b", 'a "$X"', "X=1 a", "cd x", "a *.c", "a ~/x", ":"]
)
def test_what_needs_a_shell(command):
    assert template.needs_shell(command)


@pytest.mark.parametrize("command", ["a 'x | y'", 'a "b c" --n=1', "awk '{print $1}'", r"a b\ c"])
def test_what_needs_no_shell(command):
    assert not template.needs_shell(command)


@given(st.text(st.characters(exclude_characters="\0")), st.sampled_from(["{x}", "'{x}'", "a{x}"]))
def test_a_supplied_path_stays_one_word(path, word):
    words = template.split(template.fill_words(f"run {word}", {"x": path}))
    assert words == ["run", word.strip("'").replace("{x}", path)]


VALUES = st.recursive(
    st.sampled_from(["", "1", "x {a}", "2%", "auto", "true", "-1", "'", "{build}"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["a", "command", "params", "regex", "git"]), inner, max_size=2
        )
    ),
)


@given(st.dictionaries(st.sampled_from(list(Spec.model_fields)), VALUES, max_size=3))
def test_any_spec_is_taken_or_refused_clearly(keys):
    try:
        assert workload(json.dumps({"command": "x", **keys})).jobs
    except UsageError as error:
        assert "spec.yaml" in str(error)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_every_example_is_a_valid_spec(path):
    design = SpecInput.of([path]).workload({}).design
    assert len(design.variants) + len(design.toggles) >= 2


def test_init_writes_a_spec_that_runs_and_overwrites_nothing(cli):
    assert cli("init").code == 0
    assert cli("run", "harness.yaml", "-r", "2", "--fail-on", "never").code == 0
    assert cli("init").code == 2


def test_the_schema_and_the_manual_have_every_key(cli):
    manual = (ROOT / "docs/spec.md").read_text()
    assert set(cli("schema").json["properties"]) == set(Spec.model_fields)
    assert [key for key in Spec.model_fields if f"`{key}`" not in manual] == []
