"""Files that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

PREFIX = ".trocar-"
"""Every temporary file and record of Trocar's has a name that begins so."""
PARTIAL_FILES = f"{PREFIX}partial-*"
"""A glob for what `replacing` leaves when its process is killed."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write. It takes the place of `path` only if the block finishes.

    It replaces whatever is there, so it is for names that no user's file can have. Others go through `owned.output`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(PARTIAL_FILES.replace("*", uuid4().hex[:12]) + path.suffix)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
