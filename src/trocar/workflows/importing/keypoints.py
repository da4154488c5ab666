"""What becomes of a file's keypoints on their way into a project."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.core.keypoints import HIDDEN, KeypointSchema, padded_keypoints
from trocar.core.labels import LabelSet


def _is_numbered(name: str) -> bool:
    return bool(re.fullmatch(r"point_\d+(_[lr])?", name))


def points_named(labels: LabelSet, names: Sequence[str], known: Mapping[str, Sequence[str]]) -> LabelSet:
    """Points that a file only numbers are those of their class, in order, if the project has named as many."""
    old = labels.keypoints
    by_class = [
        tuple(own)
        if (own := known.get(name)) and len(own) == len(points) and all(map(_is_numbered, points))
        else points
        for name, points in zip(names, old.by_class, strict=False)
    ]
    if (new := KeypointSchema(tuple(by_class))) == old:
        return labels
    sources = np.full((len(names), len(new.names)), len(old.names))
    for label, (ours, theirs) in enumerate(zip(new.by_class, old.by_class, strict=True)):
        sources[label, [*map(new.names.index, ours)]] = [*map(old.names.index, theirs)]

    def named(boxes: Boxes) -> Boxes:
        keypoints = padded_keypoints(boxes.keypoints, len(old.names) + 1)
        return replace(boxes, keypoints=keypoints[np.arange(len(boxes))[:, None], sources[boxes.labels]])

    return replace(labels, keypoints=new, pictures=[replace(each, boxes=named(each.boxes)) for each in labels.pictures])


def hidden_outside(boxes: Boxes, size: Size) -> Boxes:
    """A point beyond the picture's edge cannot be seen, whatever its file says."""
    if not boxes.keypoints.size:
        return boxes
    keypoints = boxes.keypoints.copy()
    keypoints[((keypoints[..., :2] < 0) | (keypoints[..., :2] > size)).any(axis=2), 2] = HIDDEN
    return replace(boxes, keypoints=keypoints)
