"""Offline tracking, for recordings: each track is judged as a whole, once all its boxes are known."""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.boxes import Boxes, box_containment
from trocar.core.keypoints import HIDDEN, no_keypoints
from trocar.runtime.association import MEMORY, Candidate, Linker, Tracklet
from trocar.runtime.smoothing import best_runs, interpolate, low_pass

LONGEST_FRAME = 1.0
"""A frame stands for the time until the next, up to this many seconds. The rest of a longer gap was not seen."""
LONGEST_LAPSE = 2.0
"""For how many seconds weak boxes alone hold a track together. Glare can score half the threshold for long."""

_GHOST = 0.2
"""A track with fewer seconds of confident boxes is dropped."""
_CLASS_SWITCH = 1.0
"""By how much, in score × seconds, another class must win before a track is split."""
_LOST = 0.2
"""Seconds without a confident box after which a split costs a third: one instrument may have left and another come."""
_OCCLUDED = 0.3
"""How much of a box lies in another when it is taken to be behind it, or a second guess at its object."""
_CUTOFF = 4.0
"""In Hz. Faster changes of a box are taken for the detector's jitter."""
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Track:
    """One object with one class, on every frame from its first to its last."""

    label: int
    score: float
    first: int
    """Its first frame's place among the frames that were tracked."""
    xyxy: Floats
    keypoints: Floats
    """N×K×3. A point has a position on all its frames, or on none."""
    sure: Bools
    """Where it had a confident box."""

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self.xyxy))

    @classmethod
    def through(cls, rows: Ints, boxes: Boxes, times: Floats, threshold: float) -> Self:
        """From boxes of one class on some of the frames at `times`. The gaps between them are filled."""
        every = np.arange(rows[0], rows[-1] + 1)
        xyxy = interpolate(times[every], times[rows], boxes.xyxy)
        keypoints = no_keypoints(len(every), boxes.keypoints.shape[1])
        keypoints[rows - rows[0]] = boxes.keypoints
        _fill_keypoints(keypoints, times[every], xyxy)
        sure = np.isin(every, rows[boxes.scores >= threshold])
        return cls(int(boxes.labels[0]), float(boxes.scores.mean()), int(rows[0]), xyxy, keypoints, sure)

    def continued_by(self, later: Self, times: Floats) -> Self:
        """With the frames of a later track that lie beyond its own end."""
        rest = slice(self.rows.stop - later.first, None)
        xyxy, keypoints, sure = (
            np.concatenate([getattr(self, name), getattr(later, name)[rest]]) for name in ("xyxy", "keypoints", "sure")
        )
        _fill_keypoints(keypoints, times[self.first :][: len(xyxy)], xyxy)
        score = np.average([self.score, later.score], weights=[len(self.xyxy), len(xyxy) - len(self.xyxy)])
        return replace(self, score=float(score), xyxy=xyxy, keypoints=keypoints, sure=sure)

    def smoothed(self, times: Floats) -> Self:
        own, keypoints = times[self.rows], self.keypoints.copy()
        for column in np.flatnonzero(~np.isnan(keypoints[0, :, 0])):
            keypoints[:, column, :2] = low_pass(own, keypoints[:, column, :2], _CUTOFF)
        return replace(self, xyxy=low_pass(own, self.xyxy, _CUTOFF), keypoints=keypoints)


def _fill_keypoints(keypoints: Floats, times: Floats, xyxy: Floats) -> None:
    """Where a point has no position it moves with its box, and counts as hidden."""
    centres = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    for point in keypoints.swapaxes(0, 1):
        lacking = np.isnan(point[:, 0])
        if lacking.any() and not lacking.all():
            offsets = interpolate(times[lacking], times[~lacking], (point[:, :2] - centres)[~lacking])
            point[lacking, :2], point[lacking, 2] = centres[lacking] + offsets, HIDDEN


def frame_seconds(times: Floats, fps: float = 1) -> Floats:
    """How long each frame stands for. The last lasts as long as the one before it, and a lone one 1 / `fps`."""
    steps = np.minimum(np.diff(times), LONGEST_FRAME)
    return np.append(steps, steps[-1] if len(steps) else min(1 / fps, LONGEST_FRAME))[: len(times)]


def find_tracks(frames: Iterable[tuple[float, Boxes]], threshold: float) -> list[Track]:
    """The tracks in the times and boxes of one unbroken stretch of video, in the order in which they begin.

    Ask the detector for boxes down to `association.FLOOR` of the threshold.
    """
    linker, clock = Linker(threshold), array("d")
    growing: dict[Tracklet, list[tuple[int, Candidate]]] = defaultdict(list)
    finished: list[_History] = []
    for row, (time, boxes) in enumerate(frames):
        clock.append(time)
        for tracklet, seen in linker.update(boxes, time).items():
            growing[tracklet].append((row, seen))
        finished += [_History.of(growing.pop(each)) for each in list(growing) if each not in linker.tracklets]
    finished += map(_History.of, growing.values())
    times = np.array(clock)
    seconds = frame_seconds(times)
    tracks = [track for history in finished for track in _judged(history, linker, times, seconds)]
    return [track.smoothed(times) for track in _stitched(tracks, times)]


def numbered_tracks(rows: Ints, boxes: Boxes, times: Floats, longest_gap: float) -> list[Track]:
    """The tracks of boxes that have track numbers already. `rows` are their frames' places among `times`."""
    order = np.lexsort((rows, boxes.labels, boxes.tracks))
    rows, boxes = rows[order], boxes[order]
    unseen = times[rows[1:]] - (times + frame_seconds(times))[rows[:-1]]
    ends = (np.diff(boxes.tracks) != 0) | (np.diff(boxes.labels) != 0) | (unseen > longest_gap + _ROUNDING)
    return [
        Track.through(rows[own], boxes[own], times, 0)
        for own in np.split(np.arange(len(rows)), np.flatnonzero(ends) + 1)
        if len(own)
    ]


def track_recording[T](
    frames: Iterable[tuple[T, float, Boxes]], threshold: float, numbers: Iterator[int]
) -> Iterator[tuple[T, Boxes]]:
    """From each frame's key, time and boxes, its key and its tracked boxes, which may overhang the picture.

    It reads ahead to the next lull, which no track can cross. Tracks take their numbers from `numbers`.
    """
    remaining = iter(frames)
    for first in remaining:
        keys: list[T] = []
        tracks = find_tracks(_until_lull(chain([first], remaining), threshold, keys), threshold)
        yield from zip(keys, _by_frame(tracks, numbers), strict=False)


def _until_lull[T](
    frames: Iterator[tuple[T, float, Boxes]], threshold: float, keys: list[T]
) -> Iterator[tuple[float, Boxes]]:
    last_sure = None
    for key, time, boxes in frames:
        keys.append(key)
        yield time, boxes
        if last_sure is None or (boxes.scores >= threshold).any():
            last_sure = time
        elif time - last_sure > LONGEST_LAPSE:
            return


def _by_frame(tracks: Sequence[Track], numbers: Iterator[int]) -> Iterator[Boxes]:
    waiting, active = deque(tracks), dict[int, Track]()
    for row in count():
        while waiting and waiting[0].first == row:
            active[next(numbers)] = waiting.popleft()
        active = {number: track for number, track in active.items() if row < track.rows.stop}
        boxes = Boxes.of(
            [track.xyxy[row - track.first] for track in active.values()],
            [track.label for track in active.values()],
            [track.score for track in active.values()],
            tracks=list(active),
            keypoints=[track.keypoints[row - track.first] for track in active.values()] or None,
        )
        yield _unoccluded(boxes, np.array([track.sure[row - track.first] for track in active.values()])).best_first()


def _unoccluded(boxes: Boxes, sure: Bools) -> Boxes:
    """An object that fades behind another keeps its number, but where its edges are is anyone's guess."""
    if sure.all():
        return boxes
    return boxes[sure | (box_containment(boxes.xyxy, boxes.xyxy[sure]).max(axis=1, initial=0) < _OCCLUDED)]


@dataclass(frozen=True, eq=False)
class _History:
    """The boxes that were linked into one tracklet, as they were detected."""

    rows: Ints
    xyxy: Floats
    scores: Floats  # N×C
    keypoints: Floats

    @classmethod
    def of(cls, sightings: Sequence[tuple[int, Candidate]]) -> Self:
        last = sightings[-1][1]  # which has as many classes and points as any
        scores, keypoints = (
            np.zeros((len(sightings), len(last.scores))),
            no_keypoints(len(sightings), len(last.keypoints)),
        )
        for place, (_, seen) in enumerate(sightings):
            scores[place, : len(seen.scores)], keypoints[place, : len(seen.keypoints)] = seen.scores, seen.keypoints
        rows, xyxy = np.array([row for row, _ in sightings]), np.array([seen.xyxy for _, seen in sightings])
        return cls(rows, xyxy, scores, keypoints)


def _judged(history: _History, linker: Linker, times: Floats, seconds: Floats) -> Iterator[Track]:
    """Split a tracklet where its class changes for good or its confidence lapses, and drop the ghosts."""
    threshold = linker.threshold
    own_times, own_seconds, best = times[history.rows], seconds[history.rows], history.scores.max(axis=1)
    last_sure = np.maximum.accumulate(np.where(best >= threshold, own_times + own_seconds, -np.inf))
    unseen = own_times[1:] - last_sure[:-1]
    least = min(_GHOST, (times[-1] + seconds[-1] - times[0]) / 2)
    for label, run in best_runs(history.scores * own_seconds[:, None], _CLASS_SWITCH * np.exp(-unseen / _LOST)):
        sure = run.start + np.flatnonzero(best[run] >= threshold)
        for anchors in np.split(sure, np.flatnonzero(np.diff(own_times[sure]) > LONGEST_LAPSE) + 1):
            if len(anchors) and own_seconds[anchors].sum() >= least - _ROUNDING:
                part = slice(anchors[0], anchors[-1] + 1)
                keypoints = linker.keypoints_of(label, history.keypoints[part])
                boxes = Boxes.of(history.xyxy[part], label, best[part], keypoints=keypoints)
                yield Track.through(history.rows[part], boxes, times, threshold)


def _stitched(tracks: Iterable[Track], times: Floats) -> list[Track]:
    """Tracklet stitching. A detector's second guess at an object starts a track, which may take over from the first."""
    kept: list[Track] = []
    current: list[int] = []
    for track in sorted(tracks, key=lambda track: (track.first, -len(track.xyxy))):
        current = [place for place in current if kept[place].rows.stop >= track.first]
        if (same := next((place for place in current if _is_one_object(kept[place], track, times)), None)) is None:
            current.append(len(kept))
            kept.append(track)
        else:
            kept[same] = kept[same].continued_by(track, times)
    return kept


def _is_one_object(earlier: Track, later: Track, times: Floats) -> bool:
    """Whether the later begins on the earlier, and they stay on each other until one of them ends soon after."""
    if earlier.label != later.label or earlier.rows == later.rows:
        return False
    last = min(earlier.rows.stop, later.rows.stop) - 1  # one before the later's first, if it follows straight on
    if not -MEMORY <= times[last] - times[later.first] <= LONGEST_LAPSE:
        return False
    ours = earlier.xyxy[min(later.first, last) - earlier.first : last + 1 - earlier.first]
    return bool((box_containment(ours, later.xyxy[: len(ours)]).diagonal() >= _OCCLUDED).all())
