"""A YOLO model's ONNX file, fed and decoded as Ultralytics' `predict` does it."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.runtime.card import Architecture, ModelCard
from trocar.runtime.engines import onnx_session
from trocar.runtime.exported import FILES
from trocar.runtime.model import PredictFunction
from trocar.runtime.nms import nms

_GREY = 114
_SAME_OBJECT_IOU = 0.7
_MAX_DETECTIONS = 300


def load_yolo(folder: Path, card: ModelCard) -> PredictFunction:
    session = onnx_session(folder / FILES["onnx"])

    def predict_one(picture: Picture, min_score: float) -> Boxes:
        padded, inner, corner = _letterbox(picture, card.architecture)
        pixels = np.ascontiguousarray(padded.transpose(2, 0, 1)[None], np.float32) / 255
        cells = session.run(None, {"images": pixels})[0][0].T  # N×(centre, sides, a score per class)
        ranked = _candidates(cells, corner, min_score)
        found = ranked[nms(ranked, _SAME_OBJECT_IOU)[:_MAX_DETECTIONS]].clipped(inner).resized(inner, Size.of(picture))
        return found[found.areas > 0]

    def predict(pictures: Sequence[Picture], min_score: float) -> list[Boxes]:
        return [predict_one(picture, min_score) for picture in pictures]

    return predict


def _letterbox(picture: Picture, architecture: Architecture) -> tuple[Picture, Size, tuple[int, int]]:
    """The scaled picture centred in the least padding, with its size and top left corner in there."""
    scale = architecture.long_side / max(Size.of(picture))
    inner = Size(*(max(1, round(side * scale)) for side in Size.of(picture)))
    across, down = (-side % architecture.multiple for side in inner)
    left, top = across // 2, down // 2
    scaled = cv2.resize(picture, inner, interpolation=cv2.INTER_LINEAR)
    padded = cv2.copyMakeBorder(scaled, top, down - top, left, across - left, cv2.BORDER_CONSTANT, value=[_GREY] * 3)
    return np.asarray(padded, np.uint8), inner, (left, top)


def _candidates(cells: Floats, corner: tuple[int, int], min_score: float) -> Boxes:
    """Each cell stands for its best class only."""
    centres, halves, scores = cells[:, :2] - corner, cells[:, 2:4] / 2, cells[:, 4:]
    boxes = Boxes.of(np.hstack([centres - halves, centres + halves]), scores.argmax(axis=1), scores.max(axis=1))
    return boxes[boxes.scores >= min_score].best_first()
