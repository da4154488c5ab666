"""`export`: pictures and labels for other tools."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

import numpy as np

from trocar.core.arrays import Ints, Picture, Size
from trocar.core.boxes import NO_TRACK
from trocar.core.choices import Split
from trocar.core.detector import Detector
from trocar.core.errors import LabelError, ProjectError
from trocar.core.keypoints import NO_KEYPOINTS, KeypointSchema
from trocar.core.labels import TaggedVideo
from trocar.core.progress import Progress
from trocar.core.tags import UNKNOWN, Tags
from trocar.formats import coco
from trocar.formats.coco_ids import image_id
from trocar.formats.exported import ExportedPicture, grouped
from trocar.formats.files import MODEL_LABELLED, disk_errors
from trocar.formats.manifest import ManifestVideo, write_manifest
from trocar.formats.presence import write_tags
from trocar.formats.writing import WRITERS, Writer
from trocar.media.owned import filling
from trocar.media.writing import encode_jpeg
from trocar.project.frames import LabelledFrame, boxed_by_split, decode, labelled_frames
from trocar.project.ids import category_ids
from trocar.project.labels import class_names
from trocar.project.naming import file_stem, picture_name
from trocar.project.point_names import read_schema
from trocar.project.queue import read_queue
from trocar.project.splits import Footage, footage, stretches
from trocar.project.store import Store, Transaction
from trocar.project.videos import Video, list_videos
from trocar.training.pseudo_labels.labeller import PseudoLabeller
from trocar.workflows.export.cvat_video import write_tracks
from trocar.workflows.export.pseudo_labels import model_labelled, unboxed_frames

logger = logging.getLogger(__name__)

LABEL_FORMATS = (*WRITERS, "cvat-video", "tags")
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Exported:
    folder: Path
    pictures: int
    """Frames written, including the model-labelled ones. A table of tags has them as rows."""
    model_labelled: int = 0
    left_out: int = 0
    """Boxed frames with an unknown class or an ignore region that the format could only pass off as background."""


def export_labels(
    store: Store, folder: Path, progress: Progress, label_format: str = "coco", detector: Detector | None = None
) -> Exported:
    """Write the labels of both splits to a new folder. A detector adds its own on unboxed training frames."""
    if label_format not in LABEL_FORMATS:
        raise LabelError(f"Labels cannot be written as {label_format}. Choose from {', '.join(LABEL_FORMATS)}.")
    if detector and label_format == "cvat-video":
        raise LabelError("For a model's boxes as CVAT tracks, run `trocar detect VIDEO --track --out found.xml`.")
    with store.reading() as db:
        classes, videos = class_names(db), {video: _manifest_entry(db, video) for video in list_videos(db)}
        categories, keypoints = category_ids(db, classes), read_schema(db)
        unboxed = unboxed_frames(db, for_a_model=detector is not None)
        boxed = boxed_by_split(db)
        tagged = {split: _tagged(footage(db, split)) for split in get_args(Split) if label_format == "tags"}
    if label_format == "yolo-pose" and not keypoints.names:
        raise ProjectError("No class has points, so there is no pose to export. Use `--format yolo`.")
    if label_format in WRITERS:
        _warn_of_losses(label_format, keypoints, chain(*boxed.values()))
    by_model: Iterable[tuple[LabelledFrame, Picture]] = ()
    if detector:
        labeller = PseudoLabeller.for_frames((each.known for each in boxed.get("train", [])), len(classes))
        pictures = progress(decode(unboxed), "Detecting", len(unboxed))
        by_model = model_labelled(detector, classes, keypoints, labeller, pictures)
    elif unboxed:
        boxed["train"] = sorted([*boxed.get("train", []), *unboxed], key=lambda each: (each.video.id, each.frame))
    with disk_errors(folder, "write"), filling(folder) as scratch:
        if label_format == "tags":
            exported = _write_tags(scratch, classes, tagged, [each for each, _ in by_model])
        elif label_format == "cvat-video":
            written, left_out = write_tracks(scratch, classes, keypoints, boxed)
            exported = Exported(folder, written, left_out=left_out)
        else:
            writer = WRITERS[label_format]
            if label_format == "coco":  # the others can only count their classes
                writer = writer._replace(write=partial(coco.write, categories=categories))
            exported = _write_boxes(scratch, classes, keypoints, writer, boxed, by_model, progress)
        labelled = {each.video for group in (*boxed.values(), unboxed) for each in group}
        labelled |= {video for group in tagged.values() for video, _, _ in group}
        write_manifest(scratch, {file_stem(video.name): entry for video, entry in videos.items() if video in labelled})
    if label_format.startswith("yolo") and not (folder / "images" / "test").exists():
        logger.warning(
            "No held-out frame is in the export, so `val` in data.yaml is the training set, and scores on it mean "
            "nothing. Run `trocar hold-out`, and box some of its frames."
        )
    return replace(exported, folder=folder)


def _warn_of_losses(label_format: str, keypoints: KeypointSchema, frames: Iterable[LabelledFrame]) -> None:
    writer = WRITERS[label_format]
    if keypoints.names and not writer.says_points:
        logger.warning("%s has boxes only. For the points too, export as coco, yolo-pose or cvat.", label_format)
    if not writer.says_tracks and any((each.known.boxes.tracks != NO_TRACK).any() for each in frames):
        logger.warning("%s has no tracks. To keep them, export as coco, cvat, cvat-video or mot.", label_format)


def _manifest_entry(db: Transaction, video: Video) -> ManifestVideo:
    kinds: tuple[Literal["test", "margin"], ...] = ("test", "margin")
    blocks = [(kind, span.start, span.stop) for kind in kinds for span in stretches(db, video, kind)]
    return ManifestVideo(operation=video.operation, split=video.split, fps=video.fps, blocks=blocks)


def _write_boxes(
    folder: Path,
    classes: Sequence[str],
    keypoints: KeypointSchema,
    writer: Writer,
    boxed: Mapping[Split, Sequence[LabelledFrame]],
    by_model: Iterable[tuple[LabelledFrame, Picture]],
    progress: Progress,
) -> Exported:
    written: list[ExportedPicture] = []
    left_out = 0

    def write(part: str, each: LabelledFrame, picture: Picture) -> None:
        video, frame = each.video, each.frame
        place = writer.pictures.format(part=part, video=file_stem(video.name))
        file = PurePosixPath(place, _write_picture(folder / place, each, picture))
        number, size = image_id(file_stem(video.name), frame), Size.of(picture)
        clock = video.fps, int(each.source.frames[-1]) + 1
        written.append(
            ExportedPicture(number, part, file, size, each.known, video.name, frame, video.operation, *clock)
        )

    for split, group in boxed.items():
        kept = [each for each in group if writer.can_say(each.known)]
        left_out += len(group) - len(kept)
        for each, picture in progress(decode(kept), "Writing pictures", len(kept)):
            write(split, each, picture)
    for each, picture in by_model:
        if writer.can_say(each.known):
            write(MODEL_LABELLED, each, picture)
        else:
            left_out += 1
    if left_out and not written:
        raise ProjectError(
            "Every boxed frame has an unknown class or an ignore region, which this format would pass off as "
            "background. Export with `--format coco`, which can say both."
        )
    if not written:
        raise ProjectError("No frame has boxes yet, so there are no labels to export. Run `trocar import` first.")
    writer.write(folder, classes, written, keypoints if writer.says_points else NO_KEYPOINTS)
    return Exported(folder, len(written), sum(picture.part == MODEL_LABELLED for picture in written), left_out)


def _tagged(parts: Iterable[Footage]) -> list[tuple[Video, Ints, Tags]]:
    """The frames of which any tag is known, whether it was given or follows from boxes or verdicts."""
    videos = []
    for part in parts:
        tags, boxed = part.labels.tags(part.frames), part.labels.is_boxed(part.frames)
        boxed |= np.isin(part.frames, [*part.labels.confirmed])
        for row, known in zip(np.flatnonzero(boxed), part.labels.frame_labels(part.frames[boxed]), strict=True):
            tags[row] = known.tags
        if (rows := (tags != UNKNOWN).any(axis=1)).any():
            videos.append((part.video, part.frames[rows], tags[rows]))
    return videos


def _write_tags(
    folder: Path,
    classes: Sequence[str],
    tagged: Mapping[Split, Sequence[tuple[Video, Ints, Tags]]],
    by_model: Sequence[LabelledFrame],
) -> Exported:
    modelled = [
        (video, np.array([each.frame for each in group]), np.array([each.known.tags for each in group]))
        for video, group in grouped(by_model, lambda each: each.video).items()
    ]
    parts = {part: videos for part, videos in (*tagged.items(), (MODEL_LABELLED, modelled)) if videos}
    if not parts:
        raise ProjectError("No frame has tags or boxes yet, so there is nothing to export. Run `trocar import` first.")
    for part, videos in parts.items():
        rows = [(video.operation, TaggedVideo(file_stem(video.name), ns, tags, part)) for video, ns, tags in videos]
        write_tags(folder / part / "tags.csv", classes, rows)
    return Exported(folder, sum(len(frames) for videos in parts.values() for _, frames, _ in videos), len(by_model))


def export_queue(store: Store, folder: Path, progress: Progress) -> Exported:
    """Write the queued frames of both splits as pictures, to be boxed in any tool and imported."""
    queued: list[LabelledFrame] = []
    with store.reading() as db:
        for split in get_args(Split):
            queue = grouped(read_queue(db, split), lambda entry: entry.video)
            for part in footage(db, split):
                queued += labelled_frames(part, [entry.frame for entry in queue.get(part.video.name, [])])
    if not queued:
        raise ProjectError("The queue is empty. Fill it with `trocar select --frames 100`.")
    with disk_errors(folder, "write"), filling(folder) as scratch:
        pictures = progress(decode(queued), "Writing pictures", len(queued))
        return Exported(folder, len([_write_picture(scratch, each, picture) for each, picture in pictures]))


def _write_picture(folder: Path, each: LabelledFrame, picture: Picture) -> str:
    name = picture_name(each.video.name, each.frame)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(encode_jpeg(picture, _JPEG_QUALITY))
    return name
