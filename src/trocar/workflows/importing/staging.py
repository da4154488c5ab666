"""What the files of one import say about the project's frames, checked against the pictures and each other."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from trocar.core.arrays import Bools, Ints
from trocar.core.boxes import Boxes
from trocar.core.errors import LabelError
from trocar.core.keypoints import KeypointSchema, padded_keypoints
from trocar.core.labels import BoxedPicture, LabelSet, TaggedVideo
from trocar.core.tags import PRESENT, UNKNOWN, Tags
from trocar.core.words import counted
from trocar.formats.keypoints import in_schema
from trocar.project.classes import present_names
from trocar.project.completion import completed
from trocar.project.labels import class_names, merge_classes
from trocar.project.point_names import read_schema, with_names
from trocar.project.store import Transaction
from trocar.project.videos import Video
from trocar.workflows.importing.keypoints import hidden_outside, points_named
from trocar.workflows.importing.matching import Matcher
from trocar.workflows.importing.out_of_body import means_out_of_body, out_of_body_stretches


class StagedBoxes(NamedTuple):
    boxes: Boxes
    covered: Bools
    where: str
    assumed: Bools
    """The covered classes that the files never name."""


class StagedTags(NamedTuple):
    frames: Ints
    tags: Tags
    where: str


class Misfit(NamedTuple):
    """Boxes that were drawn on a picture of another size."""

    video_id: int
    frame: int
    boxes: Boxes
    message: str


@dataclass
class StagedLabels:
    """Keyed by the videos' ids, with labels that point into `classes`. Gathering them stores no label."""

    matcher: Matcher
    classes: Sequence[str]
    keypoints: KeypointSchema
    """The project's, once it has the `point_names`."""
    point_names: dict[str, list[str]]
    """By class, those that the files list."""
    boxes: dict[int, dict[int, StagedBoxes]] = field(default_factory=lambda: defaultdict(dict))
    tags: dict[int, StagedTags] = field(default_factory=dict)
    out_of_body: dict[int, list[range]] = field(default_factory=lambda: defaultdict(list))
    misfits: list[Misfit] = field(default_factory=list)
    clipped_boxes: int = 0
    notes: list[str] = field(default_factory=list)

    def gather(self, labels: LabelSet, names: Sequence[str], stated: Bools, assumed: Bools) -> None:
        """`names` are the set's classes as the project spells them. Its boxes cover the stated and assumed classes."""
        labels = self.matcher.placed(labels)
        self.notes += labels.notes
        covered = stated | assumed
        for video, pictures in self.matcher.pictures(labels):
            exists = np.isin([frame for frame, _ in pictures], self.matcher.source(video).frames if video else [])
            if not exists.all():
                first, skipped = pictures[int(exists.argmin())][1], counted(int((~exists).sum()), "picture")
                self.notes.append(
                    f"{first.where}: skipped {skipped} that the project does not have, such as {first.target}."
                )
            for (frame, picture), found in zip(pictures, exists, strict=True):
                if video and found and covered.any():
                    ours = replace(picture, boxes=in_schema(picture.boxes, labels.keypoints, self.keypoints))
                    self._gather_boxes(video, frame, ours, names, covered, assumed)
        for tagged in labels.videos:
            if video := self.matcher.video(tagged.video, labels.path):
                self._gather_tags(video, tagged, names)
            else:
                self.notes.append(f"{tagged.where}: skipped, since no video is called {tagged.video}.")

    def digest(self, *context: object) -> str:
        """The same for two imports that say the same of the same frames, in the same context."""
        digest = hashlib.sha256(repr((context, [*self.out_of_body.items()], *self.point_names.items())).encode())
        for video_id, frames in self.boxes.items():
            for frame, each in frames.items():
                for column in (np.array([video_id, frame]), *vars(each.boxes).values(), each.covered, each.assumed):
                    digest.update(column.tobytes())
        for video_id, tagged in self.tags.items():
            digest.update(np.array(video_id).tobytes() + tagged.frames.tobytes() + tagged.tags.tobytes())
        return digest.hexdigest()

    def _gather_boxes(
        self, video: Video, frame: int, picture: BoxedPicture, names: Sequence[str], covered: Bools, assumed: Bools
    ) -> None:
        drawn, size = picture.boxes.renamed(names, self.classes), self.matcher.source(video).size(frame)
        if picture.size not in (None, size):
            message = f"{picture.where} is for a picture of {picture.size}, but {video.name} frame {frame} is {size}."
            self.misfits.append(Misfit(video.id, frame, drawn, message))
            return
        boxes = drawn.clipped(size)
        inside = boxes.areas > 0
        self.clipped_boxes += int(((boxes.xyxy != drawn.xyxy).any(axis=1) & inside).sum())
        if not inside.all():
            skipped = counted(int((~inside).sum()), "box")
            self.notes.append(f"{picture.where}: skipped {skipped} with no area inside the picture.")
        boxes = hidden_outside(boxes[inside], size)
        if other := self.boxes[video.id].get(frame):
            stated, other_stated = covered & ~assumed, other.covered & ~other.assumed
            boxes, earlier = completed(boxes, other.boxes), completed(other.boxes, boxes)
            if differing_classes(boxes, earlier, stated & other_stated).any():
                raise _contradiction(other.where, picture.where, f"{video.name} frame {frame} different boxes")
            boxes, covered = Boxes.join([earlier, boxes[~other_stated[boxes.labels]]]), covered | other.covered
            assumed = covered & ~stated & ~other_stated
        self.boxes[video.id][frame] = StagedBoxes(boxes, covered, picture.where, assumed)

    def _gather_tags(self, video: Video, tagged: TaggedVideo, names: Sequence[str]) -> None:
        frames = self.matcher.source(video).frames
        exists = np.isin(tagged.frames, frames)
        self._compare_clocks(video, frames, tagged, exists)
        tags = np.full((len(frames), len(self.classes)), UNKNOWN, np.int8)
        rows = np.searchsorted(frames, tagged.frames[exists])
        for name, column in zip(names, tagged.tags.T, strict=True):
            if means_out_of_body(name):
                self.out_of_body[video.id] += out_of_body_stretches(tagged.frames, column == PRESENT, video.fps)
            else:
                label = self.classes.index(name)  # merged classes share one
                tags[rows, label] = np.maximum(tags[rows, label], column[exists])
        if other := self.tags.get(video.id):
            if (clash := ((tags != other.tags) & (np.minimum(tags, other.tags) != UNKNOWN)).any(axis=1)).any():
                raise _contradiction(other.where, tagged.where, f"{video.name} frame {frames[clash][0]} different tags")
            tags = np.maximum(tags, other.tags)
        self.tags[video.id] = StagedTags(frames, tags, tagged.where)

    def _compare_clocks(self, video: Video, frames: Ints, tagged: TaggedVideo, exists: Bools) -> None:
        if 2 * exists.sum() < min(len(exists), len(frames)):
            raise LabelError(
                f"{tagged.where}: {video.name} has only {exists.sum():,} of these {len(exists):,} frames, so the two "
                "count frames differently or do not belong together. Nothing was imported.\n"
                "If the pictures are one a second, `trocar add` them with --fps 1, and give the tags' own rate here, "
                "as in --fps 25."
            )
        if not exists.all():
            skipped, first = counted(int((~exists).sum()), "row"), tagged.frames[~exists][0]
            self.notes.append(
                f"{tagged.where}: skipped {skipped} for frames that {video.name} does not have, such as {first}."
            )
        if len(tagged.frames) > 1 and frames[-1] >= tagged.frames[-1] + np.diff(tagged.frames).min():
            self.notes.append(
                f"{tagged.where}: its tags end at frame {tagged.frames[-1]}, and {video.name} goes on to frame "
                f"{frames[-1]}. The rest stays untagged."
            )


def stage(
    db: Transaction, sets: Sequence[LabelSet], matcher: Matcher, looked_for: Sequence[str] = ()
) -> tuple[StagedLabels, set[str]]:
    """Also the classes that the files name, which are added if they are new.

    Boxes whose format does not list the classes that were looked for cover those that any such file names, and those
    in `looked_for`. Without these, they assume that the project's other classes are absent.
    """
    spellings = [_spelt(db, labels.classes) for labels in sets]
    unlisted = [name for labels in sets if not labels.declares_classes for name in (*labels.classes, *looked_for)]
    stated = _spelt(db, [name.strip() for name in unlisted])
    classes, schema = class_names(db), read_schema(db)
    sets = [points_named(*pair, schema.to_dict(classes)) for pair in zip(sets, spellings, strict=True)]
    point_names: dict[str, list[str]] = {}
    for labels, names in zip(sets, spellings, strict=True):
        for name, points in labels.keypoints.to_dict(names).items():
            point_names[name] = [*dict.fromkeys([*point_names.get(name, ()), *points])]
    keypoints = with_names(schema, [point_names.get(name, ()) for name in classes])
    staged = StagedLabels(matcher, classes, keypoints, point_names)
    for labels, names in zip(sets, spellings, strict=True):
        covered = np.isin(staged.classes, names if labels.declares_classes else stated)
        staged.gather(labels, names, covered, assumed=~covered & (not labels.declares_classes and not looked_for))
    return staged, {name for name in chain(stated, *spellings) if not means_out_of_body(name)}


def _spelt(db: Transaction, names: Sequence[str]) -> list[str]:
    """As the project spells them, adding the classes that are new. Out of body is no class."""
    instruments = iter(merge_classes(db, present_names(db, [name for name in names if not means_out_of_body(name)])))
    return [name if means_out_of_body(name) else next(instruments) for name in names]


def differing_classes(a: Boxes, b: Boxes, among: Bools) -> Bools:
    """Per class, whether the two have different boxes of it, in whatever order."""
    columns = max(a.keypoints.shape[1], b.keypoints.shape[1])

    def rows(boxes: Boxes, label: int) -> list[list[float]]:
        points = padded_keypoints(boxes.keypoints, columns).reshape(len(boxes), 3 * columns)
        table = np.column_stack([boxes.xyxy, boxes.scores, boxes.ignore, boxes.tracks, np.fmax(points, -np.inf)])
        return sorted(table[boxes.labels == label].tolist())

    differing = np.zeros_like(among)
    for label in {*a.labels.tolist(), *b.labels.tolist()}:
        differing[label] = among[label] and rows(a, label) != rows(b, label)
    return differing


def _contradiction(one: str, other: str, what: str) -> LabelError:
    return LabelError(f"{one} and {other} give {what}. Nothing was imported.\nImport only the one that is right.")
