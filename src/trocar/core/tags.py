"""Tags: which classes are in view, without saying where."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trocar.core.arrays import Ints

PRESENT, ABSENT, UNKNOWN = 1, 0, -1

type Tags = NDArray[np.int8]
"""`PRESENT`, `ABSENT` or `UNKNOWN` per class, on the last axis. Unknown never means absent."""


@dataclass(frozen=True)
class TagInterval:
    """One class's presence on evenly spaced frames of a video.

    The step keeps an interval from bridging frames that nobody looked at: `range(0, 51, 25)` says nothing of frame 1.
    """

    label: int
    present: bool
    frames: range


def intervals_from_tags(frames: Ints, tags: Tags) -> list[TagInterval]:
    """Pack the tags (frames × classes) of distinct, ascending frames into intervals."""
    return [
        TagInterval(label, value == PRESENT, run)
        for label, column in enumerate(tags.T)
        for value in (PRESENT, ABSENT)
        for run in _even_runs(frames[column == value].tolist())
    ]


def tags_from_intervals(frames: Ints, intervals: Iterable[TagInterval], classes: int) -> Tags:
    """The tags (frames × classes) of ascending frames. Where intervals overlap, the later one holds."""
    tags = np.full((len(frames), classes), UNKNOWN, np.int8)
    for interval in intervals:
        span = interval.frames
        rows = slice(*frames.searchsorted((span.start, span.stop)))
        tags[rows, interval.label][frames[rows] % span.step == span.start % span.step] = interval.present
    return tags


def _even_runs(numbers: Sequence[int]) -> list[range]:
    runs: list[range] = []
    for number in numbers:
        if runs and (len(runs[-1]) == 1 or number - runs[-1][-1] == runs[-1].step):
            runs[-1] = range(runs[-1].start, number + 1, number - runs[-1][-1])
        else:
            runs.append(range(number, number + 1))
    return runs
