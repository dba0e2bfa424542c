"""The names of the sets that `toggles` can make. A set is called by the flags that are on."""

from collections.abc import Collection, Sequence

MAX_TOGGLES = 250  # gcc has some 200, and the largest design has 256 rows.
BASELINE = "baseline"
EVERY_FLAG = "all flags"
# The baseline under another name, which shows whether a failure is the flags' doing at all.
CONTROL = "no flags"


def name_of(on: Collection[str], toggles: Sequence[str], baseline: str) -> str:
    if len(on) == len(toggles) > 1:
        return EVERY_FLAG
    return " ".join(flag for flag in toggles if flag in on) or baseline


def flags_in(name: str, toggles: Sequence[str]) -> tuple[str, ...]:
    """Nothing for a name that the toggles do not spell, such as the baseline's."""
    if name == EVERY_FLAG:
        return tuple(toggles)
    spelt: dict[int, tuple[str, ...]] = {0: ()}  # By how much of the name they cover.
    text = name + " "
    for flag in toggles:
        for start, flags in list(spelt.items()):
            if text.startswith(flag + " ", start):
                spelt.setdefault(start + len(flag) + 1, (*flags, flag))
    return spelt.get(len(text), ())
