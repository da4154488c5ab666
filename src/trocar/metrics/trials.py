"""The record of one trial of a study: what was paid for, what was trained, and how it scored."""

from dataclasses import dataclass

from trocar.metrics.stability import Stability


@dataclass(frozen=True)
class Trial:
    strategy: str
    budget: str
    """As a reader would say it: `10%`, `100 frames`, `30 min`, `3 sequences`."""
    recipe: str
    """The name that the study gave it, with its preset and `not pretrained` where they apply."""
    fold: str
    seed: int
    boxed_frames: int
    boxes: int
    tagged_frames: int
    minutes: float
    """Of annotation."""
    map: float | None
    map50: float | None
    precision: float
    recall: float | None
    ap50: dict[str, float | None]
    """By class."""
    stability: list[Stability]
    """Over the training videos' frames whose boxes stayed hidden. Empty unless the study asks for it."""
