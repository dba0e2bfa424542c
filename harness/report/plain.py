"""Users' text, made harmless before any format sees it."""

import re

from harness.masking import without_passwords

# Control characters drive terminals and are illegal in XML; bidi marks reorder what follows them.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """The text with control characters spelled out, and no password in a URL."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], without_passwords(text))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")
