"""Whether a picture that is listed without boxes is empty, or was never opened. Many tools list every frame."""

import re
from collections.abc import Sequence
from dataclasses import replace

from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture, LabelSet
from trocar.core.words import counted
from trocar.formats.exported import grouped
from trocar.formats.manifest import find_manifest
from trocar.media.names import frame_of

DENSE = 0.6
"""The share of frames with boxes from which every frame was looked at. Labels on every other frame fall short."""
_LEAST_RUN = 5
_CVAT_FRAME = re.compile(r"(.*/)?frame_\d{6}(\.\w+)?")
"""The name outlasts a conversion to another format, and so do the frames that nobody opened."""


def without_unopened(labels: LabelSet, empty: bool | None) -> LabelSet:
    """Drop the pictures without boxes that nobody is known to have looked at. `empty` is the user's word on all.

    Trocar's own exports, known by their manifest, list only pictures that were looked at.
    """
    unboxed = [picture for picture in labels.pictures if not picture.boxes]
    if empty is None:
        listed = [picture for picture in labels.pictures if picture.looked_at is None]
        doubtful = _doubtful(listed) if unboxed and not find_manifest(labels.path) else set()
        unknown = {id(each) for each in unboxed if each.looked_at is False or id(each) in doubtful}
    else:
        unknown = set() if empty else set(map(id, unboxed))
    notes = []
    if unknown:
        remedy = (
            "" if empty is False else " The tool may list frames that nobody opened; if all were seen, add --empty."
        )
        notes.append(f"{labels.path}: left {counted(len(unknown), 'picture')} without boxes unlabelled.{remedy}")
    if confirmed := len(unboxed) - len(unknown):
        notes.append(f"{labels.path}: took {counted(confirmed, 'picture')} without boxes as empty.")
    pictures = [picture for picture in labels.pictures if id(picture) not in unknown]
    return replace(labels, pictures=pictures, notes=[*labels.notes, *notes])


def _doubtful(pictures: Sequence[BoxedPicture]) -> set[int]:
    """The ids of CVAT's frames, and of pictures that follow frame by frame with few boxed. People pick them apart."""
    places = [(*(p.target if isinstance(p.target, FrameId) else _place(p.target)), p) for p in pictures]
    found = {id(picture) for picture in pictures if _CVAT_FRAME.fullmatch(str(picture.target))}
    for video in grouped(places, lambda place: place[0]).values():
        frames = {frame for _, frame, _ in video}
        is_run = len(frames) >= _LEAST_RUN and sum(frame + 1 in frames for frame in frames) >= DENSE * len(frames)
        if is_run and sum(bool(picture.boxes) for *_, picture in video) < DENSE * len(video):
            found |= {id(picture) for *_, picture in video}
    return found


def _place(name: str) -> tuple[str, int]:
    prefix, frame = frame_of(name)
    return f"{name.rpartition('/')[0]}/{prefix}", frame
