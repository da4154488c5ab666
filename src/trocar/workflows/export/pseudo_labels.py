"""A detector's boxes on training frames that nobody has boxed, for export."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.cost import whole_seconds
from trocar.core.detector import Detector
from trocar.core.keypoints import KeypointSchema
from trocar.core.labels import class_key
from trocar.core.tags import PRESENT
from trocar.formats.keypoints import in_schema
from trocar.media.masked import MaskedSource, hide_points
from trocar.project.frames import LabelledFrame, labelled_frames
from trocar.project.splits import footage
from trocar.project.store import Transaction
from trocar.runtime.proposals import Proposals
from trocar.training.pseudo_labels.labeller import PseudoLabeller
from trocar.workflows.inference.detect import detect_stream


def unboxed_frames(db: Transaction, for_a_model: bool) -> list[LabelledFrame]:
    """The unboxed training frames on which a person has confirmed a box.

    A model also gets every still, and of a video one frame a second: those between would add little but bulk.
    """
    chosen = []
    for part in footage(db, "train"):
        frames = part.frames if for_a_model else part.frames[:0]
        if for_a_model and part.video.kind == "video":
            frames = frames[np.unique(whole_seconds(part.times), return_index=True)[1]]
        frames = np.union1d(frames, np.array([*part.labels.confirmed], np.int64))
        chosen += labelled_frames(part, frames[~part.labels.is_boxed(frames)])
    return chosen


def model_labelled(
    detector: Detector,
    classes: Sequence[str],
    keypoints: KeypointSchema,
    labeller: PseudoLabeller,
    pictures: Iterable[tuple[LabelledFrame, Picture]],
) -> Iterator[tuple[LabelledFrame, Picture]]:
    """The frames that get a box. Finding nothing is no evidence that a frame is empty."""
    theirs, ours = ([class_key(name) for name in names] for names in (detector.classes, classes))
    for each, picture, found in detect_stream(detector, pictures, labeller.config.plausible):
        boxes = in_schema(found.renamed(theirs, ours), detector.keypoints, keypoints).clipped(Size.of(picture))
        known = labeller.label(
            Proposals.from_boxes(boxes[boxes.areas > 0], len(ours), keypoints), each.known, np.isin(ours, theirs)
        )
        if labels := known.boxes.objects.labels.tolist():
            tags = np.where(np.isin(range(len(ours)), labels), PRESENT, known.tags).astype(np.int8)
            shown = hide_points(known.boxes, each.source.rectangles if isinstance(each.source, MaskedSource) else ())
            yield replace(each, known=replace(known, boxes=shown, tags=tags)), picture
