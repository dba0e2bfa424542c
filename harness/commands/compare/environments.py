"""This module points out files that were measured on different machines or builds."""

from collections.abc import Mapping

from harness.model import Caveat
from harness.names import some


def differences(environments: Mapping[str, Mapping[str, str]]) -> list[Caveat]:
    """Compare the facts that each source states. A fact that one leaves out is no difference."""
    by_fact: dict[str, dict[str, str]] = {}
    for name, facts in environments.items():
        for fact, value in facts.items():
            by_fact.setdefault(fact, {})[name] = value
    differing = {
        fact: " against ".join(dict.fromkeys(value[:80] for value in values.values()))
        for fact, values in by_fact.items()
        if len({value.casefold() for value in values.values()}) > 1
    }
    caveats = []
    if differing:
        listing = "; ".join(f"{fact}: {values}" for fact, values in differing.items())
        message = f"These were not measured alike, which can cause or hide a change ({listing})."
        caveats.append(Caveat("differs", message))
    debug = [name for name, build in by_fact.get("build", {}).items() if build.lower() == "debug"]
    if debug and "build" not in differing:
        message = f"A debug build is stated in {some(debug)}; a release build can behave otherwise."
        caveats.append(Caveat("differs", message))
    return caveats
