"""Files on disk: where they are, and a quick digest of what they hold."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from trocar.core.errors import MediaError

_BLOCK_BYTES = 1 << 16
_BLOCKS_PER_FILE = 16


def absolute(path: Path) -> Path:
    """Without following links, since a link's name may be all that says which video it is."""
    return Path(os.path.normpath(path.absolute()))


def unreachable(path: Path, error: OSError) -> MediaError:
    return MediaError(f"{path} cannot be read: {error.strerror}. Check the path, its drive and its permissions.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Explain the file system's errors."""
    try:
        yield
    except OSError as error:
        raise unreachable(path, error) from error


def sampled_digest(files: Sequence[Path], frames: int) -> str:
    """SHA-256 of a frame count, then of each file's length and evenly spaced blocks. Projects store it."""
    digest = hashlib.sha256(frames.to_bytes(8))
    for path in files:
        with reading(path), path.open("rb") as file:
            length = file.seek(0, os.SEEK_END)
            digest.update(length.to_bytes(8))
            for start in range(0, length, max(_BLOCK_BYTES, length // _BLOCKS_PER_FILE)):
                file.seek(start)
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()
