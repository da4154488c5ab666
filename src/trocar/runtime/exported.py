"""A student as an ONNX or OpenVINO file, and how it is run."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.choices import ModelFormat
from trocar.core.errors import ModelError
from trocar.core.keypoints import KeypointSchema
from trocar.runtime.card import CARD_FILE, WEIGHTS_FILE, ModelCard
from trocar.runtime.engines import (
    Cores,
    Engine,
    onnx_engine,
    onnx_has_cuda,
    openvino_engine,
    openvino_has_bf16,
    thread_count,
)
from trocar.runtime.model import PredictFunction
from trocar.runtime.preprocess import input_size, resize
from trocar.runtime.proposals import SAME_OBJECT_IOU, Proposals

FILES: dict[ModelFormat, str] = {"onnx": "model.onnx", "openvino": "model.xml"}


def provenance(folder: Path) -> dict[str, str]:
    """The metadata that ties a graph to the weights in a model's folder."""
    return {"weights_sha256": hashlib.sha256((folder / WEIGHTS_FILE).read_bytes()).hexdigest()}


def instructions(card: ModelCard) -> dict[str, str]:
    """The metadata with which a program can use the file alone."""
    return {
        "classes": json.dumps(card.classes),
        "keypoints": json.dumps(KeypointSchema.of(card.classes, card.keypoints).names),
        "threshold": str(card.threshold),
        "long_side": str(card.architecture.long_side),
        "multiple": str(card.architecture.multiple),
        "same_object_iou": str(SAME_OBJECT_IOU),
        "preprocessing": "Plain RGB bytes. Scale to long_side, then stretch each side to the nearest multiple.",
        "trocar_version": card.trocar_version,
        "licence": card.licence,
    }


def load_exported(file: Path, card: ModelCard, exact: bool = False) -> PredictFunction:
    """On the fastest engine that is present, or with `exact` in float32 on the file's own."""
    bf16 = not exact and not onnx_has_cuda() and openvino_has_bf16()
    on_openvino = bf16 or file.name == FILES["openvino"]
    cores = Cores(partial(openvino_engine, file, bf16) if on_openvino else partial(onnx_engine, file), thread_count())
    engine = cores.together
    keypoints = KeypointSchema.of(card.classes, card.keypoints)
    if engine.widths != {"boxes": 4, "scores": len(card.classes)} | ({"keypoints": 3} if card.keypoints else {}):
        raise ModelError(f"{file} is from another model than the {CARD_FILE} beside it. Restore it, or export again.")
    if file.with_name(WEIGHTS_FILE).exists() and not provenance(file.parent).items() <= engine.metadata.items():
        raise ModelError(f"{file} was not made from the {WEIGHTS_FILE} beside it. Restore them, or export again.")

    def predict_one(min_score: float, engine: Engine, picture: Picture) -> Boxes:
        size = Size.of(picture)
        seen = input_size(size, card.architecture.long_side, card.architecture.multiple)
        cells = [output[0] for output in engine.run(resize(picture, seen)[None])]
        return Proposals.from_cells(cells, seen, size, keypoints).detections(min_score)

    def predict(pictures: Sequence[Picture], min_score: float) -> list[Boxes]:
        return cores.map(partial(predict_one, min_score), pictures)

    return predict
