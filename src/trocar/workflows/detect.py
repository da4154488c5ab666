"""`detect`: run a detector over videos and pictures, streaming its boxes to a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.detector import Detector
from trocar.core.errors import MediaError, TrocarError
from trocar.core.progress import Progress
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.detections_csv import FrameDetections, write_csv
from trocar.media.discover import Found, discover
from trocar.media.overlay import draw_boxes, draw_caption
from trocar.media.sequence import ImageSequence
from trocar.media.writing import VideoWriter, is_written_here
from trocar.project.store import Store
from trocar.workflows.concealment import Concealment
from trocar.workflows.naming import picture_name

T = TypeVar("T")

SUFFIXES = (".csv", ".json", ".mp4")
_BATCH = 4


@dataclass
class Detected:
    out: Path
    frames: int = 0
    boxes: int = 0
    failures: list[MediaError] = field(default_factory=list)
    """One bad file does not stop the others."""


class _Frame(NamedTuple):
    found: Found
    picture: Picture
    detections: FrameDetections


def detect_stream(
    detector: Detector, pictures: Iterable[tuple[T, Picture]], min_score: float | None
) -> Iterator[tuple[T, Picture, Boxes]]:
    """Detect a few pictures at a time. Each keeps the key that it came with."""
    remaining = iter(pictures)
    while batch := list(islice(remaining, _BATCH)):
        found = detector.detect([picture for _, picture in batch], min_score)
        yield from ((key, picture, boxes) for (key, picture), boxes in zip(batch, found, strict=True))


def detect(
    store: Store,
    detector: Detector,
    inputs: Sequence[Path],
    out: Path,
    min_score: float | None,
    fps: float,
    caption: str,
    progress: Progress,
) -> Detected:
    """The suffix of `out` picks CSV, COCO JSON or an overlay video, which hides what the project does."""
    suffix = out.suffix.lower()
    if suffix not in SUFFIXES:
        raise TrocarError(
            f"{out}: detections are written as {', '.join(SUFFIXES)}. Give the file one of these endings."
        )
    discovery = discover(inputs, fps)
    if not discovery.found:
        raise MediaError("\n".join(map(str, discovery.failures)) or "Nothing was given to detect in.")
    if suffix == ".mp4" and out.exists() and (out.samefile(discovery.found[0].source.path) or not is_written_here(out)):
        raise TrocarError(f"{out} is already there, and is not an earlier overlay to replace. Choose another --out.")
    if suffix == ".mp4" and len(discovery.found) > 1:
        raise TrocarError(f"{out} can show one video, but the inputs are {len(discovery.found)}. Give one at a time.")

    result = Detected(out, failures=discovery.failures)
    frames = _frames(detector, discovery.found, min_score, result, progress)
    if suffix == ".csv":
        write_csv(out, detector.classes, (frame.detections for frame in frames))
    elif suffix == ".json":
        write_coco(out, detector.classes, map(_coco_picture, frames), "Detections by Trocar", scores=True)
    else:
        source = discovery.found[0].source
        hidden = Concealment.of(store, source)
        still = isinstance(source, ImageSequence)  # its gaps would freeze the video for minutes
        with VideoWriter(out, source.size(), source.fps, source.pixel_aspect) as writer:
            for _, picture, detections in frames:
                drawn = hidden.apply(detections.frame, draw_boxes(picture, detections.boxes, detector.classes))
                writer.write(draw_caption(drawn, caption) if caption else drawn, None if still else detections.time)
    return result


def _frames(
    detector: Detector, inputs: Sequence[Found], min_score: float | None, result: Detected, progress: Progress
) -> Iterator[_Frame]:
    for found, folder in zip(inputs, _folders_of_namesakes(inputs), strict=True):
        source = found.source
        times = dict(zip(source.frames.tolist(), source.times.tolist(), strict=True))
        pictures = progress(source.pictures(), f"Detecting in {folder}{found.name}", len(times))
        try:
            for frame, picture, boxes in detect_stream(detector, pictures, min_score):
                result.frames += 1
                result.boxes += len(boxes)
                row = FrameDetections(folder + source.file(frame).name, frame, times[frame], Size.of(picture), boxes)
                yield _Frame(found, picture, row)
        except MediaError as error:
            result.failures.append(error)


def _folders_of_namesakes(inputs: Sequence[Found]) -> list[str]:
    """Per input, nothing; or, if another has a file of the same name, the folders in which they differ."""
    sources = [found.source for found in inputs]
    files = [[*map(s.file, s.frames.tolist())] if isinstance(s, ImageSequence) else [s.path] for s in sources]
    uses = Counter(file.name for own in files for file in own)
    shared = [own[0].parent if any(uses[file.name] > 1 for file in own) else None for own in files]
    levels = zip(*(folder.parts for folder in shared if folder), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["".join(f"{part}/" for part in folder.parts[depth:]) if folder else "" for folder in shared]


def _coco_picture(frame: _Frame) -> CocoPicture:
    found, _, row = frame
    still = isinstance(found.source, ImageSequence)
    folder, slash, _ = row.source.rpartition("/")
    name = row.source if still else folder + slash + picture_name(found.name, row.frame)
    return CocoPicture(
        name, row.size, row.boxes, {"source": row.source, "frame": row.frame, "time": round(row.time, 3)}
    )
