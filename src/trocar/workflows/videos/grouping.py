"""Which videos are parts of one operation: proposed from their names, or read from a table."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.formats.exported import grouped
from trocar.formats.files import disk_errors
from trocar.formats.tables import read_tables
from trocar.media.names import telling_folders
from trocar.project.naming import tidy
from trocar.project.splits import set_split
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos, move_video
from trocar.workflows.videos.parts import case_folder, is_counted_by_device, wholes

logger = logging.getLogger(__name__)

_COLLECTION = re.compile(r"train(ing)?|val(id(ation)?)?|test(ing)?|videos?|clips|recordings|data|dicom", re.IGNORECASE)
_CASE = re.compile(r"(case|op|operation|patient|surgery)[ _-]?\d+", re.IGNORECASE)
_LONGEST_OPERATION = timedelta(hours=12)
_SPLITS: dict[str, Split | None] = {
    "": None,
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing", "val", "valid", "validation"), "test"),
}


class Placement(NamedTuple):
    video: Video
    operation: str
    split: Split | None = None
    """None leaves the video on its side."""


def regroup(db: Transaction, placements: Sequence[Placement]) -> None:
    """A video changes sides only if a split says so, since either mistake spoils a score."""
    wanted = {placement.video.id: placement for placement in placements}
    planned = (wanted.get(video.id, Placement(video, video.operation)) for video in list_videos(db))
    members = grouped(planned, lambda placement: placement.operation)
    splits = {operation: _split_of(operation, group) for operation, group in members.items()}
    for video, operation, _ in wanted.values():
        move_video(db, video, operation)
    now = {video.operation: video.split for video in list_videos(db)}
    for operation, split in splits.items():
        if now[operation] != split or any(each.video.split != split for each in members[operation]):
            set_split(db, operation, split)


def _split_of(operation: str, members: Sequence[Placement]) -> Split:
    stated = {each.split: each.video.name for each in members if each.split}
    sides = stated or {each.video.split: each.video.name for each in members}
    if len(sides) > 1:
        remedy = "Give both the same split." if stated else "`trocar hold-out` both or neither first."
        raise ProjectError(
            f"The operation {operation} would have {sides['train']} in training and {sides['test']} held out. "
            f"Nothing was changed.\n{remedy}"
        )
    return next(iter(sides))


def propose(videos: Sequence[Video]) -> list[Placement]:
    """For the videos that are alone in their operation: by their names, or else by a folder for each case."""
    by_operation = grouped(videos, lambda video: video.operation)
    by_folder = grouped((video for video, *others in by_operation.values() if not others), case_folder)

    placements, taken = [], set(by_operation)
    subfolders = Counter(folder.parent for folder in by_folder)
    for folder, neighbours in by_folder.items():
        name = next(iter(telling_folders(folder)), "")
        groups = {whole or name: parts for whole, parts in wholes(neighbours).items() if len(parts) > 1}
        is_case = subfolders[folder.parent] > 1 and not _is_collection(name, neighbours)
        files = {video.path for video in neighbours}  # sequences in one flat folder are a data set, not a case
        if len(files) > 1 and name and (all(map(is_counted_by_device, neighbours)) or (is_case and not groups)):
            groups = {name: neighbours}
        for name, parts in groups.items():
            while name in taken and name not in {video.operation for video in parts}:
                name = f"{folder.name}/{name}"
            taken.add(name)
            placements += [Placement(video, name) for video in parts]
    return placements


def _is_collection(folder: str, videos: Sequence[Video]) -> bool:
    """Whether a folder holds several cases, by its name, by theirs, or by how long they last."""
    return (
        bool(_COLLECTION.fullmatch(folder))
        or all(_CASE.fullmatch(video.path.stem) for video in videos)
        or sum(video.frames / video.fps for video in videos) > _LONGEST_OPERATION.total_seconds()
    )


def likely_operations(videos: Sequence[Video]) -> list[list[Video]]:
    """The videos of each operation, as they would be if the proposal were accepted."""
    proposed = {each.video: each.operation for each in propose(videos)}
    return list(grouped(videos, lambda video: proposed.get(video, video.operation)).values())


def warn_of_parted_operations(videos: Sequence[Video]) -> None:
    for parts in likely_operations(videos):
        if len(sides := {video.split: video.name for video in parts}) > 1:
            logger.warning(
                "%s is held out and %s is not, but they look like parts of one operation. If they are, scores will be "
                "too high: hold out both or neither, and see `trocar group`.",
                sides["test"],
                sides["train"],
            )


def read_table(path: Path, videos: Sequence[Video]) -> list[Placement]:
    """The columns are `path`, `operation` and perhaps `split`, in any order. An empty cell changes nothing."""
    placements: dict[Video, Placement] = {}
    spelling: dict[str, str] = {}  # "Case 1" and "case 1" on two sides would be a leak
    by_name, by_ending = {tidy(video.name): video for video in videos}, _by_ending(videos)
    for where, cells in _records(path):
        video = by_name.get(cells["path"]) or _video_at(cells["path"], where, by_ending)
        split = cells.get("split", "").casefold()
        if split not in _SPLITS:
            raise ProjectError(f"{where}: the split is {cells['split'][:40]!r}. Write train or test, or nothing.")
        operation = spelling.setdefault(cells["operation"].casefold(), cells["operation"])
        placement = Placement(video, operation or video.operation, _SPLITS[split])
        if placements.setdefault(video, placement) != placement:
            raise ProjectError(f"{where}: {video.name} already has a row that says otherwise. Remove one of the two.")
    return list(placements.values())


def _records(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    def fit(cells: Sequence[str]) -> bool:
        return {"path", "operation"} <= {cell.casefold() for cell in cells}

    with disk_errors(path, "read"):
        tables = read_tables(path, fit, "path, operation and split")
    for table in tables:
        for where, cells in table.rows:
            yield where, {heading.casefold(): tidy(cell) for heading, cell in zip(table.headings, cells, strict=False)}


def _by_ending(videos: Sequence[Video]) -> dict[tuple[str, ...], list[Video]]:
    endings = defaultdict(list)
    for video in videos:
        parts = PureWindowsPath(tidy(str(video.path))).parts
        for start in range(len(parts)):
            endings[parts[start:]].append(video)
    return endings


def _video_at(cell: str, where: str, by_ending: Mapping[tuple[str, ...], Sequence[Video]]) -> Video:
    """By as much of the end of its path as the cell gives, with either kind of slash."""
    match by_ending.get(tuple(part for part in PureWindowsPath(cell).parts if part != "..")):
        case [video]:
            return video
        case [one, other, *_]:
            raise ProjectError(f"{where}: {cell} could be {one.name} or {other.name}. Write the video's name instead.")
    raise ProjectError(f"{where}: the project has no video at {cell[:200]!r}. `trocar add` it, or remove the row.")
