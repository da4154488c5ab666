"""One video on its way through an analysis: which frames to look at, and the tracks that come of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.core.boxes import Boxes
from trocar.core.choices import AnyPath
from trocar.core.errors import MediaError
from trocar.core.keypoints import KeypointSchema
from trocar.formats.tracks_csv import TrackedBoxes
from trocar.media.discover import distinct_name
from trocar.media.masked import pictures_key
from trocar.media.names import natural_key
from trocar.media.source import Source
from trocar.metrics.visits import LEAST_RATE, Cues, Stretch, TrackedVideo, frame_rate
from trocar.project.redaction import Redaction
from trocar.project.store import Store
from trocar.project.videos import list_videos
from trocar.runtime.adaptive_sampling import MOST_STEPS
from trocar.runtime.association import MEMORY
from trocar.runtime.camera import field_of_view
from trocar.runtime.offline_tracking import LONGEST_FRAME, find_tracks, frame_seconds, numbered_tracks
from trocar.workflows.analysis.observations import Job, Observations, jobs_of
from trocar.workflows.videos.inputs import Registered, find_inputs


@dataclass(frozen=True)
class AnalysedVideo:
    name: str
    operation: str
    source: Source
    key: str
    redaction: Redaction
    given: TrackedBoxes | None = None
    """Tracks that take the place of a model's, in the order of their frames."""

    def jobs(self, rate: float) -> list[Job]:
        """Every n-th frame inside the body is a key frame, with the n that comes nearest to `rate` frames a second.

        Where motion is measured, so is the last of each stretch, and a few between two are looked at if need be.
        """
        stride = self._stride(rate)
        keys = frames = self._every(stride)
        if self.given is None and frame_rate(np.array([stride / self.source.fps])) >= LEAST_RATE:
            keys = np.union1d(keys, self.source.frames[[rows[-1] for rows in self._stretches]])
            frames = np.union1d(keys, self._every(stride, math.ceil(stride / MOST_STEPS)))
        return list(jobs_of(self.source, self.key, self.redaction, keys, frames, self._given_on(keys)))

    def _stride(self, rate: float) -> int:
        longest = 1 / LEAST_RATE if rate >= LEAST_RATE else LONGEST_FRAME
        return max(1, min(round(self.source.fps / rate), int(self.source.fps * longest)))

    def _every(self, stride: int, substride: int | None = None) -> Ints:
        """The first frame of each `stride`, or of each `substride` within those."""
        source, chosen = self.source, list[Ints]([np.empty(0, np.int64)])
        for rows in self._stretches:
            ticks = np.rint((source.times[rows] - source.times[rows[0]]) * source.fps)
            slots = ticks - ticks % stride % (substride or stride)
            chosen.append(source.frames[rows if stride == 1 else rows[np.unique(slots, return_index=True)[1]]])
        return np.concatenate(chosen)

    def tracked(
        self,
        seen: Observations | None,
        classes: Sequence[str],
        keypoints: KeypointSchema,
        threshold: float,
        wanted: Collection[int],
        rate: float,
    ) -> TrackedVideo:
        """With the tracks of the `wanted` labels. A video that is out of body throughout has no observations."""
        source, whole = self.source, np.array([0, 0, *self.source.size()], float)
        video = TrackedVideo(
            self.name, classes, keypoints, [], float(self._ends[-1]), whole, float(source.pixel_aspect)
        )
        if seen is None:
            return video
        stretches = [
            each._replace(tracks=[track for track in each.tracks if track.label in wanted])
            for each in self._tracked_stretches(seen, threshold, rate)
        ]
        sure = ~np.isnan(seen.shafts[:, 0])
        centres = (seen.xyxy[sure, :2] + seen.xyxy[sure, 2:]) / 2
        shaft_times = self._times(seen.box_frames[sure])
        cues = Cues(self._times(seen.frames), seen.camera, shaft_times, centres, seen.shafts[sure])
        field = field_of_view(seen.lit, len(seen.frames)) * np.tile(source.size(), 2)
        return video._replace(stretches=stretches, field=field, cues=cues)

    def _tracked_stretches(self, seen: Observations, threshold: float, rate: float) -> Iterator[Stretch]:
        for rows in self._stretches:
            frames, times, end = self.source.frames[rows], self.source.times[rows], float(self._ends[rows[-1]])
            if self.given is not None:
                own = slice(*self.given.frames.searchsorted([frames[0], frames[-1] + 1]))
                places = frames.searchsorted(self.given.frames[own])
                yield Stretch(times, end, numbered_tracks(places, self.given.boxes[own], times, MEMORY))
            elif len(looked := seen.frames[(frames[0] <= seen.frames) & (seen.frames <= frames[-1])]):
                at = self._times(looked)
                tracks = find_tracks(zip(at.tolist(), map(seen.boxes, looked.tolist()), strict=True), threshold)
                frame, stride = float(np.median(frame_seconds(times))), self._stride(rate)
                yield Stretch(at, end, tracks, frame, stride / self.source.fps if stride > 1 else 0)

    @cached_property
    def _stretches(self) -> list[Ints]:
        """The places, among the source's frames, of each run that is inside the body."""
        frames = self.source.frames
        inside = np.ones(len(frames), bool)
        for excluded in self.redaction.excluded:
            inside[slice(*frames.searchsorted([excluded.start, excluded.stop]))] = False
        runs = np.split(np.arange(len(frames)), np.flatnonzero(np.diff(inside)) + 1)
        return [rows for rows in runs if inside[rows[0]]]

    @cached_property
    def _ends(self) -> Floats:
        """When each frame gives way to the next."""
        return self.source.times + frame_seconds(self.source.times, self.source.fps)

    def _times(self, frames: Ints) -> Floats:
        return self.source.times[self.source.frames.searchsorted(frames)]

    def _given_on(self, frames: Ints) -> dict[int, Boxes] | None:
        if self.given is None:
            return None
        starts, stops = (self.given.frames.searchsorted(edge).tolist() for edge in (frames, frames + 1))
        return {
            frame: self.given.boxes[start:stop]
            for frame, start, stop in zip(frames.tolist(), starts, stops, strict=True)
            if start < stop
        }


def find_videos(
    store: Store, inputs: Sequence[AnyPath], operation: str | None, fps: float
) -> tuple[list[AnalysedVideo], list[MediaError]]:
    """The videos, operation by operation, and the inputs that failed. With no inputs, it takes the whole project.

    A video is part of `operation`, else of its operation in the project, else of its own. An operation goes whole or
    not at all.
    """
    if not inputs and store.file.exists():
        with store.reading() as db:
            inputs = [video.name for video in list_videos(db)]
    discovery = find_inputs(store, inputs, fps)
    found = list({each.source.file(int(each.source.frames[0])): each for each in discovery.found}.values())
    taken = {name for name, uses in Counter(each.name for each in found).items() if uses > 1}
    taken |= {
        name for each in found if isinstance(each, Registered) for name in (each.video.name, each.video.operation)
    }
    parts, broken = defaultdict[str, list[AnalysedVideo]](list), {operation} if discovery.failures else set()
    for each in found:
        source, name = each.source, each.video.name if isinstance(each, Registered) else distinct_name(each, taken)
        whole = operation or (each.video.operation if isinstance(each, Registered) else name)
        taken.add(name)
        try:
            redaction = Redaction.of(store, source.size(), source)
            parts[whole].append(
                AnalysedVideo(name, whole, source, pictures_key(source.content_hash(), source), redaction)
            )
        except MediaError as error:
            discovery.failures.append(error)
            broken.add(whole)
    in_order = (own if operation else sorted(own, key=lambda each: natural_key(each.name)) for own in parts.values())
    if not (chosen := [each for own in in_order for each in own if each.operation not in broken]):
        raise MediaError("\n".join(map(str, discovery.failures)))
    return chosen, discovery.failures
