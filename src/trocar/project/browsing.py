"""Finding the frames that have been worked on, a page at a time, however many there are."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from trocar.core.choices import Split
from trocar.project.replay import ALL_FRAMES
from trocar.project.splits import stretches
from trocar.project.store import Transaction
from trocar.project.videos import Video, list_videos

BrowsedState = Literal["accepted", "begun", "passed", "skipped", "judged", "discussed"]

_DRAFT_HAS_CLASS = """EXISTS (SELECT 1 FROM draft_boxes JOIN classes ON classes.id = class_id
    WHERE draft_id = current_drafts.id AND coalesce(merged_into, class_id) = :class_id)"""
_REMARKED_HAS_CLASS = f"""(EXISTS (SELECT 1 FROM current_boxes
    WHERE video_id = remarks.video_id AND frame = remarks.frame AND class_id = :class_id)
    OR EXISTS (SELECT 1 FROM current_drafts
    WHERE video_id = remarks.video_id AND frame = remarks.frame AND {_DRAFT_HAS_CLASS}))"""
_BY_PERSON = """+revision_id IN (SELECT revisions.id FROM revisions JOIN annotators ON annotators.id = annotator_id
    WHERE name = :person)"""  # the plus keeps SQLite on the index that gives frames in order


@dataclass(frozen=True)
class FrameFilter:
    """None admits everything."""

    class_id: int | None = None
    operation: str | None = None
    split: Split | None = None
    person: str | None = None
    state: BrowsedState | None = None


def find_frames(db: Transaction, wanted: FrameFilter, after: tuple[int, int]) -> Iterator[tuple[Video, int]]:
    """In the order of videos and frames, beyond a video's id and a frame. Only what is taken is read."""
    query = _query(wanted)
    for video in list_videos(db):
        if video.id < after[0] or wanted.operation not in (None, video.operation):
            continue
        held_out = [ALL_FRAMES] if video.split == "test" else stretches(db, video, "test")
        if (wanted.split, video.split) == ("train", "test") or (wanted.split == "test" and not held_out):
            continue
        first = min(span.start for span in held_out) if wanted.split == "test" else 0
        place = {"video": video.id, "after": max(after[1] if video.id == after[0] else -1, first - 1)}
        for (frame,) in db.execute(query, asdict(wanted) | place):
            if wanted.split is None or any(frame in span for span in held_out) == (wanted.split == "test"):
                yield video, frame


def _query(wanted: FrameFilter) -> str:
    def source(table: str, has_class: str = "class_id = :class_id", condition: str = "TRUE") -> str:
        conditions = [condition, *[has_class] * bool(wanted.class_id), *[_BY_PERSON] * bool(wanted.person)]
        return f"SELECT DISTINCT frame FROM {table} WHERE video_id = :video AND frame > :after AND " + " AND ".join(
            conditions
        )

    sources = {
        "accepted": source("current_boxes") if wanted.class_id else source("coverage", condition="holds"),
        "drafted": source("current_drafts", _DRAFT_HAS_CLASS, "state = coalesce(:state, nullif(state, 'waiting'))"),
        "judged": source("current_verdicts"),
        "discussed": source("remarks", _REMARKED_HAS_CLASS),
    }
    chosen = [sources.get(wanted.state, sources["drafted"])] if wanted.state else sources.values()
    return " UNION ".join(chosen) + " ORDER BY frame"
