"""This module picks one commit's results from an archive, which holds those of many."""

from dataclasses import replace

from harness.errors import UsageError
from harness.model import Caveat
from harness.readers.source import Archive, Origin, Source


def results_of(archive: Archive, commit: str, origin: Origin) -> Source:
    """Return the latest results of the commit that starts so. With no commit, any will do."""
    entries = [(log, source) for log, sources in archive.logs.items() for source in sources]
    matching = [(log, each) for log, each in entries if (each.commit or "").startswith(commit)]
    if not matching:
        problem = f"no results of the commit '{commit}'" if commit else "no results"
        raise UsageError("; ".join([f"{origin.name}: {problem}", *archive.damage[:1]]))
    if commit and len({each.commit for _, each in matching}) > 1:
        raise UsageError(f"{origin.name}: several commits start with '{commit}'; give more of it")
    newest = max(matching, key=lambda entry: entry[1].when or "")[1]
    chosen = {log: each for log, each in matching if each.commit == newest.commit}
    samples = tuple(
        replace(
            sample,
            benchmark=f"{log}/{sample.benchmark}" if len(archive.logs) > 1 else sample.benchmark,
            variant=origin.variant,
        )
        for log, source in chosen.items()
        for sample in source.samples
    )
    caveats = [caveat for source in chosen.values() for caveat in source.caveats]
    if not commit and len(matching) > len(chosen):
        message = (
            f"{origin.name} holds many commits, and the latest was read. Pick another as "
            f"{origin.name}@COMMIT, or see them all with `harness history`"
        )
        caveats.append(Caveat("latest-commit", message))
    caveats += [Caveat("damaged", f"left out: {fault}") for fault in archive.damage]
    return replace(newest, samples=samples, caveats=tuple(dict.fromkeys(caveats)))
