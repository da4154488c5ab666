"""The few frames that a refit can afford to look at."""

from collections.abc import Sequence

import numpy as np

from trocar.core.arrays import Ints
from trocar.project.splits import Footage
from trocar.sampling.pool import candidate_pool
from trocar.workflows.examples import Example, examples

_IMPORTED_FRAMES = 200
_SURVEYED_FRAMES = 200


def boxed_sample(parts: Sequence[Footage]) -> list[Example]:
    """Every frame that was boxed in the studio, and an even sample of imported ones, which may be countless."""
    imported = [sorted(part.labels.boxes.keys() & set(part.labels.imported_frames)) for part in parts]
    step = 1 + sum(map(len, imported)) // _IMPORTED_FRAMES
    return [
        each
        for part, frames in zip(parts, imported, strict=True)
        for each in examples(part, _numbers([*part.labels.boxes.keys() - set(frames), *frames[::step]]))
    ]


def judged_frames(parts: Sequence[Footage]) -> list[Example]:
    """Those with verdicts and without boxes."""
    return [
        each
        for part in parts
        for each in examples(part, _numbers([*{*part.labels.confirmed, *part.labels.rejected} - {*part.labels.boxes}]))
    ]


def survey(parts: Sequence[Footage]) -> list[Example]:
    """Unboxed frames from all over the footage, tagged ones by preference, taken from each video in turn."""
    if not parts:
        return []
    videos = np.repeat(np.arange(len(parts)), [len(part.frames) for part in parts])
    boxed = np.concatenate([part.labels.is_boxed(part.frames) for part in parts])
    tagged = np.concatenate([part.labels.is_tagged(part.frames) for part in parts])
    rows = candidate_pool(videos, np.concatenate([part.times for part in parts]), boxed, tagged, _SURVEYED_FRAMES)
    rows = rows[~boxed[rows]]
    frames = np.concatenate([part.frames for part in parts])[rows]
    by_video = [examples(part, frames[videos[rows] == number]) for number, part in enumerate(parts)]
    return [each[turn] for turn in range(max(map(len, by_video))) for each in by_video if turn < len(each)]


def _numbers(frames: list[int]) -> Ints:
    return np.array(frames, np.int64)
