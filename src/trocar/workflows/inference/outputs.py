"""The files that a run of detected frames is written to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from trocar.core.detector import Detector
from trocar.core.errors import MediaError, OutputError, TrocarError
from trocar.core.keypoints import KeypointSchema
from trocar.formats.coco import CocoPicture, write_coco
from trocar.formats.coco_ids import image_id
from trocar.formats.cvat_writing import write_video
from trocar.formats.detections_csv import write_csv
from trocar.formats.mot_writing import write_results
from trocar.media.overlay import draw_caption
from trocar.media.owned import refuse_foreign
from trocar.media.writing import VideoWriter
from trocar.project.ids import category_ids
from trocar.project.naming import file_stem, picture_name
from trocar.project.store import Store
from trocar.workflows.inference.frames import DetectedFrame
from trocar.workflows.inference.usage import Usage, usage_files, write_usage

SUFFIXES = (".csv", ".json", ".txt", ".xml", ".mp4")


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
    """The suffix picks CSV, COCO JSON, MOT, CVAT XML or an overlay video. It refuses before any work is done."""

    def __init__(self, out: Path, tracks: str | None, caption: str = "", store: Store | None = None) -> None:
        """`tracks` says whose tracks the boxes are, if they are tracked."""
        self.suffix, self._store, self._caption, self._tracks = out.suffix.lower(), store, caption, tracks
        if self.suffix not in SUFFIXES:
            raise TrocarError(
                f"{out}: detections are written as {', '.join(SUFFIXES)}. Give the file one of these endings."
            )
        self.result = Detected(out, usage_files=usage_files(out) if tracks else [])

    def check(self, inputs: Sequence[Path]) -> None:
        out = self.result.out
        refuse_foreign(out, *self.result.usage_files)
        if out.exists() and any(map(out.samefile, inputs)):
            raise OutputError(f"{out} is already there, and is an input. Choose another --out.")
        if self.suffix in (".mp4", ".txt", ".xml") and len(inputs) > 1:
            raise TrocarError(f"{out} can hold one video, but the inputs are {len(inputs)}. Give one at a time.")
        if self.suffix == ".xml" and not (inputs and inputs[0].is_file()):
            raise TrocarError(f"{out} is for a CVAT task that is made of a video file. For other inputs, write .json.")

    def write(self, detector: Detector, frames: Iterable[DetectedFrame]) -> Detected:
        classes, keypoints = detector.classes, detector.keypoints
        out, counted = self.result.out, self._counted(frames, keypoints)
        if self.suffix == ".csv":
            write_csv(out, classes, counted, keypoints.names)
        elif self.suffix == ".json":
            pictures, ids = map(_coco_picture, counted), self._categories(classes)
            write_coco(out, classes, pictures, "Detections by Trocar", scores=True, categories=ids, keypoints=keypoints)
        elif self.suffix == ".txt":
            write_results(out, ((each.frame, each.boxes) for each in counted))
        elif self.suffix == ".xml":
            self._write_tracks(classes, keypoints, counted)
        else:
            self._write_overlay(counted)
        if self._tracks:
            write_usage(self.result.usage_files, self.result.usage, self._tracks)
        return self.result

    def _categories(self, classes: Sequence[str]) -> list[int]:
        """Those of the project's exports, so that another tool can score the one file against the other."""
        if not (self._store and self._store.file.exists()):
            return []
        with self._store.reading() as db:
            return category_ids(db, classes)

    def _counted(self, frames: Iterable[DetectedFrame], keypoints: KeypointSchema) -> Iterator[DetectedFrame]:
        result = self.result
        for each in frames:
            result.frames += 1
            result.boxes += len(each.boxes)
            if result.usage_files:
                if each.input.name not in result.usage:
                    result.usage[each.input.name] = Usage(each.classes, keypoints, each.size, each.input.fps)
                result.usage[each.input.name].add(each.boxes, each.time)
            yield each

    def _write_tracks(self, classes: Sequence[str], keypoints: KeypointSchema, frames: Iterator[DetectedFrame]) -> None:
        if (first := next(frames, None)) is None:
            raise MediaError(f"{self.result.out} would hold no frames. Give an input that has some.")
        boxes = {each.frame: each.boxes for each in chain([first], frames)}
        write_video(
            self.result.out,
            classes,
            first.source,
            first.size,
            max(boxes) + 1,
            boxes,
            by_model=True,
            keypoints=keypoints,
        )

    def _write_overlay(self, frames: Iterator[DetectedFrame]) -> None:
        if (first := next(frames, None)) is None:
            raise MediaError(f"{self.result.out} would hold no pictures. Give an input that has some.")
        with VideoWriter(self.result.out, first.size, first.input.fps, first.input.pixel_aspect) as writer:
            for each in chain([first], frames):
                picture = draw_caption(each.overlay(), self._caption) if self._caption else each.overlay()
                writer.write(picture, None if each.input.stills else each.time)  # gaps would freeze it for minutes


def _coco_picture(frame: DetectedFrame) -> CocoPicture:
    folder, slash, file = frame.source.rpartition("/")
    name = frame.source if frame.input.stills else folder + slash + picture_name(Path(file).stem, frame.frame)
    return CocoPicture(name, frame.size, frame.boxes, frame.place, image_id(file_stem(frame.input.name), frame.frame))
