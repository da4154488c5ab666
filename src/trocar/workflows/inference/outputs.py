"""A frame with its detections, and the files that a run of such frames is written to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from pathlib import Path

from trocar.core.arrays import Picture
from trocar.core.boxes import NO_TRACK
from trocar.core.choices import DEFAULT_FPS
from trocar.core.errors import MediaError, OutputError, TrocarError
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.coco_ids import image_id
from trocar.formats.detections_csv import FrameDetections, write_csv
from trocar.formats.exported import box_rows
from trocar.formats.mot_writing import write_results
from trocar.media.overlay import draw_boxes, draw_caption
from trocar.media.owned import refuse_foreign
from trocar.media.writing import VideoWriter
from trocar.metrics.usage import Usage
from trocar.project.ids import category_ids
from trocar.project.naming import file_stem, picture_name
from trocar.project.redaction import Redaction
from trocar.project.store import Store
from trocar.workflows.inference.usage import usage_files, write_usage

SUFFIXES = (".csv", ".json", ".txt", ".mp4")


@dataclass(frozen=True, eq=False)
class Input:
    """What the frames of one video, image sequence or stream share."""

    name: str
    """No other input of the run has it."""
    redaction: Redaction
    fps: float = DEFAULT_FPS
    pixel_aspect: Fraction = Fraction(1)
    stills: bool = False


@dataclass(frozen=True)
class DetectedFrame(FrameDetections):
    picture: Picture = field(repr=False)
    """As the detector saw it: black where the project hides it."""
    classes: Sequence[str]
    input: Input = field(repr=False)

    def overlay(self) -> Picture:
        """The picture with its boxes drawn."""
        return draw_boxes(self.picture, self.boxes, self.classes)

    def to_json(self) -> dict[str, object]:
        boxes = [
            {"class": self.classes[label], "score": round(score, 4)}
            | dict(zip(("x1", "y1", "x2", "y2"), xyxy, strict=True))
            | {"track": None if track == NO_TRACK else track}
            for xyxy, label, score, _, track in box_rows(self.boxes)
        ]
        return _place(self) | self.size._asdict() | {"boxes": boxes}


@dataclass
class Detected:
    out: Path
    frames: int = 0
    boxes: int = 0
    failures: list[MediaError] = field(default_factory=list)
    """One bad file does not stop the others."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """With tracking, each video's timeline."""
    usage_files: list[Path] = field(default_factory=list)


class Output:
    """The suffix picks CSV, COCO JSON, MOT or an overlay video. It refuses what it must before any work is done."""

    def __init__(self, out: Path, track: bool, caption: str = "", store: Store | None = None) -> None:
        self.suffix, self._store, self._caption = out.suffix.lower(), store, caption
        if self.suffix not in SUFFIXES:
            raise TrocarError(
                f"{out}: detections are written as {', '.join(SUFFIXES)}. Give the file one of these endings."
            )
        self.result = Detected(out, usage_files=usage_files(out) if track else [])

    def check(self, inputs: Sequence[Path]) -> None:
        out = self.result.out
        refuse_foreign(out, *self.result.usage_files)
        if out.exists() and any(map(out.samefile, inputs)):
            raise OutputError(f"{out} is already there, and is an input. Choose another --out.")
        if self.suffix in (".mp4", ".txt") and len(inputs) > 1:
            raise TrocarError(f"{out} can hold one video, but the inputs are {len(inputs)}. Give one at a time.")

    def write(self, classes: Sequence[str], frames: Iterable[DetectedFrame]) -> Detected:
        out, counted = self.result.out, self._counted(frames)
        if self.suffix == ".csv":
            write_csv(out, classes, counted)
        elif self.suffix == ".json":
            pictures, ids = map(_coco_picture, counted), self._categories(classes)
            write_coco(out, classes, pictures, "Detections by Trocar", scores=True, categories=ids)
        elif self.suffix == ".txt":
            write_results(out, ((each.frame, each.boxes) for each in counted))
        else:
            self._write_overlay(counted)
        if self.result.usage_files:
            write_usage(self.result.usage_files, self.result.usage)
        return self.result

    def _categories(self, classes: Sequence[str]) -> list[int]:
        """Those of the project's exports, so that another tool can score the one file against the other."""
        if not (self._store and self._store.file.exists()):
            return []
        with self._store.reading() as db:
            return category_ids(db, classes)

    def _counted(self, frames: Iterable[DetectedFrame]) -> Iterator[DetectedFrame]:
        result = self.result
        for each in frames:
            result.frames += 1
            result.boxes += len(each.boxes)
            if result.usage_files:
                if each.input.name not in result.usage:
                    result.usage[each.input.name] = Usage(each.classes, each.size, each.input.fps)
                result.usage[each.input.name].add(each.boxes, each.time)
            yield each

    def _write_overlay(self, frames: Iterator[DetectedFrame]) -> None:
        if (first := next(frames, None)) is None:
            raise MediaError(f"{self.result.out} would hold no pictures. Give an input that has some.")
        with VideoWriter(self.result.out, first.size, first.input.fps, first.input.pixel_aspect) as writer:
            for each in chain([first], frames):
                picture = draw_caption(each.overlay(), self._caption) if self._caption else each.overlay()
                writer.write(picture, None if each.input.stills else each.time)  # gaps would freeze it for minutes


def _place(frame: DetectedFrame) -> dict[str, object]:
    return {"source": frame.source, "frame": frame.frame, "time": round(frame.time, 3)}


def _coco_picture(frame: DetectedFrame) -> CocoPicture:
    folder, slash, file = frame.source.rpartition("/")
    name = frame.source if frame.input.stills else folder + slash + picture_name(Path(file).stem, frame.frame)
    return CocoPicture(name, frame.size, frame.boxes, _place(frame), image_id(file_stem(frame.input.name), frame.frame))
