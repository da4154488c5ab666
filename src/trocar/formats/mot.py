"""MOT ground truth: per sequence, rows of frame, track, left, top, width, height, flag and class, all from 1."""

import configparser
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from trocar.core.arrays import Size
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.errors import LabelError
from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture, LabelSet
from trocar.formats import tables
from trocar.formats.files import companion, files_in
from trocar.formats.mot_writing import CLASS_LIST, FIRST_UNTRACKED
from trocar.formats.unopened import DENSE
from trocar.formats.values import corners, merge_classes, number, refuse_fractions, require_names, whole_number
from trocar.media.names import frame_of
from trocar.media.recordings import VIDEO_SUFFIXES
from trocar.media.stills import PICTURE_SUFFIXES

NAME = "MOT ground truth"

_LONGEST_SPAN = 10**6
"""Eleven hours of frames. A mistyped number must not fill the memory with empty ones."""
_NO_BOXES = Boxes.of()
_NINE_COLUMNS = re.compile(
    r"\s*\d+, ?\d+,( ?-?[\d.]+,){4} ?[01], ?\d+, ?-?[\d.]+\s*|\s*\d+;\d+;(-?[\d.,]+;){4}[01];\d+;-?[\d.,]+\s*"
)


class _Row(NamedTuple):
    where: str
    xyxy: list[float]
    label: int
    ignore: bool
    track: int


class _Sequence(NamedTuple):
    """What `seqinfo.ini` says, or the folder implies."""

    name: str
    pictures: Path
    length: int | None = None
    size: Size | None = None
    complete: bool = False
    """Whether every picture was looked at. Trocar's own exports say so."""
    first_untracked: int | None = None
    """Only they have it. Their rows end with the class, and their pictures' names give the frames from 0."""


def recognises(path: Path, head: str) -> bool:
    # Detections and tracker results look much the same, so only the nine-column form is known without its name.
    first_row = next((line for line in head.splitlines()[:5] if re.match(r"\s*\d+[,;\t]", line)), "")
    return path.name.lower() == "gt.txt" or bool(_NINE_COLUMNS.fullmatch(first_row))


def read(paths: Sequence[Path], classes: Sequence[str]) -> list[LabelSet]:
    return [_read_ground_truth(path, classes) for path in paths]


def _read_ground_truth(path: Path, given: Sequence[str]) -> LabelSet:
    folder = path.absolute().parent
    if folder.name.lower() == "gt":
        folder = folder.parent
    own_folder = path.stem.lower() == "gt"  # otherwise the file is named after its video, among others
    sequence = _read_sequence(folder) if own_folder else _Sequence(path.stem, folder / path.stem)
    listing = path.with_name(CLASS_LIST if sequence.first_untracked else "labels.txt")
    names = require_names(tables.read_names(companion(listing.name, path.parent)) or given, path, listing)
    classes, labels = merge_classes(names)
    pictures = _pictures_by_frame(sequence)
    all_empty = sequence.complete and not path.stat().st_size
    rows = {} if all_empty else _read_rows(path, [labels[name] for name in names], sequence.first_untracked)
    video = None if pictures else _find_video(folder, sequence.name, own_folder)

    for frame, (first, *_) in rows.items():
        if (sequence.length and frame > sequence.length) or (pictures and frame not in pictures):
            raise LabelError(f"{first.where}: {sequence.name} has no frame {frame}. Check that these are its labels.")
    if sequence.complete:
        if len(pictures) != sequence.length and not sequence.first_untracked:  # a gap would move every later box
            raise LabelError(f"{path} is for {sequence.length} pictures, but has {len(pictures)}. Export it again.")
        span: Sequence[int] = list(pictures)
    else:
        span = range(1, sequence.length + 1) if sequence.length else range(min(rows), max(rows) + 1)
    # MOT says that a gap means absence, but tools also write it for videos of which only a few frames were looked at.
    looked_at = sequence.complete or len(rows) >= len(span) * DENSE
    label_set = LabelSet(path, NAME, classes, declares_classes=True)
    for frame in sorted({*rows, *span[:_LONGEST_SPAN]}):
        boxes, where = (_boxes(rows[frame]), rows[frame][0].where) if frame in rows else (_NO_BOXES, str(path))
        if not pictures:
            target = FrameId(video.stem if video else sequence.name, frame - 1)
            label_set.pictures.append(BoxedPicture(target, boxes, where, sequence.size, video, looked_at))
        elif picture := pictures.get(frame):
            label_set.pictures.append(BoxedPicture(picture.name, boxes, where, sequence.size, picture, looked_at))
    refuse_fractions((picture.boxes for picture in label_set.pictures), path)
    return label_set


def _read_rows(path: Path, labels: Sequence[int], first_untracked: int | None) -> dict[int, list[_Row]]:
    """The rows of each frame. `labels` has the label of each line of `labels.txt`."""
    table = tables.headerless_rows(path)
    rows = defaultdict(list)
    columns = tables.filled_width(table[0].cells)
    for where, cells in table:
        if tables.filled_width(cells) != columns or not 6 <= columns <= 10:
            raise LabelError(
                f"{where}: the row is {tables.filled_width(cells)} wide. Give every row the same 6 to 10 values: "
                "frame, track, left, top, width, height, flag, class, visibility."
            )
        frame = whole_number(cells[0], "the frame", where, least=1)
        if first_untracked:
            row = _read_row(where, [*cells[:7], cells[columns - 1]], labels)
            rows[frame].append(row._replace(track=NO_TRACK) if row.track >= first_untracked else row)
        else:
            rows[frame].append(_read_row(where, cells[:columns], labels))
    return dict(rows)


def _read_row(where: str, cells: Sequence[str], labels: Sequence[int]) -> _Row:
    track = whole_number(cells[1], "the track", where, least=NO_TRACK)
    left, top, width, height = (
        number(cell, what, where) for cell, what in zip(cells[2:6], ("left", "top", "width", "height"), strict=True)
    )
    flag = number(cells[6], "the flag", where) if len(cells) > 6 else 1
    if flag not in (0, 1):
        raise LabelError(f"{where}: the flag is {flag:g}, like a tracker's score. Ground truth has 1, or 0 to ignore.")

    if len(cells) in (8, 9):
        class_number = whole_number(cells[7], "the class", where, least=1)
    elif len(labels) == 1:
        class_number = 1
    else:  # the eighth of ten columns is a position in space, -1, or a class counted from 0, depending on the tool
        raise LabelError(
            f"{where}: a row of {len(cells)} values has no class. Write 9, with the class, from 1, eighth."
        )
    if class_number > len(labels):
        raise LabelError(f"{where}: class {class_number} has no name. Add it to labels.txt, which lists {len(labels)}.")
    return _Row(where, corners(left - 1, top - 1, width, height, where), labels[class_number - 1], flag == 0, track)


def _boxes(rows: Sequence[_Row]) -> Boxes:
    _, xyxy, labels, ignore, tracks = zip(*rows, strict=True)
    return Boxes.of(xyxy, labels, ignore=ignore, tracks=tracks)


def _read_sequence(folder: Path) -> _Sequence:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    if path := companion("seqinfo.ini", folder):
        try:
            parser.read_file(line.strip() for line in tables.read_lines(path))
        except configparser.Error as error:
            raise LabelError(f"{path} is not a readable INI file. Correct or remove it.") from error
    info: Mapping[str, str] = next((parser[name] for name in parser if name.lower() == "sequence"), {})
    length, width, height, first_untracked = (
        whole_number(info.get(key) or "0", key, str(path))
        for key in ("seqLength", "imWidth", "imHeight", FIRST_UNTRACKED)
    )
    return _Sequence(
        info.get("name") or folder.resolve().name,
        folder / (info.get("imDir") or "img1"),
        length or None,
        Size(width, height) if width and height else None,
        info.get("allFramesLabelled") == "1",
        first_untracked or None,
    )


def _pictures_by_frame(sequence: _Sequence) -> dict[int, Path]:
    """A bare number as a name is the frame. CVAT keeps a video's numbers in its names, and counts the pictures."""
    files = files_in(sequence.pictures, PICTURE_SUFFIXES)
    if sequence.first_untracked:
        return {frame_of(file.name)[1] + 1: file for file in files}
    if all(file.stem.isdecimal() for file in files):
        from_zero = any(int(file.stem) == 0 for file in files)
        return {int(file.stem) + from_zero: file for file in files}
    return dict(enumerate(files, 1))


def _find_video(folder: Path, name: str, own_folder: bool) -> Path | None:
    """The like-named video in or beside the folder, or else the only one in a sequence's own folder."""
    inside = files_in(folder, VIDEO_SUFFIXES)
    named = [video for video in inside + files_in(folder.parent, VIDEO_SUFFIXES) if video.stem == name]
    if not named and own_folder and len(inside) > 1:
        raise LabelError(f"{folder} holds {len(inside)} videos and one gt.txt. Name the labelled video {name}.")
    return next(iter(named or (inside if own_folder else [])), None)
