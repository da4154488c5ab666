"""A trained detector as its users meet it, whatever runs underneath."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from PIL.Image import Image

from trocar.core.arrays import Picture
from trocar.core.boxes import Boxes
from trocar.core.choices import AnyPath
from trocar.core.detector import checked_score
from trocar.core.display import html_facts
from trocar.core.keypoints import KeypointSchema
from trocar.core.parallel import chunks
from trocar.core.words import counted
from trocar.media.stills import picture_of_image, read_picture
from trocar.runtime.card import ModelCard
from trocar.runtime.results import Detections

type PredictFunction = Callable[[Sequence[Picture], float], list[Boxes]]
"""From pictures and the least score to each picture's boxes, best first."""
type AnyPicture = Picture | Image | AnyPath

_BATCH = 8


class Model:
    """A detector. Call it on a picture, or on a list of them."""

    def __init__(self, card: ModelCard, find: PredictFunction) -> None:
        self.card, self._find = card, find

    @property
    def classes(self) -> Sequence[str]:
        return self.card.classes

    @cached_property
    def keypoints(self) -> KeypointSchema:
        return KeypointSchema.of(self.classes, self.card.keypoints)

    @property
    def threshold(self) -> float:
        return self.card.threshold

    def detect(self, pictures: Sequence[AnyPicture], min_score: float | None = None) -> list[Boxes]:
        """The bare boxes on each picture, best first, down to `min_score` (by default, `threshold`)."""
        floor = self.threshold if min_score is None else checked_score(min_score)
        return self._find([_as_picture(picture) for picture in pictures], floor)

    @overload
    def __call__(self, source: AnyPicture, min_score: float | None = None, *, bgr: bool = False) -> Detections: ...
    @overload
    def __call__(
        self, source: list[Any] | tuple[Any, ...] | Iterator[Any], min_score: float | None = None, *, bgr: bool = False
    ) -> list[Detections]: ...
    def __call__(
        self, source: AnyPicture | Iterable[AnyPicture], min_score: float | None = None, *, bgr: bool = False
    ) -> Detections | list[Detections]:
        """`Detections` on a path, a PIL image or an array, and a list of them for several.

        An array is height × width × 3 bytes, in RGB order unless `bgr` says that it comes from OpenCV.
        """
        is_one = source.ndim != 4 if isinstance(source, np.ndarray) else isinstance(source, str | os.PathLike | Image)
        given: Iterable[Any] = source if isinstance(source, Iterable) and not is_one else [source]
        found = []
        for batch in chunks(given, _BATCH):
            pictures = [_as_picture(each, bgr) for each in batch]
            for each, picture, boxes in zip(batch, pictures, self.detect(pictures, min_score), strict=True):
                is_file = isinstance(each, str | os.PathLike)  # a long list of files would not fit in memory
                again = partial(_as_picture, Path(each).absolute()) if is_file else picture.view
                found.append(Detections.on(again, boxes, self.classes, self.keypoints.names))
        return found[0] if is_one else found

    def __repr__(self) -> str:
        return f"Model({self.card.training.recipe} recipe, classes={list(self.classes)}, threshold={self.threshold:g})"

    def _repr_html_(self) -> str:
        training, architecture = self.card.training, self.card.architecture
        facts = {
            "Classes": ", ".join(self.classes),
            "Recipe": ", ".join([training.recipe, *training.qualifiers]),
            "Network": f"{architecture.backbone} at {architecture.long_side} px",
            "Threshold": f"{self.threshold:g}",
            "Trained on": f"{counted(training.boxed_frames, 'boxed frame')}, {training.tagged_frames:,} tagged",
        }
        return html_facts("Model", facts)


def _as_picture(given: object, bgr: bool = False) -> Picture:
    if isinstance(given, str | os.PathLike):
        return read_picture(Path(given), "RGB")
    if isinstance(given, Image):
        return picture_of_image(given)
    if not isinstance(given, np.ndarray):  # None is what cv2.imread makes of a wrong path
        raise TypeError(f"a picture is a path, a PIL image or a numpy array, not {type(given).__name__}")
    if given.ndim != 3 or given.shape[2] != 3 or given.dtype != "uint8" or not given.size:
        raise ValueError(f"a picture is height × width × 3 RGB bytes, not {given.shape} of {given.dtype}")
    return np.ascontiguousarray(given[..., ::-1] if bgr else given)
