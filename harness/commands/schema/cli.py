"""Print the spec's JSON Schema, with which an editor completes and checks a spec."""

import argparse
import json

EXAMPLES = """\
examples:
  harness schema > harness.schema.json
and as the spec's first line:
  # yaml-language-server: $schema=harness.schema.json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def execute(args: argparse.Namespace) -> int:
    from harness.spec.schema import Spec

    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Spec.model_json_schema()}
    print(json.dumps(schema, indent=2))
    return 0
