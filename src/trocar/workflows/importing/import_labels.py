"""`import`: attach boxes and tags from label files to the project's frames, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.core.tags import UNKNOWN
from trocar.formats.reading import read_labels
from trocar.project.imports import begin_import, credit_import, was_imported
from trocar.project.labels import class_names, labels_by_id
from trocar.project.splits import within
from trocar.project.store import Store, Transaction
from trocar.project.videos import list_videos, read_video
from trocar.workflows.importing.clocks import adopt_clocks, check_rate
from trocar.workflows.importing.contact_sheet import write_sheet
from trocar.workflows.importing.matching import Matcher
from trocar.workflows.importing.returning import restore_operations
from trocar.workflows.importing.staging import StagedLabels, stage
from trocar.workflows.importing.storing import store_labels


@dataclass
class Imported:
    """What an import found, including labels that the project had already."""

    number: int | None = None
    """By which it can be undone. None in a dry run, and if it only repeats an earlier import."""
    boxed_frames: int = 0
    boxes: int = 0
    points: int = 0
    """Keypoints on those boxes, visible or hidden."""
    clipped_boxes: int = 0
    tagged_frames: int = 0
    out_of_body_frames: int = 0
    """Those that the files mark so, which are then hidden and kept from every use."""
    replaced_frames: int = 0
    """Frames that had other boxes or tags of the same classes before."""
    kept_frames: int = 0
    """Frames on which a person's labels were kept although the files say otherwise."""
    videos: list[str] = field(default_factory=list)
    """Those that got labels."""
    new_classes: list[str] = field(default_factory=list)
    new_videos: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed, by file and line."""


@dataclass(frozen=True)
class ImportOptions:
    """As `Project.import_labels` describes them."""

    classes: Sequence[str] | None = None
    video: str | None = None
    fps: float | None = None
    dry_run: bool = False
    overwrite: bool = False
    sheet: Path | None = None


def import_labels(
    store: Store,
    paths: Sequence[Path],
    label_format: str | None = None,
    classes: Sequence[str] | None = None,
    *,
    video: str | None = None,
    empty: bool | None = None,
    fps: float | None = None,
    dry_run: bool = False,
    overwrite: bool = False,
    sheet: Path | None = None,
) -> Imported:
    classes = _listed(classes)
    if sheet and sheet.suffix.lower() not in (".jpg", ".jpeg"):
        raise LabelError(f"{sheet}: a contact sheet is a JPEG picture. Give a name that ends in .jpg.")
    if not (sets := read_labels(paths, label_format, classes, empty)):
        raise LabelError("Nothing was given to import. Name a label file or a folder of them.")
    if fps is not None:
        check_rate(fps, sets)
    return import_sets(store, sets, ImportOptions(classes, video, fps, dry_run, overwrite, sheet))


def import_sets(store: Store, sets: Sequence[LabelSet], options: ImportOptions) -> Imported:
    if not store.file.exists() and any(labels.has_media for labels in sets):
        transaction = store.starting(keep=not options.dry_run)
    else:
        transaction = store.rehearsing() if options.dry_run else store.writing()
    with transaction as db:
        result = _import(db, sets, options)
    if options.dry_run:
        result.number = None
    return result


def _import(db: Transaction, sets: Sequence[LabelSet], options: ImportOptions) -> Imported:
    overwrite, sheet = options.overwrite, options.sheet
    old_classes, old_videos = class_names(db), {video.id for video in list_videos(db)}
    staged, named = stage(db, sets, Matcher(db, options.video, options.fps), _listed(options.classes))
    if sheet:
        write_sheet(db, sheet, staged)
    _refuse_misfits(staged, sheet)

    boxed = [each.boxes for frames in staged.boxes.values() for each in frames.values()]
    labelled = {*staged.boxes, *staged.tags, *staged.out_of_body}
    result = Imported(
        boxed_frames=len(boxed),
        boxes=sum(len(boxes.objects) for boxes in boxed),
        points=sum(int(np.count_nonzero(boxes.keypoints[..., 2])) for boxes in boxed),
        clipped_boxes=staged.clipped_boxes,
        tagged_frames=sum(int((each.tags != UNKNOWN).any(axis=1).sum()) for each in staged.tags.values()),
        out_of_body_frames=sum(
            int(within(staged.matcher.source(read_video(db, video_id)).frames, spans).sum())
            for video_id, spans in staged.out_of_body.items()
        ),
        videos=[video.name for video in list_videos(db) if video.id in labelled],
        new_classes=list(staged.classes[len(old_classes) :]),
        new_videos=[video.name for video in list_videos(db) if video.id not in old_videos],
    )
    if not (result.boxed_frames or result.tagged_frames or staged.out_of_body):
        if not staged.classes and any(labels.pictures for labels in sets):
            raise LabelError(f"{sets[0].path} has no boxes. To call its frames empty, say of what with --classes.")
        cause = staged.notes[-1] if staged.notes else f"{sets[0].path} has no labels."
        lost = any(labels.pictures or labels.videos or labels.timed for labels in sets)
        remedy = " `trocar add` their video first, or say with --video NAME which one it is." if lost else ""
        raise LabelError(f"{cause}\nNothing was imported.{remedy}")

    staged.notes += adopt_clocks(db, sets)
    staged.notes += restore_operations(db, sets, {*staged.boxes, *staged.tags})
    digest = staged.digest(overwrite, list(labels_by_id(db)))
    is_repeat = was_imported(db, digest)
    db.execute("SAVEPOINT labels")
    revision = begin_import(db, sets, overwrite, digest)
    changes = store_labels(db, revision, staged)
    if is_repeat and not changes.changed:
        db.execute("ROLLBACK TO labels")
    else:
        result.number = credit_import(db, revision, named, result.new_classes, result.new_videos)
    result.replaced_frames, result.kept_frames = len(changes.replaced), len(changes.kept)
    result.notes = staged.notes + changes.notes()
    return result


def _listed(classes: Sequence[str] | None) -> Sequence[str]:
    """Text is a sequence too, whose letters must not become classes."""
    return classes.split(",") if isinstance(classes, str) else classes or ()


def _refuse_misfits(staged: StagedLabels, sheet: Path | None) -> None:
    if staged.misfits:
        others = len(staged.misfits) - 1
        raise LabelError(
            f"{staged.misfits[0].message}{f' {others:,} more do not fit either.' if others else ''} "
            "Nothing was imported.\nCheck that the labels were drawn on these pictures, upright and at this size"
            + (f"; {sheet} shows them." if sheet else "; `--sheet FILE.jpg` shows them.")
        )
