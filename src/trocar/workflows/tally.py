"""Each video's labels in figures. They are kept in the cache, so that only a video that has changed is read again."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any, Self, get_args

from trocar.core.choices import Split
from trocar.media.atomic import replacing
from trocar.project.labels import label_states
from trocar.project.splits import Footage, footage_of
from trocar.project.store import CACHE_FOLDER, Transaction
from trocar.project.videos import Video
from trocar.workflows.effort import Effort, _estimated_seconds

_FILE = "tallies-1.json"
"""Raise its number when a figure comes to be counted in another way."""


@dataclass(frozen=True)
class Tally:
    """Of the frames of one video that lie on one side of the split."""

    boxed_frames: int
    boxes: int
    tagged_frames: int
    seconds: float
    revision: int

    @classmethod
    def of(cls, part: Footage) -> Self:
        effort, seconds = Effort.of([part]), part.logged_seconds + _estimated_seconds(part)
        return cls(effort.boxed_frames, effort.boxes, effort.tagged_frames, seconds, part.labels.revision)


def tallies(db: Transaction, videos: Sequence[Video]) -> dict[Split, dict[Video, Tally]]:
    """By split, the videos that have frames in it."""
    file, states = db.folder / CACHE_FOLDER / _FILE, label_states(db)
    before: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        before = json.loads(file.read_bytes())
    now, by_split = {}, defaultdict[Split, dict[Video, Tally]](dict)
    for video in videos:
        key = f"{video.content_hash} {video.fps} {video.split} {states[video.id]}"
        now[key] = before.get(key) or {
            split: astuple(Tally.of(part)) for split in get_args(Split) if (part := footage_of(db, video, split))
        }
        for split, figures in now[key].items():
            by_split[split][video] = Tally(*figures)
    if now.keys() != before.keys():
        with suppress(OSError), replacing(file) as scratch:  # a read-only project is only slower
            scratch.write_text(json.dumps(now), encoding="utf-8")
    return by_split


def total(parts: Collection[Tally]) -> Effort:
    return Effort(
        sum(part.boxed_frames for part in parts),
        sum(part.boxes for part in parts),
        sum(part.tagged_frames for part in parts),
        round(sum(part.seconds for part in parts) / 60, 2),
    )
