"""Adaptive sampling of a video: the network runs on key frames, and between two only if something moved far."""

from collections.abc import Container, Iterable, Iterator

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes, box_iou
from trocar.core.detector import Detector
from trocar.core.parallel import chunks
from trocar.runtime.association import FLOOR

_NEARBY_IOU = 0.3
_BATCH = 4  # key frames; the pictures between them wait in memory

type _Run = list[tuple[int, Picture]]


def detect_adaptively(
    detector: Detector, pictures: Iterable[tuple[int, Picture]], keys: Container[int], threshold: float
) -> Iterator[tuple[int, Picture, Boxes]]:
    """The frames that were looked at, in order, with boxes down to what a tracker can use."""
    floor, before = FLOOR * threshold, None
    for batch in chunks(_up_to(keys, pictures), _BATCH):
        found = detector.detect([run[-1][1] for run in batch], floor)
        for (*between, key), boxes in zip(batch, found, strict=True):
            if between and before is not None and _moved_far(before, boxes, threshold):
                closer = detector.detect([picture for _, picture in between], floor)
                yield from ((*each, own) for each, own in zip(between, closer, strict=True))
            yield *key, boxes
            before = boxes


def _up_to(keys: Container[int], pictures: Iterable[tuple[int, Picture]]) -> Iterator[_Run]:
    run: _Run = []
    for frame, picture in pictures:
        run.append((frame, picture))
        if frame in keys:
            yield run
            run = []


def _moved_far(a: Boxes, b: Boxes, threshold: float) -> bool:
    """Whether a confident box of either frame has none of its class near it on the other."""
    near = (box_iou(a.xyxy, b.xyxy) >= _NEARBY_IOU) & (a.labels[:, None] == b.labels)
    return not (near.any(axis=1)[a.scores >= threshold].all() and near.any(axis=0)[b.scores >= threshold].all())
