"""Keeps an experiment's secrets for `resume`, and in no file as they are.

Each is split into two shares by a one-time pad. One is stored with the experiment, which people
publish, and the other in the user's cache. Neither alone tells more than the secret's length.
"""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.files import cache_folder
from harness.masking import Secrets, labels_in


def keep(found: Secrets, hidden_spec: Any) -> str:
    """The share to store with the experiment; nothing if its spec has no secret."""
    if not (used := labels_in(hidden_spec)):
        return ""
    plain = json.dumps({v: label for v, label in found.labels.items() if label in used}).encode()
    pad = secrets.token_bytes(len(plain))
    with suppress(OSError):  # The spec's file and the environment can mostly stand in for it.
        path = _place(pad.hex())
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(_combined(plain, pad))
    return pad.hex()


def restored(hidden_spec: Any, share: str, spec_in_file: Any = None) -> Any:
    """What the spec's file and the environment hold now comes first, since tokens are renewed."""
    if not share:
        return hidden_spec
    found = Secrets.among([spec_in_file or {}], os.environ)
    with suppress(OSError, ValueError):
        kept = json.loads(_combined(_place(share).read_bytes(), bytes.fromhex(share)))
        found.labels |= {
            v: label for v, label in kept.items() if label not in found.labels.values()
        }
    return found.restore(hidden_spec)


def _place(share: str) -> Path:
    return cache_folder() / "secrets" / hashlib.sha256(share.encode()).hexdigest()[:32]


def _combined(one: bytes, other: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(one, other, strict=True))
