"""Storing all that an import says, and finding out what that replaced and what stood against it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.core.tags import UNKNOWN, intervals_from_tags
from trocar.core.words import counted
from trocar.project.completion import completed
from trocar.project.labels import VideoLabels, read_boxes, write_boxes, write_tags
from trocar.project.point_names import add_point_names, read_schema
from trocar.project.splits import excluded_stretches, set_excluded
from trocar.project.store import Transaction
from trocar.project.videos import Video, read_video
from trocar.workflows.importing.staging import StagedBoxes, StagedLabels, StagedTags, differing_classes


@dataclass
class Changes:
    """How the labels that hold differ after an import. Frames map to the place in the files that labels them."""

    changed: bool = False
    replaced: set[FrameId] = field(default_factory=set)
    kept: dict[FrameId, str] = field(default_factory=dict)
    """A person's labels stand against the files'."""
    not_assumed: dict[FrameId, str] = field(default_factory=dict)
    """Other labels show a class that the files never name."""

    def notes(self) -> list[str]:
        reasons = (
            (self.kept, "a person's own labels", "`--overwrite` replaces them."),
            (
                self.not_assumed,
                "the labels of classes that these files never name",
                "`--classes` says which classes were looked for.",
            ),
        )
        return [
            f"{where}: kept {what} on {counted(len(frames), 'frame')}, such as {frame}. {remedy}"
            for frames, what, remedy in reasons
            for frame, where in list(frames.items())[:1]
        ]


def store_labels(db: Transaction, revision: int, staged: StagedLabels) -> Changes:
    schema = read_schema(db)
    add_point_names(db, revision, staged.point_names)
    changes = Changes(changed=read_schema(db) != schema)
    for video_id, spans in staged.out_of_body.items():
        video, before = read_video(db, video_id), excluded_stretches(db, video_id)
        for span in spans:
            set_excluded(db, video, span, True, revision)
        changes.changed |= excluded_stretches(db, video_id) != before
    for video_id, tags in staged.tags.items():
        _store_tags(db, revision, read_video(db, video_id), tags, changes)
    for video_id, frames in staged.boxes.items():
        _store_boxes(db, revision, read_video(db, video_id), frames, changes)
    return changes


def _store_tags(db: Transaction, revision: int, video: Video, staged: StagedTags, changes: Changes) -> None:
    frames, tags, where = staged
    before = VideoLabels.read(db, video.id).tags(frames)
    write_tags(db, revision, video.id, intervals_from_tags(frames, tags))
    after = VideoLabels.read(db, video.id).tags(frames)
    replaced, kept = (before != after) & (before != UNKNOWN), (tags != after) & (tags != UNKNOWN)
    changes.changed |= bool((before != after).any())
    changes.replaced |= {FrameId(video.name, frame) for frame in frames[replaced.any(axis=1)].tolist()}
    changes.kept |= {FrameId(video.name, frame): where for frame in frames[kept.any(axis=1)].tolist()}


def _store_boxes(
    db: Transaction, revision: int, video: Video, staged: Mapping[int, StagedBoxes], changes: Changes
) -> None:
    old_boxes, old_covered = read_boxes(db, video.id)
    frames = {frame: (each.boxes, each.covered) for frame, each in staged.items()}
    write_boxes(db, revision, video.id, frames, {frame: each.assumed for frame, each in staged.items()})
    new_boxes, new_covered = read_boxes(db, video.id)
    none = Boxes.of()
    for frame, (boxes, covered, where, assumed) in sorted(staged.items()):
        key, unknown = FrameId(video.name, frame), np.zeros_like(covered)
        old, was_covered = old_boxes.get(frame, none), old_covered.get(frame, unknown)
        now, is_covered = new_boxes.get(frame, none), new_covered.get(frame, unknown)
        differs = differing_classes(old, now, was_covered).any()
        if differs and differing_classes(completed(old, now), now, was_covered).any():
            changes.replaced.add(key)
        changes.changed |= bool(differs or (was_covered != is_covered).any())
        overruled = covered & ~is_covered | differing_classes(completed(boxes, now), now, covered)
        if (overruled & ~assumed).any():
            changes.kept[key] = where
        elif overruled.any():
            changes.not_assumed[key] = where
