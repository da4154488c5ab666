"""`hold-out`: set operations, or a block of one video, aside for scoring."""

from collections.abc import Sequence

from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.media.names import is_from_roboflow
from trocar.project.splits import add_stretch, set_split
from trocar.project.store import Store
from trocar.project.videos import find_operation, find_videos, list_videos, open_source
from trocar.workflows.videos.grouping import warn_of_parted_operations

MARGIN_SECONDS = 30.0
"""Frames this near a held-out block look too much like it to train on. A short block gets half its length."""


def move_operations(store: Store, names: Sequence[str], split: Split) -> list[str]:
    """Each name is an operation's or one of its videos'. Returns the operations."""
    with store.writing() as db:
        videos = list_videos(db)
        operations = list(dict.fromkeys(find_operation(videos, name) for name in names))
        for operation in operations:
            set_split(db, operation, split)
        warn_of_parted_operations(list_videos(db))
    return operations


def hold_out_block(store: Store, name: str, start: float, end: float | None) -> range:
    """Hold out a video from `start` to `end` seconds, by default to its last frame. Returns the frames."""
    with store.writing() as db:
        video, *others = find_videos(list_videos(db), name)
        if others:
            raise ProjectError(f"{name} has several videos. Name one of them, such as {video.name}.")
        if video.split == "test":
            raise ProjectError(f"All of {video.name} is held out. Run `trocar hold-out --undo {video.name}` first.")
        if is_from_roboflow(video.name):
            raise ProjectError(
                f"Roboflow's pictures in {video.name} have no times, and altered copies of them may lie elsewhere. "
                "Hold out a whole operation."
            )
        source = open_source(db, video)

        def span(first: float, last: float) -> range:
            frames = source.frames[(source.times >= first) & (source.times < last)]
            return range(int(frames[0]), int(frames[-1]) + 1) if len(frames) else range(0)

        length = source.times[-1] + 1 / source.fps
        end = length if end is None else end
        if not (block := span(start, end)):
            raise ProjectError(
                f"{video.name} has no frames from {start:g} s to {end:g} s. "
                f"Give times between {source.times[0]:g} and {length:g}."
            )
        margin = min(MARGIN_SECONDS, (min(end, length) - max(start, source.times[0])) / 2)
        add_stretch(db, video, "test", block)
        add_stretch(db, video, "margin", span(start - margin, end + margin))
    return block
