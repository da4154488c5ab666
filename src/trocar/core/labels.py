"""Labels as a file states them, before they are attached to a project's frames."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from trocar.core.arrays import Floats, Ints, Size
from trocar.core.boxes import Boxes
from trocar.core.frames import FrameId
from trocar.core.keypoints import KeypointSchema
from trocar.core.tags import Tags
from trocar.core.words import counted


@dataclass(frozen=True)
class BoxedPicture:
    """Every box on one picture. `read_labels` keeps one without boxes only if it is known to be empty."""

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
    looked_at: bool | None = None
    """Where it has no boxes: whether the file vouches that it is empty, or None if it is merely listed."""
    in_fractions: bool = False
    """Whether the boxes are still in fractions of the picture, and not in pixels."""


@dataclass(frozen=True, eq=False)
class TaggedVideo:
    video: str
    frames: Ints
    """Distinct and ascending."""
    tags: Tags
    """Frames × classes."""
    where: str


class Timeline(Protocol):
    """What placing labels needs to know of a video. A `media.source.Source` is one."""

    frames: Ints
    times: Floats
    fps: float

    @property
    def kind(self) -> str:
        """`video` or `images`."""

    def size(self, frame: int | None = None) -> Size:
        """The upright size of a frame."""


class Placed(NamedTuple):
    pictures: list[BoxedPicture]
    videos: list[TaggedVideo]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class TimedLabels(ABC):
    """Labels that only the video can put on frames and pixels: by time, for a whole clip, or in fractions."""

    video: str
    where: str
    media: Path | None = field(default=None, kw_only=True)
    """The video that came with the labels, or one picture of the sequence that did. Register it if it is new."""

    @abstractmethod
    def place(self, timeline: Timeline) -> Placed:
        """The same labels by frame number and in pixels."""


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
    timed: list[TimedLabels] = field(default_factory=list)
    """`resolve` turns these into `pictures` and `videos`."""
    keypoints: KeypointSchema = field(default_factory=KeypointSchema)
    """What the boxes' points stand for."""

    @property
    def has_media(self) -> bool:
        """Whether pictures or videos came along, so that an import can begin a project."""
        return any(picture.media for picture in self.pictures) or any(timed.media for timed in self.timed)


def resolve(labels: LabelSet, find: Callable[[TimedLabels], Timeline | None]) -> LabelSet:
    """The same set with nothing left in `timed`. Call it on every set before attaching `pictures` and `videos`.

    `find` gives the video that holds the labels' `media`, registering it if need be, or without media the one that
    is called `video`. The results name that video by `video` too. Where `find` gives None, a note says so.
    """
    resolved = replace(labels, pictures=[*labels.pictures], videos=[*labels.videos], notes=[*labels.notes], timed=[])
    missing = []
    for timed in labels.timed:
        if (timeline := find(timed)) is None:
            missing.append(timed)
            continue
        pictures, videos, notes = timed.place(timeline)
        resolved.pictures.extend(pictures)
        resolved.videos.extend(videos)
        resolved.notes.extend(notes)
    if missing:
        videos_named = counted(len({timed.video for timed in missing}), "video")
        resolved.notes.append(
            f"{missing[0].where}: skipped {videos_named} that the project does not have, such as {missing[0].video}."
        )
    return resolved


def numbered_names(count: int) -> tuple[str, ...]:
    """For keypoints that a file does not name."""
    return tuple(f"point_{n + 1}" for n in range(count))


def class_key(name: str) -> str:
    """Names with one key are one class: `SpecimenBag`, `specimen_bag` and `Specimen bag.`, in any Unicode form."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if letter.isprintable() and letter not in " _-").rstrip(".")
