"""Tags on a stretch of video: which clip to watch next, its lanes, and how strokes on them are saved."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.core.errors import MediaError, ProjectError
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, Tags, intervals_from_tags
from trocar.project.cache import CachedArray
from trocar.project.labels import VideoLabels, write_tags
from trocar.project.people import Work, begin_edit, log_work
from trocar.project.splits import Footage, set_excluded, stretches, within
from trocar.sampling.clips import describe_scene, low_discrepancy_keys, most_novel
from trocar.sampling.runs import find_runs
from trocar.workflows.annotation.conflict import StaleEditError, check_classes
from trocar.workflows.annotation.library import Library

CLIP_SECONDS = 30
_SHORTLIST = 4  # each costs a seek


class Clip(NamedTuple):
    video: str
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Lanes:
    frames: Ints
    times: Floats
    tags: Tags
    """Frames × lanes: one per class, and a last one for out-of-body."""


class Stroke(NamedTuple):
    """A change to one lane."""

    lane: int
    frames: range
    was: int
    """The tag that the page saw there."""
    present: bool


def next_clips(library: Library, busy: Collection[Clip]) -> list[Clip]:
    """Untagged clips of the least tagged operation first, led by the one least like any scene tagged so far."""
    with library.store.surveying() as db:
        parts = library.footage(db, "train")
    done: Counter[str] = Counter()
    seen: list[Floats] = []
    untagged: dict[Clip, tuple[Footage, int, float]] = {}
    for part in parts:
        tagged = (part.labels.tags(part.frames) != UNKNOWN).any(axis=1)
        slots = np.minimum(part.times, max(0, part.times[-1] - CLIP_SECONDS / 2)) // CLIP_SECONDS  # no stub at the end
        for start, length in zip(*find_runs(slots), strict=True):
            rows = slice(start, start + length)
            clip = Clip(part.video.name, int(part.frames[start]), int(part.frames[rows][-1]) + 1)
            middle, seconds = int(part.frames[start + length // 2]), part.times[rows].astype(np.int64)
            if clip in busy or 2 * len(np.unique(seconds[tagged[rows]])) > len(np.unique(seconds)):
                done[part.video.operation] += 1
                seen += [cached.load()] if (cached := _scene_cache(library, part, middle)).exists() else []
            else:
                untagged[clip] = part, middle, float(low_discrepancy_keys(slots[start] + part.video.id))

    clips = sorted(untagged, key=lambda clip: (done[untagged[clip][0].video.operation], untagged[clip][2]))
    fewest = [done[untagged[clip][0].video.operation] for clip in clips[:_SHORTLIST]]
    scenes = {}
    for clip in clips[: fewest.count(fewest[0]) if fewest and seen else 1]:
        with suppress(MediaError):  # a damaged frame is no reason to stop tagging
            scenes[clip] = _scene(library, *untagged[clip][:2])
    if not (seen and scenes):
        return clips
    best = list(scenes)[most_novel(np.array([*scenes.values()]), np.array(seen))]
    return [best, *(clip for clip in clips if clip != best)]


def read_lanes(library: Library, clip: Clip) -> Lanes:
    with library.store.reading() as db:
        video, source = library.open(db, clip.video)
        labels, excluded = VideoLabels.read(db, video.id), stretches(db, video, "excluded")
    rows = within(source.frames, [range(clip.start, clip.stop)])
    frames = source.frames[rows]
    tags = labels.tags(frames)
    outside = np.where(within(frames, excluded), PRESENT, np.where((tags != UNKNOWN).any(axis=1), ABSENT, UNKNOWN))
    return Lanes(frames, source.times[rows], np.column_stack([tags, outside]).astype(np.int8))


def save_strokes(
    library: Library, name: str, strokes: Sequence[Stroke], classes: Sequence[str], overwrite: bool, work: Work
) -> None:
    """A stroke is stale if its frames hold neither what the page saw nor what it wants."""
    with library.store.writing() as db:
        check_classes(db, classes, overwrite)
        video, source = library.open(db, name)
        labels, revision, intervals = VideoLabels.read(db, video.id), begin_edit(db, work.annotator), []
        for lane, span, was, present in strokes:
            frames = source.frames[within(source.frames, [span])]
            if lane > len(classes) or not len(frames):
                raise ProjectError(f"{name} has no lane {lane + 1} on frames {span.start} to {span.stop - 1}.")
            if lane == len(classes):
                if present or was == PRESENT:  # merely watching must not undo what someone else has excluded
                    set_excluded(db, video, span, present, revision)
            elif overwrite or np.isin(labels.tags(frames)[:, lane], (was, present)).all():
                tags = np.full((len(frames), len(classes)), UNKNOWN, np.int8)
                tags[:, lane] = present
                intervals += intervals_from_tags(frames, tags)  # not the span, which would bridge a sequence's gaps
            else:
                raise StaleEditError(f"The tags of {name} were changed elsewhere.")
        write_tags(db, revision, video.id, intervals)
        log_work(db, work, "tag", video, strokes[0].frames.start)


def _scene(library: Library, part: Footage, frame: int) -> Floats:
    cached = _scene_cache(library, part, frame)
    if not cached.exists():
        cached.save(describe_scene(part.source.picture(frame)))
    return cached.load()


def _scene_cache(library: Library, part: Footage, frame: int) -> CachedArray:
    return CachedArray.at(library.store.folder, "scenes", part.pictures_key, frame)
