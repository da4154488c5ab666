"""The pictures of a label file, gathered into those that by their names and folders are of one video."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from trocar.core.frames import FrameId
from trocar.core.labels import BoxedPicture
from trocar.media.files import absolute
from trocar.media.names import frame_of, has_frame_number, recording_of, without_tool_words
from trocar.media.stills import PICTURE_SUFFIXES


@dataclass(frozen=True, eq=False)
class Group:
    pictures: list[tuple[int, BoxedPicture]]
    """Each with the frame that the labels give it."""

    @property
    def is_of_stills(self) -> bool:
        """Whether the labels name pictures, and not a video and its frames."""
        return isinstance(self.pictures[0][1].target, str)

    @property
    def name(self) -> str:
        """Of the first picture, or of the video."""
        target = self.pictures[0][1].target
        return target if isinstance(target, str) else target.video

    @property
    def alone(self) -> bool:
        return len(self.pictures) == 1

    @cached_property
    def recording(self) -> str:
        """The video that the names speak of, if any."""
        if self.is_of_stills:
            return recording_of(PurePosixPath(self.name).stem, self.alone)
        return self.name if without_tool_words(self.name) else ""

    @property
    def is_numbered(self) -> bool:
        return not self.is_of_stills or has_frame_number(PurePosixPath(self.name).stem, self.alone)

    @cached_property
    def files(self) -> list[tuple[int, Path]]:
        """The pictures that came along."""
        return [(frame, each.media) for frame, each in self.pictures if each.media and _is_picture(each.media)]

    @property
    def folder(self) -> Path:
        """That of `files`, if there are any."""
        return absolute(self.files[0][1].parent)

    @property
    def video_file(self) -> Path | None:
        return None if self.files else self.pictures[0][1].media


def groups_of(pictures: Sequence[BoxedPicture]) -> list[Group]:
    groups: dict[tuple[object, ...], list[tuple[int, BoxedPicture]]] = defaultdict(list)
    for picture in pictures:
        place = picture.media.parent if picture.media and _is_picture(picture.media) else picture.media
        if isinstance(picture.target, FrameId):
            groups[picture.target.video, place].append((picture.target.frame, picture))
        else:
            prefix, frame = frame_of(picture.target)
            groups[prefix, PurePosixPath(picture.target).parent, place].append((frame, picture))
    return [Group(members) for members in groups.values()]


def _is_picture(file: Path) -> bool:
    return file.suffix.lower() in PICTURE_SUFFIXES
