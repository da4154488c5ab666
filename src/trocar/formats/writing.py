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
    says_ignore: bool = False
    says_unknown: bool = False
    says_points: bool = False
    says_tracks: bool = False

    def can_say(self, known: FrameLabels) -> bool:
        """Whether a frame can be written without passing an unknown class or an ignore region off as background."""
        return bool((self.says_unknown or known.boxed.all()) and (self.says_ignore or not known.boxes.ignore.any()))


WRITERS = {
    "coco": Writer(coco.write, "images", says_ignore=True, says_unknown=True, says_points=True, says_tracks=True),
    "yolo": Writer(yolo.write, "images/{part}"),
    "yolo-pose": Writer(yolo.write, "images/{part}", says_points=True),
    "voc": Writer(voc.write, "{part}/JPEGImages", says_ignore=True),
    "cvat": Writer(cvat_writing.write_images, "{part}/images", says_ignore=True, says_points=True, says_tracks=True),
    "mot": Writer(mot_writing.write, "{part}/{video}/img1", says_ignore=True, says_tracks=True),
}
