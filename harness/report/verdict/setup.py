"""How an experiment was made: the host, the spec, and the command that repeats it."""

from collections.abc import Iterator, Mapping
from typing import Any

from harness.masking import Secrets
from harness.model import Experiment
from harness.report.document import Block, Code, Section, Table
from harness.report.formats.json import jsonable
from harness.units import BYTES, format_quantity


def setup(experiment: Experiment) -> Iterator[Block]:
    secrets = Secrets.among([experiment.spec], {})  # Version 0.1 stored them.
    facts = {"started": experiment.started, "seed": experiment.design.seed}
    facts |= {"commit": experiment.commit}
    facts |= {f"commit of {name}": commit for name, commit in experiment.commits.items()}
    if experiment.host:
        host = dict(experiment.host)
        if isinstance(host.get("memory"), int):
            host["memory"] = format_quantity(host["memory"], BYTES, 3)
        yield Section("Host", [_table(host)])
    yield Section("Experiment", [_table({**facts, **experiment.versions})])
    if experiment.spec:
        import yaml

        spec = yaml.safe_dump(
            jsonable(secrets.hide_in(experiment.spec)), sort_keys=False, allow_unicode=True
        )
        yield Section("Spec", [Code(spec)])
    if experiment.command:
        yield Section("To repeat it", [Code(secrets.hide(experiment.command))])


def _table(facts: Mapping[str, Any]) -> Table:
    rows = [
        [name, ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)]
        for name, value in facts.items()
        if value not in (None, "")
    ]
    return Table([], rows, "ll")
