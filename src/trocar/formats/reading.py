"""Read whatever label files a user points at, telling the formats apart by their content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn, Protocol

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.formats import (
    cholect45,
    cholect50,
    cholectrack20,
    coco,
    cvat,
    label_studio,
    labelme,
    masks,
    mot,
    presence,
    surgtoolloc,
    voc,
    yolo,
)
from trocar.formats.files import MODEL_LABELLED, disk_errors, files_in, is_hidden
from trocar.formats.unopened import without_unopened
from trocar.media.recordings import VIDEO_SUFFIXES
from trocar.media.stills import PICTURE_SUFFIXES


class Format(Protocol):
    """What the module of a readable format offers."""

    NAME: str

    def recognises(self, path: Path, head: str) -> bool:
        """Whether a file that begins so is of this format, or was before it got damaged."""

    def read(self, paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
        """Read recognised files. They come together because some formats have one file per picture.

        `classes` are the user's names, possibly none, for files that carry no names of their own.
        """


FORMATS: dict[str, Format] = {
    "voc": voc,
    "cvat": cvat,
    "coco": coco,
    "label-studio": label_studio,
    "labelme": labelme,
    "cholect50": cholect50,
    "cholectrack20": cholectrack20,
    "cholect45": cholect45,
    "surgtoolloc": surgtoolloc,
    "tags": presence,
    "mot": mot,
    "yolo": yolo,
    "masks": masks,
}
"""By the name that `--format` takes. The first to recognise a file reads it."""
HEAD_BYTES = 4096


def read_labels(
    paths: Sequence[Path],
    format: str | None = None,  # noqa: A002
    classes: Sequence[str] | None = None,
    empty: bool | None = None,
) -> list[LabelSet]:
    """Read label files, and those in folders at any depth. A file that is named twice is read once.

    With `format`, a named file is read as that, and a folder is searched for that alone. `empty` says whether
    pictures without boxes are empty, where by default each format's rule does. Pass each set through
    `core.labels.resolve` before attaching it.
    """
    if format is not None and format.lower() not in FORMATS:
        raise LabelError(f"Trocar reads no format called {format}. Choose from {', '.join(FORMATS)}.")
    chosen = None if format is None else FORMATS[format.lower()]
    names = [name.strip() for name in classes or ()]
    if not all(names):
        raise LabelError("One of the classes has no name. Give them as --classes grasper,hook.")

    found: dict[Format, dict[Path, Path]] = {}
    notes: list[str] = []
    for path in paths:
        if MODEL_LABELLED in path.absolute().parts:
            notes.append(_skipped(path))
            continue
        with disk_errors(path, "read"):
            for reader, file in _label_files(path, chosen, notes):
                found.setdefault(reader, {}).setdefault(file.resolve(), file)

    if notes and not found:
        raise LabelError(notes[0])
    label_sets: list[LabelSet] = []
    for reader, files in found.items():
        with disk_errors(next(iter(files)), "read"):
            label_sets += [without_unopened(each, empty) for each in reader.read(list(files.values()), names)]
    for label_set in label_sets:
        _refuse_repeats(label_set)
    for label_set in label_sets[:1]:
        label_set.notes[:0] = notes
    return label_sets


def _label_files(path: Path, chosen: Format | None, notes: list[str]) -> list[tuple[Format, Path]]:
    if chosen and not path.is_dir():
        return [(chosen, path)]
    readers = [chosen] if chosen else list(FORMATS.values())
    files = _walk(path, notes) if path.is_dir() else [path]
    found = [(reader, file) for file in files if (reader := _format_of(file, readers))]
    if boxes_or_tags := [pair for pair in found if pair[0] is not masks]:
        notes += [
            f"{file}: its masks were not read. To read them, name that folder." for r, file in found if r is masks
        ]
        return boxes_or_tags
    if found or chosen is masks:
        return found or [(masks, path)]
    if chosen:
        raise LabelError(f"{path} holds no files that look like {chosen.NAME}. Name the files, or leave out --format.")
    if path.is_file() and not path.stat().st_size:
        raise LabelError(f"{path} is empty. Export it again.")
    if archives := [path] if path.suffix.lower() == ".zip" else files_in(path, {".zip"}):
        raise LabelError(f"{archives[0]} is an archive. Unpack it into a folder of its own, and import that.")
    cause = "holds no label files" if path.is_dir() else "is not a label file"
    raise LabelError(
        f"{path} {cause} that Trocar can recognise. If it is one of these, say which with --format to learn "
        f"what is amiss: {', '.join(FORMATS)}."
    )


def _walk(folder: Path, notes: list[str]) -> Iterator[Path]:
    """Every folder, and every file that could hold labels, through links too. Opening each picture would be slow."""

    def fail(error: OSError) -> NoReturn:
        raise error

    visited: set[Path] = set()
    for parent, folders, names in folder.walk(on_error=fail, follow_symlinks=True):
        yield parent
        visited.add(parent.resolve())
        if MODEL_LABELLED in folders:
            folders.remove(MODEL_LABELLED)
            notes.append(_skipped(parent / MODEL_LABELLED))
        children = sorted(parent / name for name in folders)
        folders[:] = [child.name for child in children if not is_hidden(child) and child.resolve() not in visited]
        for file in sorted(parent / name for name in names):
            is_media = file.suffix.lower() in PICTURE_SUFFIXES or file.suffix.lower() in VIDEO_SUFFIXES
            is_readme = file.name.lower().startswith("readme")  # it may quote a label file
            if not (is_hidden(file) or is_media or is_readme):
                yield file


def _skipped(path: Path) -> str:
    return f"{path}: skipped, since a model labelled it. Once it has been checked, rename the {MODEL_LABELLED} folder."


def _format_of(path: Path, readers: Sequence[Format]) -> Format | None:
    if path.is_dir():  # masks are pictures, so only their folder tells
        return masks if masks in readers and masks.recognises(path, "") else None
    with path.open("rb") as file:
        # Formats are told by ASCII marks. Without NULs these show in UTF-16 too, so no such file goes unnoticed.
        head = file.read(HEAD_BYTES).decode("ascii", errors="ignore").replace("\0", "")
    return next((reader for reader in readers if reader.recognises(path, head)), None)


def _refuse_repeats(label_set: LabelSet) -> None:
    for target, count in Counter(picture.target for picture in label_set.pictures).items():
        if count > 1:
            first, second, *_ = (picture.where for picture in label_set.pictures if picture.target == target)
            raise LabelError(f"{target} is labelled twice, in {first} and in {second}. Remove or rename one.")
