"""Which labels hold: a video's revisions and the merges of classes, replayed in the order in which they were made.

Every revision stores all that it says, so the result depends only on those that stand. The rules are:

- Later labels of a class on a frame replace earlier ones.
- Unless it overwrites, an import gives way to a person: to their boxes, tags, confirmed proposals and drafts.
- A merged class has the boxes of both, and is present where either was.
- An absence that an import assumes, or that watching implies, holds only where nothing else says otherwise.
  If a video's tags show a class that the import never names, it is assumed absent only where a tag says so.
- A box takes the points and the track that it lacks from other labels of its object, as `completion` has it.
- Skipping or passing a frame withdraws its boxes.
- Boxes made with a model's proposals on screen do not hold while their frame is held out.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from trocar.core.arrays import Ints
from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, Tags, intervals_from_tags
from trocar.project.store import Transaction

ALL_FRAMES = range(2**63 - 1)
ASSISTED_AND_HELD_OUT = """(is_assisted AND EXISTS (SELECT 1 FROM held_out
    WHERE held_out.video_id = {0}.video_id AND {0}.frame >= start AND {0}.frame < stop))"""
"""In SQL, of a row of the table that is filled in. Such boxes would score a model against its own proposals."""

_IMPLIED, _IMPORTED, _PERSONAL = range(3)  # the origins of a tag, weakest first

type _Step = tuple[float, Callable[[], None]]
"""A revision's number, and what to do when the replay reaches it."""


def replay(db: Transaction, video_id: int) -> None:
    replay_tags(db, video_id)
    replay_boxes(db, video_id)


def replay_tags(db: Transaction, video_id: int, span: range = ALL_FRAMES) -> None:
    """Write anew a video's `current_tags` that reach into a span of frames."""
    near = "video_id = ? AND stop > ? AND start < ?"
    stale = db.execute(
        f"DELETE FROM current_tags WHERE {near} RETURNING start, stop", (video_id, span.start, span.stop)
    )
    edges = [span.start, span.stop, *chain.from_iterable(stale)]
    first, end = min(edges), max(edges)
    spans = db.execute(f"SELECT DISTINCT start, stop, step FROM tags WHERE {near}", (video_id, first, end))
    frames = np.unique(np.concatenate([np.arange(0), *(np.arange(*each) for each in spans)]))
    frames = frames[(frames >= first) & (frames < end)]
    state = _State(db, video_id, frames)
    state.run(state.tag_steps, state.merge_steps)
    db.executemany(
        "INSERT INTO current_tags VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(video_id, class_id, *row) for class_id, lane in state.tags.items() for row in lane.rows(frames)],
    )


def replay_boxes(db: Transaction, video_id: int, span: range = ALL_FRAMES) -> None:
    """Mark the rows of `coverage` that hold on some frames of a video."""
    rows = db.execute(
        f"""SELECT frame, class_id, revision_id, is_personal, prevails, is_assumed, holds,
        {ASSISTED_AND_HELD_OUT.format("c")}, EXISTS (SELECT 1 FROM boxes
            WHERE (video_id, frame, class_id, revision_id) = (c.video_id, c.frame, c.class_id, c.revision_id)
            AND NOT is_ignored)
        FROM coverage AS c JOIN origins USING (revision_id) WHERE video_id = ? AND frame >= ? AND frame < ?""",
        (video_id, span.start, span.stop),
    )
    log = [_Coverage(*row) for row in rows]
    state = _State(db, video_id, np.unique(np.array([each.frame for each in log], np.int64)))
    state.run(state.tag_steps, state.verdict_steps, state.draft_steps, partial(state.box_steps, log), state.merge_steps)
    holding = set(state.holding(tagged_present(db, video_id) if any(each.assumed for each in log) else set()))
    db.executemany(
        "UPDATE coverage SET holds = NOT holds WHERE (video_id, frame, class_id, revision_id) = (?, ?, ?, ?)",
        [(video_id, each.frame, each.class_id, each.revision) for each in log if each.held != (each in holding)],
    )


def tagged_present(db: Transaction, video_id: int) -> set[int]:
    """The classes that some tag has found in a video. When they change, so may the boxes that hold on any frame."""
    query = "SELECT DISTINCT coalesce(merged_into, class_id) FROM tags JOIN classes ON classes.id = class_id"
    return set(db.column(f"{query} WHERE video_id = ? AND is_present = {PRESENT}", video_id))


class _Coverage(NamedTuple):
    """One revision's boxes of one class on one frame."""

    frame: int
    class_id: int
    revision: int
    personal: bool
    prevails: bool
    assumed: bool
    held: bool
    """Before this replay."""
    set_aside: bool
    present: bool


@dataclass(frozen=True)
class _TagLane:
    """One class's tag on each frame, and where it comes from."""

    values: Tags
    revisions: Ints
    origins: Ints

    @classmethod
    def unknown(cls, frames: int) -> Self:
        return cls(np.full(frames, UNKNOWN, np.int8), np.zeros(frames, np.int64), np.full(frames, _IMPLIED))

    def absorb(self, other: Self) -> None:
        """Present wins over absent, and that over unknown. Where the two agree, the stronger origin stays."""
        taken = (other.values > self.values) | (other.values == self.values) & (other.origins > self.origins)
        self.values[taken], self.revisions[taken] = other.values[taken], other.revisions[taken]
        self.origins[taken] = other.origins[taken]

    def rows(self, frames: Ints) -> Iterator[tuple[int, ...]]:
        """As `current_tags` has them, from the revision on."""
        known = np.flatnonzero(self.values != UNKNOWN)
        groups = 2 * self.revisions[known] + (self.origins[known] == _IMPLIED)
        order = np.argsort(groups, kind="stable")
        for rows in np.split(known[order], np.flatnonzero(np.diff(groups[order])) + 1):
            for tag in intervals_from_tags(frames[rows], self.values[rows, None]):
                span, revision, implied = tag.frames, self.revisions[rows[0]], self.origins[rows[0]] == _IMPLIED
                yield int(revision), tag.present, span.start, span.stop, span.step, bool(implied)


class _State:
    """What holds so far on some ascending frames of a video, by class and then by frame."""

    def __init__(self, db: Transaction, video_id: int, frames: Ints) -> None:
        self._db, self._frames = db, frames
        self._scope = {"video": video_id, "first": int(frames[:1].sum()), "last": int(frames[-1:].sum())}
        self.tags: dict[int, _TagLane] = defaultdict(lambda: _TagLane.unknown(len(frames)))
        self._boxed: dict[int, dict[int, list[_Coverage]]] = defaultdict(dict)
        self._assumed: dict[int, dict[int, list[_Coverage]]] = defaultdict(dict)
        self._confirmed: dict[int, dict[int, set[tuple[float, ...]]]] = defaultdict(lambda: defaultdict(set))
        self._drafted: dict[int, bool] = {}

    def run(self, *sources: Callable[[], Iterator[_Step]]) -> None:
        if len(self._frames):
            for _, apply in sorted((step for source in sources for step in source()), key=itemgetter(0)):
                apply()

    def holding(self, in_video: Collection[int]) -> Iterator[_Coverage]:
        for frames in self._boxed.values():
            for rows in frames.values():
                yield from rows
        for class_id, frames in self._assumed.items():
            doubtful = set(self._frames[(self.tags[class_id].values != ABSENT) & (class_id in in_video)].tolist())
            for frame, rows in frames.items():
                if not (frame in doubtful or frame in self._boxed[class_id] or self._confirmed[class_id].get(frame)):
                    yield from rows

    def tag_steps(self) -> Iterator[_Step]:
        for when, *tag in self._db.execute(
            f"""SELECT coalesce(after_revision, revision_id), class_id, revision_id,
            iif(is_implied, {_IMPLIED}, iif(is_personal, {_PERSONAL}, {_IMPORTED})), prevails AND NOT is_implied,
            is_present, start, stop, step FROM tags JOIN origins USING (revision_id)
            WHERE video_id = :video AND start <= :last AND stop > :first ORDER BY tags.id""",
            self._scope,
        ):
            yield when, partial(self._tag, *tag)

    def verdict_steps(self) -> Iterator[_Step]:
        for when, *verdict in self._db.execute(
            """SELECT revision_id, class_id, frame, is_right, x1, y1, x2, y2 FROM verdicts
            WHERE video_id = :video AND frame BETWEEN :first AND :last ORDER BY id""",
            self._scope,
        ):
            yield when, partial(self._judge, *verdict)

    def draft_steps(self) -> Iterator[_Step]:
        for when, *draft in self._db.execute(
            """SELECT revision_id, frame, state IN ('begun', 'passed'), withdraws FROM drafts
            WHERE video_id = :video AND frame BETWEEN :first AND :last ORDER BY id""",
            self._scope,
        ):
            yield when, partial(self._draft, *draft)

    def box_steps(self, log: list[_Coverage]) -> Iterator[_Step]:
        return ((each.revision, partial(self._box, each)) for each in log if not each.set_aside)

    def merge_steps(self) -> Iterator[_Step]:
        for after, *pair in self._db.execute("SELECT after_revision, class_id, into_id FROM merges ORDER BY id"):
            yield after + 0.5, partial(self._merge, *pair)

    def _tag(self, class_id: int, revision: int, origin: int, prevails: bool, present: int, *span: int) -> None:
        (start, stop, step), lane = span, self.tags[class_id]
        rows = np.arange(*self._frames.searchsorted((start, stop)))
        rows = rows[((self._frames[rows] - start) % step == 0) & (bool(prevails) | (lane.origins[rows] <= origin))]
        lane.values[rows], lane.revisions[rows] = present, revision
        lane.origins[rows] = _IMPLIED if present == UNKNOWN else origin  # an erased tag stands in nothing's way

    def _judge(self, class_id: int, frame: int, right: bool, *xyxy: float) -> None:
        confirmed = self._confirmed[class_id][frame]
        (confirmed.add if right else confirmed.discard)(xyxy)

    def _draft(self, frame: int, unfinished: bool, withdraws: bool) -> None:
        self._drafted[frame] = unfinished
        if withdraws:
            for frames in (*self._boxed.values(), *self._assumed.values()):
                frames.pop(frame, None)

    def _box(self, new: _Coverage) -> None:
        if not new.prevails and self._drafted.get(new.frame):
            return
        if new.assumed:
            self._assumed[new.class_id].setdefault(new.frame, [new])
        elif new.prevails or not self._overrules_a_person(new):
            self._boxed[new.class_id][new.frame] = [new]
            self._drafted.pop(new.frame, None)

    def _overrules_a_person(self, new: _Coverage) -> bool:
        if boxed := self._boxed[new.class_id].get(new.frame):
            return any(each.personal for each in boxed)
        if self._confirmed[new.class_id].get(new.frame):
            return not new.present
        if lane := self.tags.get(new.class_id):
            row = self._frames.searchsorted(new.frame)
            return bool(lane.origins[row] == _PERSONAL and lane.values[row] != new.present)
        return False

    def _merge(self, gone: int, kept: int) -> None:
        if gone in self.tags:
            self.tags[kept].absorb(self.tags.pop(gone))
        for by_class in (self._boxed, self._assumed):
            for frame, rows in by_class.pop(gone, {}).items():
                by_class[kept].setdefault(frame, []).extend(rows)
        for frame, boxes in self._confirmed.pop(gone, {}).items():
            self._confirmed[kept][frame] |= boxes
