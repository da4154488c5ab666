"""Each video's labels in figures. They are kept in the cache, so that only a video that has changed is read again."""

from dataclasses import astuple
from typing import get_args

from trocar.core.choices import Split
from trocar.project.effort import Tally
from trocar.project.labels import label_states
from trocar.project.notes import noted
from trocar.project.splits import footage_of
from trocar.project.store import Transaction
from trocar.project.videos import Video

_KIND = "tallies-2"
"""Raise its number when a figure comes to be counted in another way."""


def tallies(db: Transaction) -> dict[Split, dict[Video, Tally]]:
    """By split, the videos that have frames in it."""

    def count(video: Video) -> dict[Split, tuple[object, ...]]:
        return {split: astuple(Tally.of(part)) for split in get_args(Split) if (part := footage_of(db, video, split))}

    counted = noted(db.folder, _KIND, label_states(db), count)
    return {
        split: {video: Tally(*sides[split]) for video, sides in counted.items() if split in sides}
        for split in get_args(Split)
    }
