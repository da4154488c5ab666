"""MOT ground truth and tracker results, as TrackEval reads them.

It takes the eighth column for one of MOTChallenge's own classes, and scores only the first of those. So every object
has that class, and its own is in the tenth column. Frames, pixels and classes count from 1.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.keypoints import KeypointSchema
from trocar.formats.exported import ExportedPicture, box_rows, grouped, pixels
from trocar.formats.files import disk_errors, write_text
from trocar.media.owned import output

CLASS_LIST = "classes.txt"
"""Not `labels.txt`, by which other tools would name the eighth column."""
FIRST_UNTRACKED = "firstUntrackedId"
"""A key of `seqinfo.ini`. No two boxes of a frame may share an id, so each without a track gets one from here on."""

_SCORED, _DISTRACTOR = 1, 8  # a detection on a distractor counts neither way


def write(
    folder: Path, classes: Sequence[str], pictures: Sequence[ExportedPicture], _keypoints: KeypointSchema
) -> None:
    """Frames keep the video's numbers, so they agree with a tracker's on the video or on these pictures."""
    for sequence, group in grouped(pictures, lambda picture: picture.file.parent.parent).items():
        first_untracked = 1 + max(int(picture.known.boxes.tracks.max(initial=0)) for picture in group)
        write_text(folder / sequence / "gt" / "gt.txt", "".join(_true_rows(group, count(first_untracked))))
        write_text(folder / sequence / "gt" / CLASS_LIST, "".join(f"{name}\n" for name in classes))
        info = {
            "name": sequence.name,
            "imDir": "img1",
            "imExt": ".jpg",
            "frameRate": f"{group[0].fps:g}",
            "seqLength": max(group[0].video_frames, group[-1].frame + 1),
            "allFramesLabelled": 1,
            FIRST_UNTRACKED: first_untracked,
        }
        if len({picture.size for picture in group}) == 1:
            info |= {"imWidth": group[0].size.width, "imHeight": group[0].size.height}
        write_text(folder / sequence / "seqinfo.ini", "[Sequence]\n" + "".join(f"{k}={v}\n" for k, v in info.items()))


def _true_rows(pictures: Sequence[ExportedPicture], spare_ids: Iterator[int]) -> Iterator[str]:
    for picture in pictures:
        for xyxy, label, _, ignore, track, _ in box_rows(picture.known.boxes):
            number, kind = next(spare_ids) if track == NO_TRACK else track, _DISTRACTOR if ignore else _SCORED
            yield f"{picture.frame + 1},{number},{_box(*xyxy)},{int(not ignore)},{kind},1,{label + 1}\n"


def write_results(path: Path, frames: Iterable[tuple[int, Boxes]]) -> None:
    """One video's detections as they come, with the score seventh."""
    with disk_errors(path, "write"), output(path) as scratch, scratch.open("w", encoding="ascii") as file:
        for frame, boxes in frames:
            for xyxy, label, score, _, track, _ in box_rows(boxes):
                file.write(f"{frame + 1},{track},{_box(*xyxy)},{score:.6f},{_SCORED},-1,{label + 1}\n")


def _box(left: float, top: float, right: float, bottom: float) -> str:
    return ",".join(map(pixels, (left + 1, top + 1, right - left, bottom - top)))
