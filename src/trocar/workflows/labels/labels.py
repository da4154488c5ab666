"""`project.labels`: boxes and tags as Python objects, by the names of videos and classes."""

from __future__ import annotations  # or `inspect.signature` would fail on the types that load late

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np

from trocar.core.choices import Split
from trocar.core.tags import intervals_from_tags
from trocar.project.labels import class_names
from trocar.project.point_names import read_schema
from trocar.project.splits import Footage, footage_of
from trocar.project.store import Transaction
from trocar.project.videos import Video, find_videos, list_videos
from trocar.runtime.results import Detections, data_frame
from trocar.workflows.arguments import Names, as_name, flattened
from trocar.workflows.part import ProjectPart

if TYPE_CHECKING:
    import pandas as pd

    from trocar.workflows.importing.import_labels import Imported
    from trocar.workflows.labels.given import GivenBox, GivenTag


class BoxedFrame(NamedTuple):
    video: str
    frame: int
    time: float
    operation: str
    split: Split
    boxes: Detections
    boxed_classes: list[str]
    """Those of which `boxes` holds every instance, possibly none. Any other class may be there unboxed."""


class Tag(NamedTuple):
    video: str
    name: str
    present: bool
    frames: range
    """It says nothing of the frames that a step passes over."""


class Labels(ProjectPart):
    """Reading gives what training and scoring see: nothing out of body, and pictures with their masks.

    Writing is an import: all or nothing, listed by `imports`, and undone by its number.
    """

    def boxes(self, *names: Names) -> list[BoxedFrame]:
        """The boxed frames of videos or operations, by default of all. Empty frames are among them."""
        from trocar.media.on_demand import OnDemand

        boxed = []
        with self._store.reading() as db:
            classes = class_names(db)
            for split, part in _footage(db, names):
                pictures, video = OnDemand(part.source), part.video
                for frame, boxes in part.labels.boxes.items():
                    time = float(part.times[part.frames.searchsorted(frame)])
                    found = Detections.on(partial(pictures.picture, frame), boxes, classes, part.labels.keypoints.names)
                    covered = [classes[label] for label in np.flatnonzero(part.labels.covered[frame])]
                    boxed.append(BoxedFrame(video.name, frame, time, video.operation, split, found, covered))
        return boxed

    def tags(self, *names: Names) -> list[Tag]:
        """The tags of videos or operations, as they were given. A frame that none of them covers is unknown."""
        with self._store.reading() as db:
            classes = class_names(db)
            return [
                Tag(part.video.name, classes[each.label], each.present, each.frames)
                for _, part in _footage(db, names)
                for each in intervals_from_tags(part.frames, part.labels.tags(part.frames))
            ]

    def to_pandas(self, *names: Names) -> pd.DataFrame:
        """One row a box, so without the empty frames."""
        place = ("video", "frame", "time", "operation", "split")
        rows = (
            dict(zip(place, each, strict=False)) | {"ignore": ignore} | box
            for each in self.boxes(*names)
            for box, ignore in zip(each.boxes.to_dicts(), each.boxes.ignore.tolist(), strict=True)
        )
        with self._store.reading() as db:
            point_names = read_schema(db).names
        return data_frame(rows, (*place, "ignore"), point_names)

    def write(
        self,
        video: str | Video,
        boxes: Mapping[int, Iterable[GivenBox]] | None = None,
        tags: Iterable[GivenTag] = (),
        *,
        classes: Sequence[str] | None = None,
        overwrite: bool = False,
    ) -> Imported:
        """Store labels that a person has made or checked.

        `boxes` maps a frame to all its boxes, each `(name, (x1, y1, x2, y2))` or a `Detection`; none means empty.
        A third item gives its keypoints, as in `{"tip": (x, y)}`, or `(x, y, False)` for one that is hidden.
        `tags` are `(name, present, frames)`, or each a `Tag`. `classes` are those that were looked for in boxing.
        """
        from trocar.workflows.importing.import_labels import ImportOptions, import_sets
        from trocar.workflows.labels.given import label_sets

        options = ImportOptions(classes=classes, video=as_name(video), overwrite=overwrite)
        return import_sets(self._store, label_sets(as_name(video), boxes or {}, tags), options)


def _footage(db: Transaction, names: Sequence[Names]) -> Iterator[tuple[Split, Footage]]:
    videos = list_videos(db)
    named = dict.fromkeys(each for name in flattened(names) for each in find_videos(videos, name))
    for video in named if names else videos:
        yield from ((split, part) for split in get_args(Split) if (part := footage_of(db, video, split)))
