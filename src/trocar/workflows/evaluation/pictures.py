"""The frames with the most errors, each wrong box marked with its kind."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from trocar.core.boxes import Boxes
from trocar.media.overlay import Colour, draw_boxes
from trocar.media.writing import encode_jpeg
from trocar.metrics.errors import Error
from trocar.project.frames import LabelledFrame
from trocar.runtime.preprocess import input_size, resize

_WORST_FRAMES = 6
_PICTURE_SIZE = 512
_RIGHT, _WRONG = (86, 200, 255), (255, 232, 60)


def worst_frames(
    found: Mapping[LabelledFrame, Boxes], errors: Sequence[Error], classes: Sequence[str], threshold: float
) -> list[tuple[str, bytes]]:
    """Captioned JPEGs. The worst frame of each kind of error comes first, so that every kind is shown."""
    by_frame, by_id = defaultdict(list), {each.key: each for each in found}
    for error in errors:
        by_frame[error.frame].append(error)
    ranked = sorted(by_frame, key=lambda key: -len(by_frame[key]))
    of_each_kind = {error.kind: key for key in reversed(ranked) for error in by_frame[key]}
    return [
        (
            f"{key}: {'; '.join(_words(error, classes) for error in by_frame[key])}.",
            _truth_above_detections(by_id[key], found[by_id[key]], by_frame[key], classes, threshold),
        )
        for key in list(dict.fromkeys([*of_each_kind.values(), *ranked]))[:_WORST_FRAMES]
    ]


def _words(error: Error, classes: Sequence[str]) -> str:
    if error.kind.startswith("wrong class"):
        return f"{error.kind}, {classes[error.found.labels[0]]} for {classes[error.truth.labels[0]]}"
    return f"{error.kind}, {classes[(error.found or error.truth).labels[0]]}"


def _truth_above_detections(
    frame: LabelledFrame, found: Boxes, errors: Sequence[Error], classes: Sequence[str], threshold: float
) -> bytes:
    def colour_of(label: int) -> Colour:
        return _RIGHT if label < len(classes) else _WRONG

    size = frame.source.size(frame.frame)
    shown = input_size(size, _PICTURE_SIZE, 2)
    picture, found = resize(frame.source.picture(frame.frame), shown), found[found.scores >= threshold]
    missed = [(error.truth, "missed") for error in errors if error.kind == "miss"]
    wrong = [(error.found, str(error.kind)) for error in errors if error.kind != "miss"]
    halves = []
    for boxes, marks in ((frame.known.boxes, missed), (found, wrong)):
        names, labels = list(classes), boxes.labels.copy()
        for row in range(len(boxes)):
            if why := [words for box, words in marks if box == boxes[row : row + 1]]:
                names.append(f"✗ {classes[labels[row]]}: {why[0]}")
                labels[row] = len(names) - 1
        marked = replace(boxes, labels=labels).resized(size, shown)
        halves.append(draw_boxes(picture, marked, names, boxes is found, colour_of))
    return encode_jpeg(np.vstack(halves))
