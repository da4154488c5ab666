"""The JSON that describes a saved model fully: how to rebuild it, how to feed it, and what it has seen."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from trocar.core.choices import Preset, Recipe
from trocar.core.errors import ModelError

CARD_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"
FORMAT_VERSION = 4

BoxCode = Literal["sizes", "edges"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Architecture(_Record):
    network: Literal["student", "teacher", "faster-rcnn", "yolo"]
    backbone: str
    """Its name in timm, or for YOLO that of the Ultralytics weights."""
    long_side: int
    multiple: int
    """RGB bytes are scaled to `long_side`, with both sides rounded to this. The network normalises them itself."""
    stride: int
    boxes: BoxCode = "sizes"
    """How the cells of a teacher or a student give their boxes. Format 1 had only `sizes`."""
    separates_keypoints: bool = False
    """Whether points that meet are kept on their own objects. Before format 4 they were not."""


class SeenVideo(_Record):
    """A video that training drew on."""

    operation: str
    """The digest of one of its videos. Formats 1 and 2 give its name."""
    content_hash: str
    withheld: list[tuple[int, int]]
    """Half-open spans of frames that were held out, with a margin on either side."""


class Training(_Record):
    recipe: Recipe
    seed: int
    steps: int
    device: str
    videos: list[SeenVideo]
    boxed_frames: int
    tagged_frames: int
    pool_frames: int
    annotation_minutes: float
    preset: Preset | None = None
    pretrained: bool = True
    adapted: bool = False
    """It carried on from another model, whose videos it lists too. The counts are of this training alone."""
    confidence: float | None = None
    """A student's, on the frames that it learned from. See `runtime.confidence`."""
    config: dict[str, Any] = {}
    """The recipe's hyperparameters."""

    @property
    def qualifiers(self) -> list[str]:
        """What must be said beside any figure from this model."""
        return [f"{self.preset} preset"] * (self.preset is not None) + ["not pretrained"] * (not self.pretrained)


class _Versioned(_Record):
    format_version: int


class ModelCard(_Versioned):
    trocar_version: str
    classes: list[str]
    keypoints: dict[str, list[str]] = {}
    """The names of the points that it places, by class."""
    threshold: float
    architecture: Architecture
    training: Training
    licence: str
    """Of the pretrained weights that it started from."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        file = folder / CARD_FILE
        try:
            text = file.read_bytes()
            if (version := _Versioned.model_validate_json(text).format_version) > FORMAT_VERSION:
                raise ModelError(f"{file} was written by a newer Trocar (model format {version}). Upgrade Trocar.")
            return cls.model_validate_json(text)
        except OSError as error:
            raise ModelError(
                f"{folder} is not a model: it has no readable {CARD_FILE}. Give a model's folder."
            ) from error
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise ModelError(f"{file} is damaged ({cause}). Restore it, or train again.") from error

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(self.model_dump_json(indent=2), encoding="utf-8")

    def anonymous(self) -> Self:
        """With digests for the names of operations, which may identify a patient."""
        digests = {video.operation: video.content_hash[:12] for video in self.training.videos}
        return self.with_operations({video.content_hash: digests[video.operation] for video in self.training.videos})

    def with_operations(self, by_content: Mapping[str, str]) -> Self:
        videos = [
            video.model_copy(update={"operation": by_content.get(video.content_hash, video.operation)})
            for video in self.training.videos
        ]
        return self.model_copy(update={"training": self.training.model_copy(update={"videos": videos})})

    def has_seen(self, operation: str, content_hash: str, frame: int) -> bool:
        """Whether scoring on this frame would flatter the model. In a withheld block it does so only a little."""
        if uses := [video.withheld for video in self.training.videos if video.content_hash == content_hash]:
            return not all(any(start <= frame < stop for start, stop in withheld) for withheld in uses)
        return any(video.operation == operation for video in self.training.videos)
