"""`import`: attach boxes and tags from label files to the project's frames, all or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.core.tags import UNKNOWN, intervals_from_tags
from trocar.core.words import counted
from trocar.formats.reading import read_labels
from trocar.project.classes import present_names
from trocar.project.imports import credit_import
from trocar.project.labels import VideoLabels, begin_import, class_names, merge_classes, write_boxes, write_tags
from trocar.project.origins import box_revisions, drafted_frames, is_personal, tag_revisions
from trocar.project.store import Store, Transaction
from trocar.project.videos import list_videos
from trocar.workflows.importing.contact_sheet import write_sheet
from trocar.workflows.importing.matching import Matcher
from trocar.workflows.importing.staging import StagedBoxes, StagedLabels, StagedTags, differing_classes


@dataclass
class Imported:
    """What an import found. Labels that the project had already are counted, but not stored twice."""

    number: int | None = None
    """By which it can be undone. None if nothing was stored."""
    boxed_frames: int = 0
    boxes: int = 0
    clipped_boxes: int = 0
    tagged_frames: int = 0
    replaced_frames: int = 0
    """Frames that had other boxes or tags of the same classes before."""
    kept_frames: int = 0
    """Frames on which a person's labels were kept although the files say otherwise."""
    new_classes: list[str] = field(default_factory=list)
    new_videos: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed, by file and line."""


def import_labels(
    store: Store,
    paths: Sequence[Path],
    label_format: str | None = None,
    classes: Sequence[str] | None = None,
    *,
    dry_run: bool = False,
    overwrite: bool = False,
    sheet: Path | None = None,
) -> Imported:
    if sheet and sheet.suffix.lower() not in (".jpg", ".jpeg"):
        raise LabelError(f"{sheet}: a contact sheet is a JPEG picture. Give a name that ends in .jpg.")
    if not (sets := read_labels(paths, label_format, classes)):
        raise LabelError("Nothing was given to import. Name a label file or a folder of them.")
    if not store.file.exists() and any(labels.has_media for labels in sets):
        transaction = store.starting(keep=not dry_run)
    else:
        transaction = store.rehearsing() if dry_run else store.writing()
    with transaction as db:
        result = _Import(db, sets, overwrite).run(sheet)
    if dry_run:
        result.number = None
    return result


class _Import:
    def __init__(self, db: Transaction, sets: Sequence[LabelSet], overwrite: bool) -> None:
        self.db, self.sets, self.overwrite = db, sets, overwrite
        self.changed = False
        self.replaced: set[tuple[int, int]] = set()
        self.kept: dict[tuple[int, int], str] = {}

    @cached_property
    def revision(self) -> int:
        """Made on first use, so that an import that changes nothing leaves no trace."""
        self.changed = True
        return begin_import(self.db, self.sets)

    def run(self, sheet: Path | None) -> Imported:
        old_classes, old_videos = class_names(self.db), {video.id for video in list_videos(self.db)}
        spellings = [merge_classes(self.db, present_names(self.db, labels.classes)) for labels in self.sets]
        claims = StagedLabels(Matcher(self.db), class_names(self.db))
        for labels, names in zip(self.sets, spellings, strict=True):
            claims.gather(labels, names)
        videos = list_videos(self.db)
        if sheet:
            write_sheet(self.db, sheet, claims)

        boxed = [claim.boxes for frames in claims.boxes.values() for claim in frames.values()]
        tagged = sum(int((claim.tags != UNKNOWN).any(axis=1).sum()) for claim in claims.tags.values())
        self._refuse_misfits(claims, sheet)
        if not boxed and not tagged:
            cause = claims.notes[-1] if claims.notes else f"{self.sets[0].path} has no labels."
            raise LabelError(
                f"{cause}\nNothing was imported. `trocar add` the videos first; `trocar status` names them."
            )
        for video_id, frames in claims.boxes.items():
            self._store_boxes(video_id, frames)
        for video_id, claim in claims.tags.items():
            self._store_tags(video_id, claim)

        result = Imported(
            boxed_frames=len(boxed),
            boxes=sum(len(boxes.objects) for boxes in boxed),
            clipped_boxes=claims.clipped_boxes,
            tagged_frames=tagged,
            replaced_frames=len(self.replaced),
            kept_frames=len(self.kept),
            new_classes=list(claims.classes[len(old_classes) :]),
            new_videos=[video.name for video in videos if video.id not in old_videos],
            notes=claims.notes + self._note_kept({video.id: video.name for video in videos}),
        )
        if self.changed or result.new_classes or result.new_videos:
            result.number = credit_import(self.db, self.revision, result.new_classes, result.new_videos)
        return result

    def _refuse_misfits(self, claims: StagedLabels, sheet: Path | None) -> None:
        if claims.misfits:
            others = len(claims.misfits) - 1
            raise LabelError(
                f"{claims.misfits[0].message}{f' {others:,} more do not fit either.' if others else ''} "
                "Nothing was imported.\nCheck that the labels were drawn on these pictures, upright and at this size"
                + (f"; {sheet} shows them." if sheet else "; `--sheet FILE.jpg` shows them.")
            )

    def _store_boxes(self, video_id: int, claims: Mapping[int, StagedBoxes]) -> None:
        frames = np.array(sorted(claims))
        before, revisions = VideoLabels.read(self.db, video_id), box_revisions(self.db, video_id)
        boxed_by_person = self._protected(np.array([revisions[frame] for frame in frames.tolist()]))
        tagged_by_person = self._protected(tag_revisions(self.db, video_id, frames))
        drafted = set() if self.overwrite else drafted_frames(self.db, video_id)
        changes: dict[int, tuple[Boxes, Bools]] = {}
        for row, (frame, old) in enumerate(zip(frames.tolist(), before.knowledge(frames), strict=True)):
            boxes, covered, where = claims[frame]
            differing = differing_classes(boxes, old.boxes, covered & old.boxed)
            present = np.isin(np.arange(len(covered)), boxes.objects.labels)
            confirmed = np.isin(np.arange(len(covered)), old.boxes.labels) & (not self.overwrite)
            # Boxes would outweigh a person's tag or verdict, and would end their draft.
            overruled = (old.tags != present) & (tagged_by_person[row] | confirmed) & covered & ~old.boxed
            new = differing | covered & ~old.boxed
            kept = differing & boxed_by_person[row] | overruled | new & (frame in drafted)
            if kept.any():
                self.kept[video_id, frame] = where
            if (differing & ~kept).any():
                self.replaced.add((video_id, frame))
            if (new := new & ~kept).any():
                changes[frame] = boxes[new[boxes.labels]], new
        if changes:
            write_boxes(self.db, self.revision, video_id, changes)

    def _store_tags(self, video_id: int, claim: StagedTags) -> None:
        frames, tags, where = claim
        old = VideoLabels.read(self.db, video_id).tags(frames)
        new = (tags != UNKNOWN) & (tags != old)
        kept = new & self._protected(tag_revisions(self.db, video_id, frames))
        new &= ~kept
        self.kept |= {(video_id, frame): where for frame in frames[kept.any(axis=1)].tolist()}
        self.replaced |= {(video_id, frame) for frame in frames[(new & (old != UNKNOWN)).any(axis=1)].tolist()}
        if intervals := intervals_from_tags(frames, np.where(new, tags, np.int8(UNKNOWN))):
            write_tags(self.db, self.revision, video_id, intervals)

    def _protected(self, revisions: Ints) -> Bools:
        return is_personal(self.db, revisions) & (not self.overwrite)

    def _note_kept(self, names: Mapping[int, str]) -> list[str]:
        return [
            f"{where}: kept a person's own labels on {counted(len(self.kept), 'frame')}, "
            f"such as {names[video_id]} frame {frame}. `--overwrite` replaces them."
            for (video_id, frame), where in list(self.kept.items())[:1]
        ]
