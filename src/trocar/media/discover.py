"""Finding and naming the videos and image sequences among the files and folders that a user points at."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, count
from pathlib import Path
from typing import NamedTuple

from trocar.core.choices import DEFAULT_FPS
from trocar.core.errors import MediaError
from trocar.core.parallel import parallel_map
from trocar.media.dicom import is_dicom, unwrap
from trocar.media.files import absolute, unreachable
from trocar.media.names import PictureName, cvat_subset, frame_of, natural_key, telling_folders
from trocar.media.recordings import VIDEO_SUFFIXES, head_of, looks_like_recording
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.media.stills import PICTURE_SUFFIXES, read_size
from trocar.media.video import VideoFile

_HIDDEN = (".", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


@dataclass(frozen=True)
class Found:
    name: str
    """It may repeat: see `distinct_name`."""
    source: Source


@dataclass(frozen=True)
class Discovery:
    found: list[Found] = field(default_factory=list)
    failures: list[MediaError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Pattern(NamedTuple):
    """What the pictures of one sequence share."""

    folder: Path
    head: str
    tail: str
    numbered: bool


def discover(paths: Sequence[Path], fps: float = DEFAULT_FPS) -> Discovery:
    """Scan files and whole folders: in the order given, and in natural order within a folder.

    What cannot be read becomes a failure, and the rest carry on. `fps` gives image sequences their clock.
    """
    discovery = Discovery()
    given = [absolute(path) for path in paths]
    named = set(given)
    groups = _grouped(list(dict.fromkeys(file for path in given for file in _media_files(path, discovery))))
    videos = parallel_map(_scanned, [key for key in groups if isinstance(key, Path)])
    for key, files in groups.items():
        try:
            if isinstance(key, Path):
                if isinstance(video := next(videos), MediaError):
                    raise video
                discovery.found.append(Found(_video_name(key), video))
                continue
            if _is_copy(key, groups):
                files = _only_named(files, named, discovery)
            if files := _from_first_readable(files, discovery):
                discovery.found.append(Found(_sequence_name(files[0]), ImageSequence.scan(files, fps)))
        except MediaError as error:
            discovery.failures.append(error)
    return discovery


def distinct_name(found: Found, taken: Collection[str]) -> str:
    """The name behind as many of its folders as it takes, such as `case2/video`, or failing that with a number."""
    source = found.source
    folders = telling_folders(source.path if isinstance(source, ImageSequence) else source.path.parent)
    if folders[:1] == [found.name]:
        del folders[0]
    if subset := cvat_subset(source.path.name):
        folders.insert(0, subset)
    prefixed = accumulate(folders, lambda name, folder: f"{folder}/{name}", initial=found.name)
    numbered = (f"{found.name}-{number}" for number in count(2))
    return next(name for name in chain(prefixed, numbered) if name not in taken)


def _scanned(file: Path) -> VideoFile | MediaError:
    try:
        return VideoFile.scan(file)
    except MediaError as error:
        return error


def _media_files(path: Path, discovery: Discovery) -> list[Path]:
    if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return [path]
    failures = len(discovery.failures)
    files = list(_walk(path, set(), discovery))
    if not files and len(discovery.failures) == failures:
        discovery.failures.append(MediaError(f"{path} holds no videos or pictures. Give a folder that does."))
    return files


def _walk(folder: Path, seen: set[Path], discovery: Discovery) -> Iterator[Path]:
    """Links are followed, each folder once."""
    try:
        with os.scandir(folder) as listing:
            entries = [(entry.name, entry.is_dir()) for entry in listing if not entry.name.startswith(_HIDDEN)]
    except OSError as error:
        discovery.failures.append(unreachable(folder, error))
        return
    seen.add(folder.resolve())
    for name, is_folder in sorted(entries, key=lambda entry: (natural_key(entry[0]), entry[0])):
        if is_folder:
            if (folder / name).resolve() not in seen:
                yield from _walk(folder / name, seen, discovery)
        elif _is_media(folder / name, discovery):
            yield folder / name


def _is_media(file: Path, discovery: Discovery) -> bool:
    """Archives give DICOM files any name, and mix videos with stills and reports. What is passed over gets a note."""
    suffix = file.suffix.lower()
    if suffix in PICTURE_SUFFIXES or (suffix in VIDEO_SUFFIXES and suffix not in (".dcm", ".dicom")):
        return True
    if is_dicom(head := head_of(file)):
        try:
            return file.name != "DICOMDIR" and bool(unwrap(file))
        except MediaError as error:
            discovery.notes.append(f"{error} It was passed over.")
            return False
    if suffix not in VIDEO_SUFFIXES and looks_like_recording(file, head):
        discovery.notes.append(f"{file} looks like a recording, but was passed over for its ending. Name it to try it.")
    return suffix in VIDEO_SUFFIXES


def _video_name(file: Path) -> str:
    """The last part of a DICOM identifier, such as `1.2.840.77`, is no suffix."""
    return file.name if file.suffix[1:].isdecimal() and file.suffix not in VIDEO_SUFFIXES else file.stem


def _grouped(files: list[Path]) -> dict[Path | _Pattern, list[Path]]:
    """Each video under its own path, and pictures under their pattern."""
    groups: dict[Path | _Pattern, list[Path]] = defaultdict(list)
    for file in files:
        if file.suffix.lower() in PICTURE_SUFFIXES:
            head, number, tail = PictureName.of(file.stem)
            groups[_Pattern(file.parent, head, tail, number is not None)].append(file)
        else:
            groups[file].append(file)
    return groups


def _is_copy(pattern: _Pattern, others: Collection[Path | _Pattern]) -> bool:
    """Whether its names are another sequence's with something appended, as those of mirrored copies and masks are."""
    return any(pattern._replace(tail=pattern.tail[:length]) in others for length in range(len(pattern.tail)))


def _only_named(copies: list[Path], named: set[Path], discovery: Discovery) -> list[Path]:
    if left_out := [file for file in copies if file not in named]:
        discovery.notes.append(
            f"{left_out[0].parent}: left out {len(left_out)} picture(s) like {left_out[0].name}, "
            "which look like altered copies of the frames beside them. Name them to add them."
        )
    return [file for file in copies if file in named]


def _from_first_readable(files: list[Path], discovery: Discovery) -> list[Path]:
    """A sequence takes its size from its first picture, and must not fail with it."""
    files = sorted(files, key=lambda file: PictureName.of(file.stem).frame)
    for place, file in enumerate(files):
        try:
            read_size(file)
        except MediaError as error:
            discovery.failures.append(error)
        else:
            return files[place:]
    return []


def _sequence_name(file: Path) -> str:
    prefix, _ = frame_of(file.name)
    return prefix or next(iter(telling_folders(file.parent)), "images")
