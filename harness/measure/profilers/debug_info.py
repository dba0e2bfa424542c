"""The source file and the inlined functions at each sampled address, from binutils' addr2line."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from harness.measure.profilers.base import Frame, Stacks

# The system's own code. What a project inlines from there, such as std::vector, counts as its own.
_SYSTEM = re.compile(r"/(?:usr/(?:lib|include)|lib|rustc/)|.*/include/c\+\+/")
_SEGMENT = re.compile(r"^ *LOAD +(0x\w+) +(0x\w+) +0x\w+ +(0x\w+)", re.MULTILINE)


def with_sources(runs: Sequence[Stacks], program: Callable[[str], str | None]) -> Sequence[Stacks]:
    """Frames without debug information, or without binutils to read it, stay as they are."""
    if not ((addr2line := program("addr2line")) and (readelf := program("readelf"))):
        return runs
    by_binary = defaultdict(list)
    for frame in {frame for run in runs for stack in run for frame in stack}:
        if frame.binary.startswith("/") and not _SYSTEM.match(frame.binary):
            by_binary[frame.binary].append(frame)
    found: dict[Frame, list[Frame]] = {}
    for binary, frames in by_binary.items():
        found |= _look_up(binary, frames, addr2line, readelf)
    resolved: list[Stacks] = [defaultdict(float) for _ in runs]
    for run, stacks in zip(runs, resolved, strict=True):
        for stack, cost in run.items():
            stacks[tuple(each for frame in stack for each in found.get(frame, [frame]))] += cost
    return resolved


def _look_up(
    binary: str, frames: Sequence[Frame], addr2line: str, readelf: str
) -> Iterator[tuple[Frame, list[Frame]]]:
    listing = _output([readelf, "--program-headers", "--wide", binary])
    segments = [[int(each, 16) for each in found] for found in _SEGMENT.findall(listing)]
    addresses = {
        frame: frame.offset - start + address
        for frame in frames
        for start, address, size in segments
        if start <= frame.offset < start + size
    }
    question = "".join(f"{address:#x}\n" for address in addresses.values())
    answer = _output([addr2line, "-a", "-f", "-i", "-C", "-e", binary], question)
    # After each address come two lines for each function, from the innermost one outwards.
    for frame, block in zip(addresses, re.split(r"(?m)^0x\w+\n", answer)[1:], strict=False):
        lines = block.splitlines()
        chain = [
            Frame(name, place.rpartition(":")[0], binary)
            for name, place in zip(lines[::2], lines[1::2], strict=False)
        ][::-1]
        # Without debug information, it gives the nearest symbol and at best a file with no line.
        if chain and not lines[1].endswith((":?", "??:0")):
            yield frame, [chain[0], *(f for f in chain[1:] if not _SYSTEM.match(f.source))]


def _output(command: list[str], given: str = "") -> str:
    return subprocess.run(
        command, input=given, capture_output=True, text=True, errors="replace"
    ).stdout
