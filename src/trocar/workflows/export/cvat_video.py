"""A video file's boxes as CVAT tracks, to upload to a task that was made of that file."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from trocar.core.choices import Split
from trocar.core.errors import ProjectError
from trocar.core.keypoints import KeypointSchema
from trocar.formats.cvat_writing import write_label_list, write_video
from trocar.formats.exported import grouped
from trocar.project.frames import LabelledFrame
from trocar.project.naming import file_stem

logger = logging.getLogger(__name__)


def write_tracks(
    folder: Path, classes: Sequence[str], keypoints: KeypointSchema, boxed: Mapping[Split, Sequence[LabelledFrame]]
) -> tuple[int, int]:
    """Returns how many frames were written, and how many were left out for a class that is unknown on them."""
    frames = [(split, each) for split, group in boxed.items() for each in group if each.video.kind == "video"]
    if stills := next((each.video for group in boxed.values() for each in group if each.video.kind != "video"), None):
        cause = (
            f"CVAT makes no video of a sequence of pictures, such as {stills.name}. Export those with --format cvat."
        )
        if not frames:
            raise ProjectError(cause)
        logger.warning("%s", cause)
    if not (known := [(split, each) for split, each in frames if each.known.boxed.all()]):
        raise ProjectError("No frame has all its classes boxed yet, so there are no tracks to export.")
    for (split, video), group in grouped(known, lambda pair: (pair[0], pair[1].video)).items():
        stem, boxes = file_stem(video.name), {each.frame: each.known.boxes for _, each in group}
        write_video(
            folder / split / f"{stem}.xml",
            classes,
            stem + video.path.suffix,
            video.size,
            video.frames,
            boxes,
            by_model=False,
            keypoints=keypoints,
        )
    write_label_list(folder / "cvat-labels.json", classes, keypoints)
    return len(known), len(frames) - len(known)
