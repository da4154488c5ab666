"""When each instrument was in view in one video, and how far it travelled."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes

LONGEST_FRAME = 1.0
"""A frame stands for the time until the next, up to this many seconds. The rest of a longer gap was not seen."""
LEAST_MOVE = 0.01
"""A track must move this share of the picture's diagonal before it counts, or jitter would add up to a path."""

_ROUNDING = 1e-6


@dataclass
class Stretch:
    """An unbroken time in view."""

    start: float
    end: float
    path: float = 0
    """Pixels that the centres of its boxes travelled."""

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass
class Instrument:
    """One class. While two of it are in view the time counts once, and both paths count."""

    stretches: list[Stretch] = field(default_factory=list)
    tracks: set[int] = field(default_factory=set)

    @property
    def seconds(self) -> float:
        return sum(stretch.seconds for stretch in self.stretches)

    @property
    def path(self) -> float:
        return sum(stretch.path for stretch in self.stretches)


class Usage:
    """Feed it a video's tracked frames in order. It keeps the stretches and not the frames."""

    def __init__(self, classes: Sequence[str], size: Size, fps: float) -> None:
        self.size, self.start, self.end, self.seconds_seen = size, math.inf, 0.0, 0.0
        self._classes, self._step = classes, min(1 / fps, LONGEST_FRAME)
        self._by_label: dict[int, Instrument] = defaultdict(Instrument)
        self._open: dict[int, Stretch] = {}
        self._anchors: dict[int, list[float]] = {}
        self._time: float | None = None

    @property
    def instruments(self) -> dict[str, Instrument]:
        """Every class, also those that never came into view."""
        return {name: self._by_label[label] for label, name in enumerate(self._classes)}

    def add(self, boxes: Boxes, time: float) -> None:
        """Until the next frame comes, this one is taken to last as long as the one before it."""
        if self._time is not None:
            self._step = min(time - self._time, LONGEST_FRAME)
            self._end_at(self._time + self._step)
        before = self._open if time - self.end < _ROUNDING else {}
        self._open = {label: before.get(label) or self._begin(label, time) for label in set(boxes.labels.tolist())}
        self._time, self.start, self.end = time, min(self.start, time), time
        self._end_at(time + self._step)
        self._follow(boxes)

    def _begin(self, label: int, time: float) -> Stretch:
        self._by_label[label].stretches.append(stretch := Stretch(time, time))
        return stretch

    def _end_at(self, end: float) -> None:
        self.seconds_seen += end - self.end
        self.end = end
        for stretch in self._open.values():
            stretch.end = end

    def _follow(self, boxes: Boxes) -> None:
        centres = (boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2
        for centre, label, track in zip(centres.tolist(), boxes.labels.tolist(), boxes.tracks.tolist(), strict=True):
            self._by_label[label].tracks.add(track)
            moved = math.dist(centre, self._anchors.setdefault(track, centre))
            if moved >= LEAST_MOVE * math.hypot(*self.size):
                self._open[label].path += moved
                self._anchors[track] = centre
