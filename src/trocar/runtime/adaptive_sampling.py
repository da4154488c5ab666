"""Adaptive sampling of a video: the network runs on key frames, and between two only if something moved far."""

from collections.abc import Container, Iterable, Iterator, Sequence

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes, box_iou
from trocar.core.detector import Detector
from trocar.core.parallel import chunks, split_after
from trocar.runtime.association import FLOOR

MOST_STEPS = 5
"""From one key frame to the next, where something moves fast."""
_NEARBY_IOU = 0.3
_BATCH = 4  # key frames; the pictures between them wait in memory


def detect_adaptively(
    detector: Detector, frames: Iterable[tuple[int, Picture]], keys: Container[int], threshold: float
) -> Iterator[tuple[int, Picture, Boxes]]:
    """The frames that were looked at, in order, with boxes down to what a tracker can use."""

    def look(chosen: Sequence[tuple[int, Picture]]) -> Iterator[tuple[int, Picture, Boxes]]:
        numbers, pictures = zip(*chosen, strict=True)
        return zip(numbers, pictures, detector.detect(pictures, FLOOR * threshold), strict=True)

    before = None
    for batch in chunks(split_after(frames, lambda each: each[0] in keys, MOST_STEPS), _BATCH):
        for (*between, _), (key, picture, boxes) in zip(batch, look([run[-1] for run in batch]), strict=True):
            if between and before is not None and _moved_far(before, boxes, threshold):
                yield from look(between)
            yield key, picture, boxes
            before = boxes


def _moved_far(a: Boxes, b: Boxes, threshold: float) -> bool:
    """Whether a confident box of either frame has none of its class near it on the other."""
    near = (box_iou(a.xyxy, b.xyxy) >= _NEARBY_IOU) & (a.labels[:, None] == b.labels)
    return not (near.any(axis=1)[a.scores >= threshold].all() and near.any(axis=0)[b.scores >= threshold].all())
