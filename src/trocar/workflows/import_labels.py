"""`import`: attach boxes and tags from label files to the project's frames, all or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from trocar.core.arrays import Bools
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.labels import BoxedPicture, LabelSet, TaggedVideo
from trocar.core.tags import UNKNOWN, intervals_from_tags
from trocar.core.words import counted
from trocar.formats.reading import read_labels
from trocar.project.labels import VideoLabels, begin_import, class_names, merge_classes, write_boxes, write_tags
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, list_videos
from trocar.workflows.matching import Matcher


@dataclass
class Imported:
    """What an import found. Labels that the project had already are counted, but not stored twice."""

    boxed_frames: int = 0
    boxes: int = 0
    clipped_boxes: int = 0
    tagged_frames: int = 0
    replaced_frames: int = 0
    """Frames that had other boxes of the same classes before."""
    new_classes: list[str] = field(default_factory=list)
    new_videos: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed, by file and line."""


def import_labels(store: Store, paths: Sequence[Path]) -> Imported:
    sets = read_labels(paths)
    if any(picture.media for labels in sets for picture in labels.pictures):
        store.create()
    with store.writing() as db:
        return _Import(db, sets).run()


class _Import:
    def __init__(self, db: Transaction, sets: Sequence[LabelSet]) -> None:
        self.db, self.sets = db, sets
        self.matcher = Matcher(db)
        self.revision = cache(lambda: begin_import(db, sets))  # an import that changes nothing leaves no trace
        self.result = Imported(notes=[note for labels in sets for note in labels.notes])
        self.claims: dict[tuple[int, int], list[tuple[Boxes, Bools, str]]] = defaultdict(list)

    def run(self) -> Imported:
        old_classes, old_videos = class_names(self.db), {video.id for video in list_videos(self.db)}
        spellings = [merge_classes(self.db, labels.classes) for labels in self.sets]
        classes = class_names(self.db)
        for labels, names in zip(self.sets, spellings, strict=True):
            covered = np.isin(classes, names) | (not labels.declares_classes)
            for video, pictures in self.matcher.pictures(labels):
                self._attach_boxes(video, pictures, names, classes, covered)
            for tagged in labels.videos:
                self._attach_tags(self.matcher.video(tagged.video, labels.path), tagged, names, classes)
        if not self.result.boxed_frames and not self.result.tagged_frames:
            cause = self.result.notes[-1] if self.result.notes else f"{self.sets[0].path} has no labels."
            raise LabelError(
                f"{cause}\nNothing was imported. `trocar add` the videos first; `trocar status` names them."
            )
        self.result.new_classes = classes[len(old_classes) :]
        self.result.new_videos = [video.name for video in list_videos(self.db) if video.id not in old_videos]
        return self.result

    def _attach_boxes(
        self,
        video: Video | None,
        pictures: Sequence[tuple[int, BoxedPicture]],
        names: Sequence[str],
        classes: Sequence[str],
        covered: Bools,
    ) -> None:
        exists = np.isin([frame for frame, _ in pictures], self.matcher.source(video).frames if video else [])
        if not exists.all():
            first = pictures[int(exists.argmin())][1]
            self.result.notes.append(
                f"{first.where}: skipped {counted(int((~exists).sum()), 'picture')} "
                f"that the project does not have, such as {first.target}."
            )
        if video is None or not covered.any():
            return
        before = VideoLabels.read(self.db, video.id)
        changed = {}
        for frame, picture in (pair for pair, found in zip(pictures, exists, strict=True) if found):
            boxes = self._fitted(picture, video, frame).renamed(names, classes)
            boxes = boxes[np.argsort(boxes.labels, kind="stable")]  # the order in which the store gives them back
            self._claim(video, frame, boxes, covered, picture.where)
            was_covered = before.covered.get(frame, np.zeros_like(covered))
            old = before.boxes.get(frame, Boxes.of())
            if (covered & ~was_covered).any() or old[covered[old.labels]] != boxes:
                changed[frame] = (boxes, covered)
                self.result.replaced_frames += _differ(old, boxes, covered & was_covered)
        if changed:
            write_boxes(self.db, self.revision(), video.id, changed)

    def _fitted(self, picture: BoxedPicture, video: Video, frame: int) -> Boxes:
        size = self.matcher.source(video).size(frame)
        if picture.size not in (None, size):
            raise LabelError(
                f"{picture.where} is for a picture of {picture.size}, but {video.name} frame {frame} is {size}. "
                "Nothing was imported.\nCheck that the labels were drawn on these pictures, upright and at this size."
            )
        boxes = picture.boxes.clipped(size)
        inside = boxes.areas > 0
        self.result.clipped_boxes += int(((boxes.xyxy != picture.boxes.xyxy).any(axis=1) & inside).sum())
        if not inside.all():
            skipped = counted(int((~inside).sum()), "box")
            self.result.notes.append(f"{picture.where}: skipped {skipped} with no area inside the picture.")
        return boxes[inside]

    def _claim(self, video: Video, frame: int, boxes: Boxes, covered: Bools, where: str) -> None:
        """Two files of one import may add to a frame or repeat it, but there is no telling which is right."""
        claims = self.claims[video.id, frame]
        for other_boxes, other_covered, other in claims:
            if _differ(boxes, other_boxes, covered & other_covered):
                raise LabelError(
                    f"{other} and {where} give {video.name} frame {frame} different boxes. Nothing was imported.\n"
                    "Import only the one that is right."
                )
        already = np.any([other_covered for _, other_covered, _ in claims] or [np.zeros_like(covered)], axis=0)
        self.result.boxed_frames += not claims
        self.result.boxes += int((~already[boxes.objects.labels]).sum())
        claims.append((boxes, covered, where))

    def _attach_tags(
        self, video: Video | None, tagged: TaggedVideo, names: Sequence[str], classes: Sequence[str]
    ) -> None:
        if video is None:
            self.result.notes.append(f"{tagged.where}: skipped, since no video is called {tagged.video}.")
            return
        exists = np.isin(tagged.frames, self.matcher.source(video).frames)
        if 2 * exists.sum() < min(len(exists), video.frames):
            raise LabelError(
                f"{tagged.where}: {video.name} has only {exists.sum():,} of these {len(exists):,} frames, so the two "
                "count frames differently or do not belong together. Nothing was imported.\n"
                "Add the whole video, or pictures that keep its frame numbers."
            )
        if not exists.all():
            missing = counted(int((~exists).sum()), "row")
            self.result.notes.append(f"{tagged.where}: skipped {missing} for frames that {video.name} does not have.")
        frames = tagged.frames[exists]
        tags = np.full((len(frames), len(classes)), UNKNOWN, np.int8)
        tags[:, [classes.index(name) for name in names]] = tagged.tags[exists]
        self.result.tagged_frames += int((tags != UNKNOWN).any(axis=1).sum())
        tags[tags == VideoLabels.read(self.db, video.id).tags(frames)] = UNKNOWN
        if intervals := intervals_from_tags(frames, tags):
            write_tags(self.db, self.revision(), video.id, intervals)


def _differ(a: Boxes, b: Boxes, classes: Bools) -> bool:
    return a[classes[a.labels]] != b[classes[b.labels]]
