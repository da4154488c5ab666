"""Read whatever label files a user points at, telling the formats apart by their content."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn, Protocol

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.formats import coco, mot, presence, voc
from trocar.formats.files import disk_errors, is_hidden
from trocar.media.discover import VIDEO_SUFFIXES
from trocar.media.stills import PICTURE_SUFFIXES


class Format(Protocol):
    """What the module of a readable format offers."""

    NAME: str

    def recognises(self, path: Path, head: str) -> bool:
        """Whether a file that begins so is of this format, or was before it got damaged."""

    def read(self, paths: Sequence[Path]) -> list[LabelSet]:
        """Read recognised files. They come together because some formats have one file per picture."""


FORMATS: dict[str, Format] = {"voc": voc, "coco": coco, "tags": presence, "mot": mot}
HEAD_BYTES = 4096


def read_labels(
    paths: Sequence[Path],
    format: str | None = None,  # noqa: A002
    classes: Sequence[str] | None = None,
) -> list[LabelSet]:
    """Read label files, and those in folders at any depth. A file that is named twice is read once."""
    found: dict[Format, dict[Path, Path]] = {}
    for path in paths:
        with disk_errors(path, "read"):
            for reader, file in _label_files(path):
                found.setdefault(reader, {}).setdefault(file.resolve(), file)

    label_sets: list[LabelSet] = []
    for reader, files in found.items():
        with disk_errors(next(iter(files)), "read"):
            label_sets += reader.read(list(files.values()))
    for label_set in label_sets:
        _refuse_repeats(label_set)
    return label_sets


def _label_files(path: Path) -> list[tuple[Format, Path]]:
    files = _walk(path) if path.is_dir() else [path]
    if found := [(reader, file) for file in files if (reader := _format_of(file))]:
        return found
    cause = "holds no label files" if path.is_dir() else "is not a label file"
    raise LabelError(f"{path} {cause} that Trocar can read. Give it one of: {', '.join(FORMATS)}.")


def _walk(folder: Path) -> Iterator[Path]:
    """Every file that could hold labels, through linked folders too. Opening each picture would be slow on a share."""

    def fail(error: OSError) -> NoReturn:
        raise error

    visited: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        visited.add(Path(parent).resolve())
        children = sorted(Path(parent, name) for name in folders)
        folders[:] = [child.name for child in children if not is_hidden(child) and child.resolve() not in visited]
        for file in sorted(Path(parent, name) for name in names):
            is_media = file.suffix.lower() in PICTURE_SUFFIXES or file.suffix.lower() in VIDEO_SUFFIXES
            is_readme = file.name.lower().startswith("readme")  # it may quote a label file
            if not (is_hidden(file) or is_media or is_readme):
                yield file


def _format_of(path: Path) -> Format | None:
    with path.open("rb") as file:
        # Formats are told by ASCII marks. Without NULs these show in UTF-16 too, so no such file goes unnoticed.
        head = file.read(HEAD_BYTES).decode("ascii", errors="ignore").replace("\0", "")
    return next((reader for reader in FORMATS.values() if reader.recognises(path, head)), None)


def _refuse_repeats(label_set: LabelSet) -> None:
    for target, count in Counter(picture.target for picture in label_set.pictures).items():
        if count > 1:
            first, second, *_ = (picture.where for picture in label_set.pictures if picture.target == target)
            raise LabelError(f"{target} is labelled twice, in {first} and in {second}. Remove or rename one.")
