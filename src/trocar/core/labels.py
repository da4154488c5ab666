"""Labels as a file states them, before they are attached to a project's frames."""

from dataclasses import dataclass, field
from pathlib import Path

from trocar.core.arrays import Ints, Size
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.core.tags import Tags


@dataclass(frozen=True)
class BoxedPicture:
    """Every box on one picture that somebody looked at. No boxes means that it is empty."""

    target: str | FrameId
    """The picture's file name with any folders that the label file gives (forward slashes), or a video's frame."""
    boxes: Boxes
    """Not yet clipped: only the picture itself can say how large it is."""
    where: str
    """The file and, if it helps, the line, for messages."""
    size: Size | None = None
    """The size that the label file declares."""
    media: Path | None = None
    """The picture or video that came with the labels, if it is there."""


@dataclass(frozen=True, eq=False)
class TaggedVideo:
    video: str
    frames: Ints
    """Distinct and ascending."""
    tags: Tags
    """Frames × classes."""
    where: str


@dataclass(frozen=True)
class LabelSet:
    """The contents of one label file, or of one folder of per-picture files."""

    path: Path
    format: str
    classes: tuple[str, ...]
    """What the boxes' labels and the tags' columns refer to."""
    declares_classes: bool
    """Whether the format lists the classes that were looked for. If not, the boxes cover all of a project's."""
    pictures: list[BoxedPicture] = field(default_factory=list)
    videos: list[TaggedVideo] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the reader skipped or assumed, by file and line."""


def class_key(name: str) -> str:
    """Names with one key are one class: `SpecimenBag`, `specimen_bag` and `Specimen bag`."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())
