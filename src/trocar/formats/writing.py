"""The formats that hold boxes with their pictures, and what each is able to say."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from trocar.core.frames import FrameLabels
from trocar.core.keypoints import KeypointSchema
from trocar.formats import coco, cvat_writing, mot_writing, voc, yolo
from trocar.formats.exported import ExportedPicture


class Writer(NamedTuple):
    write: Callable[[Path, Sequence[str], Sequence[ExportedPicture], KeypointSchema], None]
    pictures: str
    """The folder for a picture, given its `part` and `video`."""
    says_ignore: bool
    says_unknown: bool
    says_points: bool = True
    says_tracks: bool = True

    def can_say(self, known: FrameLabels) -> bool:
        """Whether a frame can be written without passing an unknown class or an ignore region off as background."""
        return bool((self.says_unknown or known.boxed.all()) and (self.says_ignore or not known.boxes.ignore.any()))


def _boxes_only(
    write: Callable[[Path, Sequence[str], Sequence[ExportedPicture]], None],
    pictures: str,
    says_ignore: bool,
    says_tracks: bool,
) -> Writer:
    return Writer(
        lambda *given: write(*given[:3]),
        pictures,
        says_ignore,
        says_unknown=False,
        says_points=False,
        says_tracks=says_tracks,
    )


WRITERS = {
    "coco": Writer(coco.write, "images", says_ignore=True, says_unknown=True),
    "yolo": _boxes_only(yolo.write, "images/{part}", says_ignore=False, says_tracks=False),
    "yolo-pose": Writer(yolo.write, "images/{part}", says_ignore=False, says_unknown=False, says_tracks=False),
    "voc": _boxes_only(voc.write, "{part}/JPEGImages", says_ignore=True, says_tracks=False),
    "cvat": Writer(cvat_writing.write_images, "{part}/images", says_ignore=True, says_unknown=False),
    "mot": _boxes_only(mot_writing.write, "{part}/{video}/img1", says_ignore=True, says_tracks=True),
}
