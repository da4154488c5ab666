"""The few frames that a refit can afford to look at."""

from collections.abc import Sequence

from trocar.project.frames import LabelledFrame, labelled_frames
from trocar.project.splits import Footage
from trocar.training.pool import pool_by_video

_IMPORTED_FRAMES = 200
_POOL_FRAMES = 200


def boxed_sample(parts: Sequence[Footage]) -> list[LabelledFrame]:
    """Every frame that was boxed in the studio, and an even sample of imported ones, which may be countless."""
    imported = [sorted(part.labels.boxes.keys() & set(part.labels.imported_frames)) for part in parts]
    step = 1 + sum(map(len, imported)) // _IMPORTED_FRAMES
    return [
        each
        for part, frames in zip(parts, imported, strict=True)
        for each in labelled_frames(part, [*part.labels.boxes.keys() - set(frames), *frames[::step]])
    ]


def judged_frames(parts: Sequence[Footage]) -> list[LabelledFrame]:
    """Those with verdicts and without boxes."""
    return [
        each
        for part in parts
        for each in labelled_frames(part, [*{*part.labels.confirmed, *part.labels.rejected} - {*part.labels.boxes}])
    ]


def pool_sample(parts: Sequence[Footage]) -> list[LabelledFrame]:
    """Unboxed frames from all over the footage, tagged ones by preference, taken from each video in turn."""
    pool = pool_by_video(parts, _POOL_FRAMES) if parts else []
    by_video = [[each for each in video if not each.known.boxed.any()] for video in pool]
    return [each[turn] for turn in range(max(map(len, by_video), default=0)) for each in by_video if turn < len(each)]
