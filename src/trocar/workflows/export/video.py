"""`export video`: a copy of one video that shows only what the project does not hide."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trocar.core.arrays import Picture
from trocar.core.errors import ProjectError, TrocarError
from trocar.core.progress import Progress
from trocar.media.source import Source
from trocar.media.writing import VideoWriter
from trocar.project.redaction import Redaction
from trocar.project.store import Store
from trocar.project.videos import find_videos, list_videos, open_source


@dataclass(frozen=True)
class ExportedVideo:
    file: Path
    frames: int
    masks: int
    black_frames: int
    """Those that are marked out of body."""


def export_video(store: Store, name: str, out: Path, progress: Progress) -> ExportedVideo:
    """The pictures are encoded anew, so no sound, metadata or other track of the original comes along."""
    if out.suffix.lower() != ".mp4":
        raise TrocarError(f"{out}: a video is written as MP4. Give a name that ends in .mp4.")
    with store.reading() as db:
        video, *others = find_videos(list_videos(db), name)
        if others:
            names = ", ".join(each.name for each in (video, *others))
            raise ProjectError(f"{name} is an operation of several videos. Name one of {names}.")
        source, redaction = open_source(db, video), Redaction.of_video(db, video)
    frames = source.frames.tolist()
    timed = zip(_pictures(source, redaction), source.times.tolist(), strict=True)
    with VideoWriter(out, source.size(), source.fps, source.pixel_aspect) as writer:
        for picture, time in progress(timed, f"Writing {video.name}", len(frames)):
            writer.write(picture, time if source.kind == "video" else None)  # gaps would freeze it for minutes
    return ExportedVideo(out, len(frames), len(redaction.rectangles), sum(map(redaction.hides, frames)))


def _pictures(source: Source, redaction: Redaction) -> Iterator[Picture]:
    """One for every frame. A damaged one is black too, so that the rest keep their numbers."""
    frames, size = source.frames.tolist(), source.size()
    black = np.zeros((size.height, size.width, 3), np.uint8)
    decoded = redaction.pictures(source, [frame for frame in frames if not redaction.hides(frame)])
    ahead = next(decoded, None)
    for frame in frames:
        if ahead and ahead[0] == frame:
            yield ahead[1]
            ahead = next(decoded, None)
        else:
            yield black
