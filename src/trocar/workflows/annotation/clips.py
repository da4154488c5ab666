"""Which clip to tag next."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.choices import Split
from trocar.core.errors import MediaError
from trocar.core.tags import UNKNOWN
from trocar.project.cache import CachedArray
from trocar.project.splits import Footage
from trocar.sampling.clips import describe_scene, low_discrepancy_keys, most_novel
from trocar.sampling.runs import find_runs
from trocar.workflows.annotation.library import Library

CLIP_SECONDS = 30
_SHORTLIST = 4  # each costs a seek


class Clip(NamedTuple):
    video: str
    start: int
    stop: int


def next_clips(library: Library, split: Split, is_busy: Callable[[Clip], bool]) -> list[Clip]:
    """Untagged clips of the least tagged operation first, led by the one least like any scene tagged so far.

    Held-out clips are only spaced evenly, so that their score is fair.
    """
    with library.store.surveying() as db:
        parts = library.footage(db, split)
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
            if is_busy(clip) or 2 * len(np.unique(seconds[tagged[rows]])) > len(np.unique(seconds)):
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
    if not (seen and scenes) or split == "test":
        return clips
    best = list(scenes)[most_novel(np.array([*scenes.values()]), np.array(seen))]
    return [best, *(clip for clip in clips if clip != best)]


def _scene(library: Library, part: Footage, frame: int) -> Floats:
    cached = _scene_cache(library, part, frame)
    if not cached.exists():
        cached.save(describe_scene(part.source.picture(frame)))
    return cached.load()


def _scene_cache(library: Library, part: Footage, frame: int) -> CachedArray:
    return CachedArray.at(library.store.folder, "scenes", part.pictures_key, frame)
