"""The leakage check: is the same surgery on both sides of a split, under another name, cropped, mirrored or as stills?

A long video is only skimmed: a keyframe every few seconds, and some bursts that last longer than that. A copy has
other keyframes, but where a burst of one lies in shared footage, it meets a keyframe of the other. One such meeting
is enough to have both videos looked at closely there.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.core.arrays import Bools, Ints, Picture
from trocar.core.errors import LeakageError
from trocar.core.progress import Progress
from trocar.core.words import counted
from trocar.media.copies import closest_pictures
from trocar.media.fingerprint import SIZE, fingerprints
from trocar.media.retrieval import Candidate, Index
from trocar.media.source import Source
from trocar.project.cache import CachedArray
from trocar.project.former import find_removed
from trocar.project.splits import Footage
from trocar.project.store import Store
from trocar.project.videos import Video, list_videos, open_source, operations_by_content
from trocar.workflows.evaluation.caveats import optimism

_KIND, _PASSED = "fingerprints-2", "leakage-checks-1"
_SKIMMED_FROM_FRAMES = 3000
_EVEN_FRAMES = 1000
_KEYFRAME_SECONDS = 10
_BURSTS, _BURST_SECONDS = 6, 12
_CLOSE_LOOK_SECONDS = 20
_CLOSE_STEP_SECONDS = 0.2  # in bursts and close looks
_WORTH_A_CLOSE_LOOK = 0.75  # a correlation that other operations do not reach, and a near miss in time does
_MOST_SUSPECTS = 8  # training videos that are compared in full with one held-out video

_ROW = np.dtype([("frame", np.int64), ("print", np.uint8, (SIZE.height, SIZE.width))])
type _Rows = NDArray[Any]


@dataclass(frozen=True)
class Checked:
    """What weakens a score on a split that has passed the check."""

    optimistic: bool
    caveats: list[str]


def check_split(
    store: Store,
    train: Sequence[Footage],
    test: Sequence[Footage],
    progress: Progress,
    seen: Collection[str] = (),
    scored: Collection[Video] | None = None,
) -> Checked:
    """Raise `LeakageError` if held-out footage is also in training. Every score is preceded by this call.

    `seen` has the content hashes of the videos that the scored model trained on, which may have left training since.
    `scored` has the held-out videos that the score will come from, if not from all.
    The first call decodes a sample of every video. The fingerprints and a pass are cached.
    """
    with store.surveying() as db:
        operations, videos = operations_by_content(db), {video.content_hash: video for video in list_videos(db)}
        present = {part.video.content_hash for part in (*train, *test)} | (videos.keys() & {*seen})
        # Without masks, since one on a single side would hide a match.
        sources: dict[str, Source] = {key: open_source(db, videos[key]) for key in present}
        for key in {*seen} - present:
            if not CachedArray.at(store.folder, _KIND, key).exists() and (source := find_removed(db, key)):
                sources[key] = source

    def whole(key: str) -> _Side:
        return _Side(
            store.folder, videos[key].name if key in videos else operations.get(key, ""), key, sources.get(key)
        )

    held_out, training = (
        [replace(whole(part.video.content_hash), frames=part.frames) for part in side] for side in (test, train)
    )
    former = [whole(key) for key in sorted({*seen} - {side.key for side in training})]
    known = [side for side in former if side.source or side.sample.exists()]
    scored = {part.video for part in test} if scored is None else scored

    for match in _matches(held_out, training, progress):
        raise LeakageError(
            f"{match} is in training. They are the same surgery, so a score would mean nothing.\n"
            "Make them one operation with `trocar group`, or `trocar remove` one, and then train again."
        )
    for match in _matches([side for side in held_out if videos[side.key] in scored], known, progress):
        raise LeakageError(
            f"{match} taught this model. They are the same surgery, so a score would mean nothing.\n"
            "Run `trocar train` again."
        )
    taught = {operations.get(side.key) for side in (*training, *former)}
    optimistic = optimism([*videos.values()], [each for each in videos.values() if each.operation in taught], [*scored])
    unchecked = (
        f"The model trained on {counted(len(former) - len(known), 'video')} that this project does not have, so "
        "Trocar cannot check that the held-out footage is other surgery."
    )
    return Checked(bool(optimistic), optimistic + [unchecked] * (len(known) < len(former)))


def prepare_check(store: Store, part: Footage) -> None:
    """Do one video's share of the check's decoding, for a caller that has other things to do in between."""
    with store.reading() as db:
        source = open_source(db, part.video)
    _Side(store.folder, part.video.name, part.video.content_hash, source).prepare()


@dataclass(frozen=True, eq=False)
class _Side:
    """The frames of one video that lie on one side of the split, and their cached fingerprints."""

    project: Path
    name: str
    key: str
    source: Source | None
    """None for a video that has left the project, if only its fingerprints are left or nothing is."""
    frames: Ints | None = None
    """None for all."""

    @property
    def sample(self) -> CachedArray:
        return CachedArray.at(self.project, _KIND, self.key)

    def prepare(self) -> CachedArray:
        if not (cached := self.sample).exists() and self.source:
            cached.save(_fingerprints(self.source, _sample(self.source)))
        return cached

    def rows(self, around: int | None = None) -> _Rows:
        """With the frames `around` one, if the video was skimmed. They are cached in fixed pieces."""
        rows: list[_Rows] = [self.sample.load()]
        if around is not None and (source := self.source) and len(source.frames) >= _SKIMMED_FROM_FRAMES:
            pieces = source.times // _CLOSE_LOOK_SECONDS
            middle = int(pieces[np.searchsorted(source.frames, around)])
            for piece in (middle - 1, middle, middle + 1):
                if not (cached := CachedArray.at(self.project, _KIND, self.key, piece)).exists():
                    cached.save(_fingerprints(source, _every(_CLOSE_STEP_SECONDS, source, pieces == piece)))
                rows.append(cached.load())
        joined = np.concatenate(rows)
        return joined if self.frames is None else joined[np.isin(joined["frame"], self.frames)]


def _matches(held_out: Sequence[_Side], training: Sequence[_Side], progress: Progress) -> Iterator[str]:
    if not held_out or not training:
        return
    sides, digest = [*held_out, *training], hashlib.sha256(str(len(held_out)).encode())
    for side in sides:
        digest.update(side.key.encode() + (b"" if side.frames is None else side.frames.tobytes()))
    if (passed := CachedArray.at(sides[0].project, _PASSED, digest.hexdigest())).exists():
        return
    kept = [(side, side.sample) for side in sides]  # in the cache, for as long as these live
    wanted = [side for side, sample in kept if not sample.exists()]
    kept += [(side, side.prepare()) for side in progress(wanted, "Fingerprinting videos", len(wanted))]

    index, place_of = Index(side.rows()["print"] for side in training), {s.key: n for n, s in enumerate(training)}
    for side in progress(held_out, "Checking for leakage", len(held_out)):
        rows = side.rows()
        found = index.candidates(rows["print"], but=place_of.get(side.key))  # a block is known to be optimistic
        for place in sorted(found, key=lambda place: -_weight(found[place]))[:_MOST_SUSPECTS]:
            yield from _compare(side, rows, training[place], found[place])
    passed.save(np.zeros(1))


def _weight(candidates: Sequence[Candidate]) -> float:
    """A few close matches outweigh many loose ones."""
    return sum(candidate.similarity**32 for candidate in candidates)


def _compare(tested: _Side, a: _Rows, trained: _Side, candidates: Sequence[Candidate]) -> Iterator[str]:
    b = trained.rows()
    pair = closest_pictures(a["print"], b["print"], candidates)
    if not pair.same_footage and pair.correlation >= _WORTH_A_CLOSE_LOOK:
        skimmed, a, b = len(a) + len(b), tested.rows(a["frame"][pair.a]), trained.rows(b["frame"][pair.b])
        if len(a) + len(b) > skimmed and (closer := Index([b["print"]]).candidates(a["print"])):
            pair = closest_pictures(a["print"], b["print"], closer[0])
    if pair.same_footage:
        yield (
            f"The held-out {tested.name} frame {a['frame'][pair.a]} looks like "
            f"{trained.name} frame {b['frame'][pair.b]}, and {trained.name}"
        )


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


def _fingerprints(source: Source, frames: Ints) -> _Rows:
    decoded = []  # a damaged frame is left out

    def pictures() -> Iterator[Picture]:
        for frame, picture in source.pictures(frames.tolist()):
            decoded.append(frame)
            yield picture

    prints = fingerprints(pictures())
    return np.array([*zip(decoded, prints, strict=True)], _ROW)
