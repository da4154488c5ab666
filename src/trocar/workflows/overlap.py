"""The same surgery on both sides of the split, under another name, at another size or as stills."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trocar.core.arrays import Floats, Ints
from trocar.core.errors import ProjectError
from trocar.core.progress import Progress
from trocar.media.fingerprint import GRID, fingerprint, shared_pictures
from trocar.media.source import Source
from trocar.project.cache import CachedArray
from trocar.project.splits import Footage, footage
from trocar.project.store import Store
from trocar.project.videos import open_source
from trocar.runtime.card import SeenVideo

_EVEN_FRAMES = 1000


@dataclass(frozen=True, eq=False)
class _Prints:
    video: str
    frames: Ints
    prints: Floats

    @classmethod
    def of(cls, video: str, rows: Floats) -> Self:
        """From a cached array, in which each row is a frame's number and then its fingerprint."""
        return cls(video, rows[:, 0].astype(np.int64), rows[:, 1:].astype(np.float16))


def refuse_overlap(store: Store, progress: Progress, seen: Sequence[SeenVideo] = ()) -> None:
    """Raise if held-out footage is also in training, or is a copy of a video that a model has `seen`.

    The first call decodes a sample of every video; the fingerprints are cached.
    """
    with store.reading() as db:
        test, train = list(footage(db, "test")), list(footage(db, "train"))
        sources = {part.video.content_hash: open_source(db, part.video) for part in test + train}  # without masks
    if not test or not (train or seen):
        return
    wanted = {key: source for key, source in sources.items() if not _cached(store, key).exists()}
    for key in progress(wanted, "Fingerprinting videos", len(wanted)):
        _cached(store, key).save(_sample(wanted[key]))

    held_out = [(part.video, _prints(store, part)) for part in test]
    for part in train:
        others = [prints for video, prints in held_out if video != part.video]  # a block is known to be optimistic
        for match in _matches(others, _prints(store, part)):
            raise ProjectError(
                f"{match} is in training. They are the same surgery, so a score would mean nothing.\n"
                "Make them one operation with `trocar group`, or `trocar remove` one, and then train again."
            )

    # The model has still seen what has left training since. Whoever scores it leaves out those operations themselves.
    unseen = [prints for video, prints in held_out if video.operation not in {each.operation for each in seen}]
    in_training = {part.video.content_hash for part in train}
    for key, name in {each.content_hash: each.name for each in seen if each.content_hash not in in_training}.items():
        if (cached := _cached(store, key)).exists():
            for match in _matches(unseen, _Prints.of(name, cached.load())):
                raise ProjectError(
                    f"{match} taught this model. They are the same surgery, so a score would mean nothing.\n"
                    "Run `trocar train` again."
                )


def _matches(held_out: Sequence[_Prints], taught: _Prints) -> Iterator[str]:
    for tested in held_out:
        for row, other in shared_pictures(tested.prints, taught.prints)[:1]:
            yield (
                f"The held-out {tested.video} frame {tested.frames[row]} looks like "
                f"{taught.video} frame {taught.frames[other]}, and {taught.video}"
            )


def _cached(store: Store, content_hash: str) -> CachedArray:
    return CachedArray.at(store.folder, "fingerprints", content_hash)


def _sample(source: Source) -> Floats:
    """The frame on each whole second, where stills are usually taken, and more of a short video."""
    _, on_the_second = np.unique(np.floor(source.times + 1e-3), return_index=True)
    frames = source.frames[np.union1d(on_the_second, np.linspace(0, len(source.frames) - 1, _EVEN_FRAMES).astype(int))]
    rows = [np.append(np.float64(frame), fingerprint(picture)) for frame, picture in source.pictures(frames.tolist())]
    return np.reshape(rows, (-1, 1 + GRID[0] * GRID[1]))  # in double precision, which holds large frame numbers


def _prints(store: Store, part: Footage) -> _Prints:
    rows = _cached(store, part.video.content_hash).load()
    return _Prints.of(part.video.name, rows[np.isin(rows[:, 0], part.frames)])
