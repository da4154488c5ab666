"""From a video's tracks to visits: each instrument's side, and its tip's motion free of the camera's."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.core.keypoints import KeypointSchema
from trocar.metrics.activity import BOX_END, TIP, Visit
from trocar.metrics.motion import Motion
from trocar.runtime.camera import camera_drift
from trocar.runtime.offline_tracking import Track, frame_seconds
from trocar.runtime.shafts import box_ends, entry_direction, shafts_from_tips, side_of
from trocar.runtime.smoothing import best_runs, interpolate

LEAST_RATE = 2.0
"""With fewer frames a second, motion is not measured."""
_SWAP = 0.2
"""For how many seconds a shaft must point the other way to show that two tracks were swapped where they met."""


class Cues(NamedTuple):
    """What the pictures add to the boxes, in pixels, on the frames that were looked at."""

    times: Floats
    camera: Floats
    """N×2×3: its motion onto each frame from the one before."""
    shaft_times: Floats
    centres: Floats
    shafts: Floats
    """One for each box with a centre above."""


NO_CUES = Cues(np.empty(0), np.empty((0, 2, 3)), np.empty(0), np.empty((0, 2)), np.empty((0, 2)))


class Stretch(NamedTuple):
    """An unbroken part of a video that is inside the body."""

    times: Floats
    """Of the frames that were tracked."""
    end: float
    tracks: Sequence[Track]
    frame: float = math.inf
    """How long one of the video's frames lasts, if some were passed over."""
    step: float = 0
    """The seconds from one key frame to the next, if some between them may have been tracked too."""

    @property
    def ends(self) -> Floats:
        """When each of those frames gives way to the next."""
        return np.minimum(self.times + frame_seconds(self.times), self.end)

    @property
    def margins(self) -> list[float]:
        """Half the time passed over before each frame, and after the last. A hole in the video is not passed over."""
        skipped = np.minimum(self.ends - self.times, self.step) - self.frame
        return [0, *(np.maximum(skipped, 0) / 2).tolist()]


class TrackedVideo(NamedTuple):
    name: str
    classes: Sequence[str]
    keypoints: KeypointSchema
    stretches: Sequence[Stretch]
    end: float
    field: Floats
    """The box around the field of view, in pixels."""
    pixel_aspect: float = 1
    cues: Cues = NO_CUES

    @property
    def extent(self) -> Floats:
        return self.in_diagonals(self.field[2:] - self.field[:2])

    def in_diagonals(self, vectors: Floats) -> Floats:
        stretch = np.array([self.pixel_aspect, 1])
        scaled: Floats = vectors * stretch / math.hypot(*(self.field[2:] - self.field[:2]) * stretch)
        return scaled


def visits_in(video: TrackedVideo, stretch: Stretch, offset: float) -> Iterator[Visit]:
    """`offset` is where the video begins on its operation's clock."""
    ends, shafts = stretch.ends, {track: _shafts(video, stretch.times[track.rows], track) for track in stretch.tracks}
    margins = stretch.margins
    for track, runs in _unswapped(shafts, ends - stretch.times):
        times, own_ends, marked = stretch.times[track.rows], ends[track.rows], _marked_tips(track, video.keypoints)
        for run in runs:
            xyxy = track.xyxy[run]
            across = np.interp(_centres(xyxy)[:, 0], video.field[::2], (-1, 1))
            entry = entry_direction(shafts[track][run].mean(axis=0), across)
            point, tips = (BOX_END, box_ends(xyxy, entry)) if marked is None else (TIP, marked[run])
            first, last = track.first + run.start, track.first + run.stop - 1
            motion = _motion(video, times[run], tips, offset, (margins[first], margins[last + 1]))
            start, end = float(times[run][0]) + offset, float(own_ends[run][-1]) + offset
            yield Visit(video.classes[track.label], side_of(entry), start, end, motion, point)


def frame_rate(steps: Floats) -> float:
    """From the seconds between frames. It is NaN if there are none."""
    usual = float(np.median(steps)) if len(steps) else 0
    return round(1 / usual, 2) if usual else math.nan


def _marked_tips(track: Track, schema: KeypointSchema) -> Floats | None:
    """The mean of a track's tips on each frame, if it has any."""
    places = track.keypoints[..., :2]
    own = schema.tips[: places.shape[1]] & ~np.isnan(places[0, :, 0])
    return places[:, own].mean(axis=1) if own.any() else None


def _motion(
    video: TrackedVideo, times: Floats, tips: Floats, offset: float, margins: tuple[float, float]
) -> Motion | None:
    if not frame_rate(np.diff(times)) >= LEAST_RATE:
        return None
    drift = video.in_diagonals(_drift(video.cues, times, tips))
    return Motion.of(times + offset, video.in_diagonals(tips - video.field[:2]), drift, margins)


def _unswapped(shafts: Mapping[Track, Floats], seconds: Floats) -> Iterator[tuple[Track, list[slice]]]:
    """Each track's runs on one instrument. A tracker may swap two of a class as they cross, which their shafts show."""
    leans = {track: seconds[track.rows] * own[:, 0] / 2 for track, own in shafts.items()}
    costs = {track: np.full(len(own), np.inf) for track, own in shafts.items()}
    for a, in_a, b, in_b in _meetings(shafts):
        costs[a][in_a] = costs[b][in_b] = _SWAP
        alike = shafts[a][in_a, 0] * shafts[b][in_b, 0] > 0  # one shaft may have been taken for both's
        leans[a][in_a[alike]] = leans[b][in_b[alike]] = 0
    for track, lean in leans.items():
        yield track, [run for _, run in best_runs(np.column_stack([-lean, lean]), costs[track][1:])]


def _meetings(tracks: Iterable[Track]) -> Iterator[tuple[Track, Ints, Track, Ints]]:
    """Each pair of one class, with the places in each of the frames on which they touch."""
    begun: list[Track] = []
    for later in sorted(tracks, key=lambda track: track.first):
        begun = [other for other in begun if other.rows.stop > later.first]
        for other in (other for other in begun if other.label == later.label):
            lead = later.first - other.first
            a, b = later.xyxy[: len(other.xyxy) - lead], other.xyxy[lead : lead + len(later.xyxy)]
            touching = np.flatnonzero(((a[:, :2] <= b[:, 2:]) & (b[:, :2] <= a[:, 2:])).all(axis=1))
            yield later, touching, other, touching + lead
        begun.append(later)


def _shafts(video: TrackedVideo, times: Floats, track: Track) -> Floats:
    shafts, tips = _shafts_along(video.cues, times, track.xyxy), _marked_tips(track, video.keypoints)
    return shafts if tips is None else shafts + shafts_from_tips(track.xyxy, tips)


def _shafts_along(cues: Cues, times: Floats, xyxy: Floats) -> Floats:
    """A track's shaft vector on each of its frames, from the detections that are centred in its boxes."""
    during = slice(cues.shaft_times.searchsorted(times[0]), cues.shaft_times.searchsorted(times[-1], "right"))
    at, boxes = cues.shaft_times[during], interpolate(cues.shaft_times[during], times, xyxy)
    own = (abs(cues.centres[during] - _centres(boxes)) <= (boxes[:, 2:] - boxes[:, :2]) / 4).all(axis=1)
    return interpolate(times, at[own], cues.shafts[during][own]) if own.any() else np.zeros((len(times), 2))


def _drift(cues: Cues, times: Floats, tips: Floats) -> Floats:
    around = slice(max(cues.times.searchsorted(times[0], "right") - 1, 0), cues.times.searchsorted(times[-1]) + 1)
    if not len(looks := cues.times[around]):
        return np.zeros_like(tips)
    return interpolate(times, looks, camera_drift(cues.camera[around], interpolate(looks, times, tips)))


def _centres(xyxy: Floats) -> Floats:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2
