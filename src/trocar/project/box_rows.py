"""Boxes as rows of the store. Points are JSON under their names' keys, so that naming other points loses none."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trocar.core.arrays import Floats
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.keypoints import NO_POINT, UNLABELLED, KeypointSchema
from trocar.core.labels import class_key

BOX_COLUMNS = "x1, y1, x2, y2, score, is_ignored, track, points"


@dataclass(frozen=True)
class BoxRows:
    """A row is a class's id and the `BOX_COLUMNS`. A box has only the points that its class has."""

    label_of: Mapping[int, int]
    schema: KeypointSchema

    def encode(self, boxes: Boxes) -> Iterator[tuple[float | str | None, ...]]:
        class_ids = list(self.label_of)
        columns = (boxes.labels, boxes.xyxy, boxes.scores, boxes.ignore, boxes.tracks, boxes.keypoints)
        for label, xyxy, score, ignore, track, points in zip(*(column.tolist() for column in columns), strict=True):
            text = self._text(label, points) if points else None
            yield class_ids[label], *xyxy, score, ignore, None if track == NO_TRACK else track, text

    def decode(self, rows: Sequence[Sequence[Any]]) -> Boxes:
        if not rows:
            return Boxes.of()
        class_ids, *_, scores, ignore, tracks, texts = zip(*rows, strict=True)
        labels = [self.label_of[class_id] for class_id in class_ids]
        numbers = [NO_TRACK if track is None else track for track in tracks]
        keypoints = self._points(labels, texts) if self._keys and any(texts) else None
        return Boxes.of([row[1:5] for row in rows], labels, scores, ignore, numbers, keypoints)

    @cached_property
    def _keys(self) -> list[str]:
        return [class_key(name) for name in self.schema.names]

    def _text(self, label: int, points: list[list[float]]) -> str | None:
        labelled = {
            key: [None, None, visibility] if math.isnan(x + y) else [x, y, visibility]
            for k, (key, (x, y, visibility)) in enumerate(zip(self._keys, points, strict=True))
            if visibility != UNLABELLED and self.schema.mask[label, k]
        }
        return json.dumps(labelled) if labelled else None

    def _points(self, labels: list[int], texts: Sequence[str | None]) -> Floats:
        stored = (json.loads(text or "{}") for text in texts)
        keypoints = np.array([[points.get(key, NO_POINT) for key in self._keys] for points in stored], np.float64)
        keypoints[~self.schema.mask[labels]] = NO_POINT
        return keypoints
