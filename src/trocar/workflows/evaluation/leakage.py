"""The same surgery on both sides of the split, under another name, at another size or as stills.

A long video is only skimmed: a keyframe every few seconds, and some bursts that last longer than that. A copy has
other keyframes, but where a burst of one lies in shared footage, it meets a keyframe of the other. One such meeting
is enough to have both videos looked at closely there.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.media.fingerprint import GRID, closest_pictures, fingerprint
from trocar.media.source import Source
from trocar.project.cache import CachedArray
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.project.videos import open_source
from trocar.runtime.card import SeenVideo

_KIND = "fingerprints"
_SKIMMED_FROM_FRAMES = 3000
_EVEN_FRAMES = 1000
_KEYFRAME_SECONDS = 10
_BURSTS, _BURST_SECONDS = 6, 12
_CLOSE_LOOK_SECONDS = 20
_CLOSE_STEP_SECONDS = 0.2  # in bursts and close looks
_WORTH_A_CLOSE_LOOK = 0.75  # a correlation that other operations do not reach, and a near miss in time does


@dataclass(frozen=True, eq=False)
class _Prints:
    name: str
    frames: Ints
    prints: Floats
    part: Footage | None
    """None for a video that has left training."""

    @classmethod
    def of(cls, name: str, rows: Floats, part: Footage | None = None) -> Self:
        """From a cached array, in which each row is a frame's number and then its fingerprint."""
        rows = rows[np.isin(rows[:, 0], part.frames)] if part else rows
        return cls(name, rows[:, 0].astype(np.int64), rows[:, 1:].astype(np.float16), part)


def refuse_leakage(store: Store, progress: Progress, seen: Sequence[SeenVideo] = ()) -> None:
    """Raise if held-out footage is also in training, or is a copy of a video that a model has `seen`.

    The first call decodes a sample of every video; the fingerprints are cached.
    """
    with store.surveying() as db:
        test, train = list(footage(db, "test")), list(footage(db, "train"))
        sources = {part.video.content_hash: open_source(db, part.video) for part in test + train}  # without masks
    if not test or not (train or seen):
        return
    search = _Search(store.folder, sources, progress)

    held_out = [(part.video, search.prints(part)) for part in test]
    for part in train:
        others = [prints for video, prints in held_out if video != part.video]  # a block is known to be optimistic
        for match in search.matches(others, search.prints(part)):
            raise ProjectError(
                f"{match} is in training. They are the same surgery, so a score would mean nothing.\n"
                "Make them one operation with `trocar group`, or `trocar remove` one, and then train again."
            )

    # The model has still seen what has left training since. Whoever scores it leaves out those operations themselves.
    unseen = [prints for video, prints in held_out if video.operation not in {each.operation for each in seen}]
    in_training = {part.video.content_hash for part in train}
    for key, name in {each.content_hash: each.name for each in seen if each.content_hash not in in_training}.items():
        if (cached := CachedArray.at(store.folder, _KIND, key)).exists():
            for match in search.matches(unseen, _Prints.of(name, cached.load())):
                raise ProjectError(
                    f"{match} taught this model. They are the same surgery, so a score would mean nothing.\n"
                    "Run `trocar train` again."
                )


class _Search:
    def __init__(self, project: Path, sources: Mapping[str, Source], progress: Progress) -> None:
        self._project, self._sources = project, sources
        self._samples = {key: CachedArray.at(project, _KIND, key) for key in sources}
        wanted = [key for key, cached in self._samples.items() if not cached.exists()]
        for key in progress(wanted, "Fingerprinting videos", len(wanted)):
            self._samples[key].save(_fingerprints(sources[key], _sample(sources[key])))

    def prints(self, part: Footage) -> _Prints:
        return _Prints.of(part.video.name, self._samples[part.video.content_hash].load(), part)

    def matches(self, held_out: Sequence[_Prints], taught: _Prints) -> Iterator[str]:
        for tested in held_out:
            a, b = tested, taught
            pair = closest_pictures(a.prints, b.prints)
            if not pair.same_footage and pair.correlation >= _WORTH_A_CLOSE_LOOK:
                a, b = self._closer(a, pair.a), self._closer(b, pair.b)
                pair = closest_pictures(a.prints, b.prints)
            if pair.same_footage:
                yield (
                    f"The held-out {a.name} frame {a.frames[pair.a]} looks like "
                    f"{b.name} frame {b.frames[pair.b]}, and {b.name}"
                )

    def _closer(self, skimmed: _Prints, row: int) -> _Prints:
        """Add the frames around one row's. They are cached in fixed pieces, so none is decoded twice."""
        if not skimmed.part or skimmed.part.video.frames < _SKIMMED_FROM_FRAMES:
            return skimmed
        key = skimmed.part.video.content_hash
        source, rows = self._sources[key], [self._samples[key].load()]
        pieces = source.times // _CLOSE_LOOK_SECONDS
        middle = int(pieces[np.searchsorted(source.frames, skimmed.frames[row])])
        for piece in (middle - 1, middle, middle + 1):
            if not (cached := CachedArray.at(self._project, _KIND, key, piece)).exists():
                cached.save(_fingerprints(source, _every(_CLOSE_STEP_SECONDS, source, pieces == piece)))
            rows.append(cached.load())
        return _Prints.of(skimmed.name, np.concatenate(rows), skimmed.part)


def _sample(source: Source) -> Ints:
    """Of a short video, many frames, with those on whole seconds, where stills are usually taken."""
    if len(source.frames) < _SKIMMED_FROM_FRAMES:
        even = source.frames[np.linspace(0, len(source.frames) - 1, _EVEN_FRAMES).astype(int)]
        return np.union1d(even, _every(1, source))
    starts = source.times[(2 * np.arange(_BURSTS) + 1) * len(source.times) // (2 * _BURSTS)]
    in_burst = np.any([(source.times >= start) & (source.times < start + _BURST_SECONDS) for start in starts], axis=0)
    keyframes = _every(_KEYFRAME_SECONDS, source, np.isin(source.frames, source.keyframes()))
    return np.union1d(keyframes, _every(_CLOSE_STEP_SECONDS, source, in_burst))


def _every(seconds: float, source: Source, among: Bools | slice = slice(None)) -> Ints:
    """The first frame in each interval of that length."""
    _, firsts = np.unique((source.times[among] + 1e-3) // seconds, return_index=True)
    return source.frames[among][firsts]


def _fingerprints(source: Source, frames: Ints) -> Floats:
    rows = [np.append(np.float64(frame), fingerprint(picture)) for frame, picture in source.pictures(frames.tolist())]
    return np.reshape(rows, (-1, 1 + GRID[0] * GRID[1]))  # in double precision, which holds large frame numbers
