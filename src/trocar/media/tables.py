"""The stored form of what a scan found out.

A table is a zlib-compressed JSON object. Its `version` is 1, and each source's `table` method lists the other keys.
A list "in steps" holds its first value and then the differences, which compress to almost nothing. Projects keep
tables for good: to change a key's meaning, raise the version and go on reading the old one.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.errors import MediaError

VERSION = 1


def pack(**fields: object) -> bytes:
    return zlib.compress(json.dumps({"version": VERSION, **fields}, separators=(",", ":")).encode())


def unpack(table: bytes, path: Path) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(zlib.decompress(table))
    except (zlib.error, ValueError) as error:
        raise MediaError(
            f"The project's record of {path} is damaged.\n"
            "`trocar snapshots` lists the copies that `trocar restore` can go back to."
        ) from error
    if fields["version"] > VERSION:
        raise MediaError(f"{path} was added by a newer release of Trocar. Upgrade Trocar to read it.")
    return fields


def to_steps(values: Ints) -> list[int]:
    steps: list[int] = np.diff(values, prepend=0).tolist()
    return steps


def from_steps(steps: list[int]) -> Ints:
    return np.cumsum(steps, dtype=np.int64)
