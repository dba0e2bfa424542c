"""Every key of a spec; docs/spec.md explains them."""

# ruff: noqa: RUF012 (pydantic copies a default for each instance)
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from harness.errors import UsageError, did_you_mean
from harness.model import Direction
from harness.settings import SETTINGS
from harness.spec import fields as f
from harness.spec.profiler import ProfilerChoice

_PARSERS = (
    "true yes on auto stdout go gobench benchstat gbench google-benchmark pytest-benchmark pytest"
    " pyperf jmh criterion hyperfine csv json asv benchmarkdotnet catch2 github-action-benchmark"
    " libtest lit vitest"
)


class SpecSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        """A key with nothing after it counts as left out."""
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if v not in ("", None) or k not in cls.model_fields}


class RunSettings(SpecSection):
    """How a run starts. A variant's settings beat a benchmark's, which beat the top level's."""

    command: f.OneCommand | None = None
    python: f.Texts = ()
    interpreter: f.OneCommand | None = None
    params: dict[str, f.Text] = {}
    env: dict[str, f.Text] = {}
    cwd: f.Text | None = None
    stdin: f.Text | None = None
    output: f.Text | None = None
    timeout: f.Duration | None = None
    cpus: f.Cpus | None = None
    build: f.Steps = ()
    setup: f.Steps = ()
    cleanup: f.Steps = ()
    prepare: f.Steps = ()
    conclude: f.Steps = ()
    serve: f.OneCommand | None = None
    ready: f.Steps = ()


class Variant(RunSettings):
    git: f.Text | None = None


def _parse_form(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    word = f.text(value).strip()
    if word.lower() in ("false", "no", "off"):
        return None
    if word.lower().replace("_", "-") in _PARSERS.split():
        return {}
    if "." not in word and "/" not in word and "{" not in word:
        raise UsageError(f"'{word}' is no file or format; {did_you_mean(word, _PARSERS.split())}")
    return {"file": word}


class Parse(SpecSection):
    file: f.Text | None = None
    format: f.Text | None = None  # For the spec's reader: formats are recognised by their content.


ParseForm = Annotated[
    Parse | None, BeforeValidator(_parse_form, json_schema_input_type=Parse | str | bool)
]


class Benchmark(RunSettings):
    margin: f.Percentage | None = None
    matrix: dict[str, f.Texts] = {}
    parse: ParseForm = None


class MetricSource(SpecSection):
    regex: f.Pattern | None = None
    json_: Annotated[f.Text | None, Field(alias="json")] = None
    stream: Annotated[Literal["stdout", "stderr"] | None, f.choice("stdout", "stderr")] = None
    file: f.Text | None = None
    unit: f.Text = ""
    better: Annotated[Direction | None, f.choice(*get_args(Direction))] = None
    margin: f.Percentage | None = None


class OutputCheck(SpecSection):
    filter: f.Pattern | None = None
    ignore: f.Pattern | None = None
    tolerance: f.Percentage | None = None


def _check_form(value: Any) -> Any:
    if isinstance(value, dict):
        return value["same-output"] or {} if list(value) == ["same-output"] else value
    if f.text(value).lower() in ("false", "no", "off", "none"):
        return None
    if f.text(value).lower().replace("_", "-").replace(" ", "-") != "same-output":
        raise UsageError(f"'{value}' is unknown; did you mean 'same-output'?")
    return {}


def _short_form(key: str, full: Any) -> BeforeValidator:
    """A bare value stands for the section with just that key."""

    def expand(value: Any) -> Any:
        return value if isinstance(value, dict) else {} if f.is_blank(value) else {key: value}

    return BeforeValidator(expand, json_schema_input_type=full | f.OneCommand)


def _names_only(value: Any) -> Any:
    return value if isinstance(value, dict) else {name: {} for name in f.texts(value)}


_Metrics = dict[str, Annotated[MetricSource, _short_form("regex", MetricSource)]]


if TYPE_CHECKING:
    _WithDesign = RunSettings
else:
    _WithDesign = create_model(
        "Design", __base__=RunSettings, **{key: (f.setting(key), None) for key in SETTINGS}
    )


class Spec(_WithDesign):
    """An experiment for harness: the variants, their workloads, and how to decide."""

    name: f.Text | None = None
    description: f.Text | None = None
    variants: dict[str, Annotated[Variant, _short_form("command", Variant)]] = {}
    sweep: dict[str, f.Texts] = {}
    toggles: f.Toggles = ()
    benchmarks: dict[str, Annotated[Benchmark, _short_form("command", Benchmark)]] = {}
    matrix: dict[str, f.Texts] = {}
    only: f.Texts = ()
    shell: f.Text = "auto"
    ignore_failure: f.ExitCodes = ()
    builds: f.Builds = 1
    build_jobs: f.Builds | None = None
    cache: bool = True
    metrics: Annotated[
        _Metrics, BeforeValidator(_names_only, json_schema_input_type=_Metrics | f.Texts)
    ] = {}
    decide_on: f.Texts = ()
    counter: Annotated[str, f.choice("auto", "hardware", "valgrind")] = "auto"
    profiler: Annotated[ProfilerChoice | None, _short_form("command", ProfilerChoice)] = None
    parse: ParseForm = None
    check: Annotated[
        OutputCheck | None,
        BeforeValidator(
            _check_form, json_schema_input_type=OutputCheck | Literal["same-output", False]
        ),
    ] = None

    def setting(self, key: str) -> Any:
        """The value of a key in `SETTINGS`, or None where the spec leaves it out."""
        return getattr(self, key)


SECTIONS: dict[str, type[BaseModel]] = {
    "variants": Variant,
    "benchmarks": Benchmark,
    "metrics": MetricSource,
    "parse": Parse,
    "profiler": ProfilerChoice,
    "check": OutputCheck,
}
