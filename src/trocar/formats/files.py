"""Finding the pictures and videos that came with labels, and reporting what the disk refuses."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from trocar.core.errors import LabelError
from trocar.media.names import natural_key


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The visible files of one kind directly in a folder, which need not exist, with numbers in numeric order."""
    if not folder.is_dir():
        return []
    files = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and not is_hidden(path))
    return sorted(files, key=lambda file: natural_key(file.name))


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".")


@contextmanager
def disk_errors(path: Path, verb: str) -> Iterator[None]:
    """Turn the system's refusal to `read` or `write` into a message for the user."""
    try:
        yield
    except OSError as error:
        raise LabelError(
            f"Cannot {verb} {error.filename or path}: {error.strerror}. Check the path, its permissions and the disk."
        ) from error
