"""Label files on disk, and the pictures and videos that came with them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from trocar.core.errors import LabelError
from trocar.media.names import natural_key
from trocar.media.owned import output
from trocar.media.recordings import VIDEO_SUFFIXES
from trocar.media.stills import PICTURE_SUFFIXES

MEGABYTE = 10**6
LARGEST_FILE = 1000 * MEGABYTE

MODEL_LABELLED = "model-labelled"
"""The part of an export that a model labelled. An import passes it over, or it would come back as truth."""


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The visible files of one kind directly in a folder, which need not exist, with numbers in numeric order."""
    if not folder.is_dir():
        return []
    files = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and not is_hidden(path))
    return sorted(files, key=lambda file: natural_key(file.name))


def first_file(candidates: Iterable[Path]) -> Path | None:
    return next((path for path in candidates if path.is_file()), None)


def companion(name: str, *folders: Path) -> Path | None:
    """The first file that is called so in any letter case, such as a list of classes. `name` is in lower case."""
    files = (file for folder in folders if folder.is_dir() for file in folder.iterdir())
    return first_file(file for file in files if file.name.lower() == name)


def pictures_in(*folders: Path) -> Iterator[Path]:
    return (file for folder in folders for file in files_in(folder, PICTURE_SUFFIXES))


def first_picture(*folders: Path) -> Path | None:
    return next(pictures_in(*folders), None)


def pictures_by_name(*folders: Path) -> dict[str, Path]:
    """By stem too. Those of a later folder win."""
    return {key: file for file in pictures_in(*folders) for key in (file.stem, file.name)}


def pictures_near(folder: Path) -> dict[str, Path]:
    """For a folder of per-picture label files: pictures by name and by stem. Those beside the labels win."""
    root = folder.resolve().parent
    return pictures_by_name(root / "images", root / "JPEGImages", folder)


def picture_of(
    path: Path, stated: PureWindowsPath, pictures: Mapping[str, Path], notes: list[str]
) -> tuple[str, Path | None]:
    """The name of a label file's picture, and the picture if it is there.

    Renaming both leaves the name that is `stated` inside stale, so that counts only if nothing speaks against it.
    """
    own_name = path.stem
    if Path(own_name).suffix.lower() not in PICTURE_SUFFIXES:
        own_name += stated.suffix if stated.suffix.lower() in PICTURE_SUFFIXES else ".jpg"
    media = pictures.get(own_name) or pictures.get(path.stem) or pictures.get(stated.name)
    media = media or (first_file([path.parent.joinpath(*stated.parts)]) if stated.name == own_name else None)
    name = media.name if media else own_name
    if stated.name and Path(name).stem != stated.stem:
        notes.append(f"{path}: it says that its picture is {stated.name}, but the file's own name holds: {name}.")
    return name, media


def is_from_cvat(folder: Path) -> bool:
    """Whether a folder of VOC files or masks has beside it what CVAT's exports have."""
    return companion("labelmap.txt", folder.absolute().parent) is not None


def is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$"))  # the second is Excel's lock on an open workbook


def video_names(files: Iterable[str]) -> dict[str, str]:
    """The video that each file name or path means. Namesakes keep their folder, as exported names do."""
    paths = {file: PureWindowsPath(file) for file in files}  # either kind of slash
    stems = {file: p.stem if p.suffix.lower() in VIDEO_SUFFIXES else p.name for file, p in paths.items()}
    folders = Counter(stem for stem, _ in {(stems[file].casefold(), path.parent) for file, path in paths.items()})
    return {
        file: f"{paths[file].parent.name}_{stem}".lstrip("_") if folders[stem.casefold()] > 1 else stem
        for file, stem in stems.items()
    }


def refuse_namesakes(videos: Iterable[str], path: Path) -> None:
    """Annotation tools drop an upload's folder, so the labels of two recordings would land on one."""
    for name, tasks in Counter(video.casefold() for video in videos).items():
        if tasks > 1:
            raise LabelError(
                f"{path} has {tasks} tasks on a video called {name}, which may be different recordings. "
                "Export each task alone, into a folder named like its video's own."
            )


def refuse_large(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise LabelError(
            f"{path} holds {size / MEGABYTE:,.0f} MB, and the limit for such a file is {limit // MEGABYTE:,} MB. "
            "Split it, or remove it."
        )


def read_bytes(path: Path, limit: int = LARGEST_FILE) -> bytes:
    refuse_large(path, path.stat().st_size, limit)
    return path.read_bytes()


def write_text(path: Path, text: str) -> None:
    with disk_errors(path, "write"), output(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def disk_errors(path: Path, verb: str) -> Iterator[None]:
    """Turn the system's refusal to `read` or `write` into a message for the user."""
    try:
        yield
    except OSError as error:
        raise LabelError(
            f"Cannot {verb} {error.filename or path}: {error.strerror}. Check the path, its permissions and the disk."
        ) from error
