"""An operation: its videos joined on one clock, and what its instruments did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from trocar.metrics.activity import Activity, Interval, Visit, merge_intervals
from trocar.metrics.visits import TrackedVideo, frame_rate, visits_in


class Part(NamedTuple):
    """One of an operation's videos."""

    video: str
    start: float
    """Where its own clock's 0 lies on the operation's."""
    end: float


@dataclass(frozen=True, eq=False)
class Operation:
    """Its clock runs through its videos end to end, out-of-body time included."""

    name: str
    parts: list[Part]
    seen: list[Interval]
    """The stretches that count: all but those out of the body, and long gaps between pictures."""
    extent: tuple[float, float]
    """The width and height of the field of view."""
    rate: float
    """How many frames a second the tracks have, at least."""
    activity: Activity
    diagonal: float
    """The length of the field's diagonal, in the unit that lengths are reported in."""

    @classmethod
    def of(cls, name: str, videos: Sequence[TrackedVideo], diagonal: float = 1) -> Self:
        parts, seen, steps, offset = [], [], [np.empty(0)], 0.0
        visits: list[Visit] = []
        for video in videos:
            for stretch in video.stretches:
                times, ends = stretch.times, stretch.ends
                gaps = np.flatnonzero(~np.isclose(ends[:-1], times[1:], rtol=0))
                spans = zip(times[np.append(0, gaps + 1)] + offset, ends[np.append(gaps, -1)] + offset, strict=True)
                seen += [Interval(float(start), float(end), 0) for start, end in spans]
                visits += visits_in(video, stretch, offset)
                steps.append(np.maximum(np.diff(times), stretch.step))
            parts.append(Part(video.name, offset, offset := offset + video.end))
        width, height = np.max([video.extent for video in videos], axis=0).tolist()
        rate = frame_rate(np.hstack(steps))
        return cls(name, parts, merge_intervals(seen), (width, height), rate, Activity.of(visits), diagonal)

    @property
    def duration(self) -> float:
        return sum(stretch.seconds for stretch in self.seen)

    @property
    def seconds_with_none(self) -> float:
        return max(0, self.duration - self.activity.seconds_with_any)
