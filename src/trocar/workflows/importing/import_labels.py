"""`import`: attach boxes and tags from label files to the project's frames, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet
from trocar.core.tags import UNKNOWN
from trocar.core.timed import Moments
from trocar.formats.reading import read_labels
from trocar.media.files import absolute
from trocar.project.classes import present_names
from trocar.project.imports import begin_import, credit_import, was_imported
from trocar.project.labels import class_names, labels_by_id, merge_classes
from trocar.project.splits import within
from trocar.project.store import Store, Transaction
from trocar.project.videos import list_videos, read_video, set_fps
from trocar.workflows.importing.clocks import check_rate
from trocar.workflows.importing.contact_sheet import write_sheet
from trocar.workflows.importing.matching import Matcher
from trocar.workflows.importing.out_of_body import means_out_of_body
from trocar.workflows.importing.returning import restore_operations
from trocar.workflows.importing.staging import StagedLabels
from trocar.workflows.importing.storing import store_labels


@dataclass
class Imported:
    """What an import found, including labels that the project had already."""

    number: int | None = None
    """By which it can be undone. None in a dry run, and if it only repeats an earlier import."""
    boxed_frames: int = 0
    boxes: int = 0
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
    staged, named = _stage(db, sets, options)
    if sheet:
        write_sheet(db, sheet, staged)
    _refuse_misfits(staged, sheet)

    boxed = [each.boxes for frames in staged.boxes.values() for each in frames.values()]
    labelled = {*staged.boxes, *staged.tags, *staged.out_of_body}
    result = Imported(
        boxed_frames=len(boxed),
        boxes=sum(len(boxes.objects) for boxes in boxed),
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
        cause = staged.notes[-1] if staged.notes else f"{sets[0].path} has no labels."
        lost = any(labels.pictures or labels.videos or labels.timed for labels in sets)
        remedy = " `trocar add` their video first, or say with --video NAME which one it is." if lost else ""
        raise LabelError(f"{cause}\nNothing was imported.{remedy}")

    staged.notes += _adopt_clocks(db, sets)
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


def _stage(db: Transaction, sets: Sequence[LabelSet], options: ImportOptions) -> tuple[StagedLabels, set[str]]:
    """Also the classes that the files name, which are added if they are new.

    Boxes whose format does not list the classes that were looked for cover those that any such file names, and those
    that the user names. Without these, they assume that the project's other classes are absent.
    """
    looked_for = options.classes or ()
    spellings = [_spelt(db, labels.classes) for labels in sets]
    unlisted = [name for labels in sets if not labels.declares_classes for name in (*labels.classes, *looked_for)]
    stated = _spelt(db, [name.strip() for name in unlisted])
    staged = StagedLabels(Matcher(db, options.video, options.fps), class_names(db))
    for labels, names in zip(sets, spellings, strict=True):
        covered = np.isin(staged.classes, names if labels.declares_classes else stated)
        staged.gather(labels, names, covered, assumed=~covered & (not labels.declares_classes and not looked_for))
    return staged, {name for name in chain(stated, *spellings) if not means_out_of_body(name)}


def _spelt(db: Transaction, names: Sequence[str]) -> list[str]:
    """As the project spells them, adding the classes that are new. Out of body is no class."""
    instruments = iter(merge_classes(db, present_names(db, [name for name in names if not means_out_of_body(name)])))
    return [name if means_out_of_body(name) else next(instruments) for name in names]


def _adopt_clocks(db: Transaction, sets: Sequence[LabelSet]) -> list[str]:
    """A file that gives both the numbers and the times of its own pictures tells how many numbers make a second."""
    rates = {
        absolute(each.media.parent): round(float(each.numbers.max() / each.times.max()), 6)
        for labels in sets
        for each in labels.timed
        if isinstance(each, Moments) and each.media and each.numbers is not None and each.times is not None
        if each.times.any()
    }
    notes = []
    for video in list_videos(db):
        if (fps := rates.get(video.path, video.fps)) != video.fps:
            set_fps(db, video, fps)
            notes.append(f"{video.name} runs at {fps:g} frames a second, as its labels say.")
    return notes


def _refuse_misfits(staged: StagedLabels, sheet: Path | None) -> None:
    if staged.misfits:
        others = len(staged.misfits) - 1
        raise LabelError(
            f"{staged.misfits[0].message}{f' {others:,} more do not fit either.' if others else ''} "
            "Nothing was imported.\nCheck that the labels were drawn on these pictures, upright and at this size"
            + (f"; {sheet} shows them." if sheet else "; `--sheet FILE.jpg` shows them.")
        )
