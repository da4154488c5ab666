"""The one pass over a video's pictures that an analysis makes. What it finds is kept, so that nothing is done twice."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from trocar.core.arrays import Floats, Ints, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.detector import Detector
from trocar.core.errors import MediaError
from trocar.core.keypoints import padded_keypoints
from trocar.core.parallel import in_background, parallel_map
from trocar.core.progress import Progress
from trocar.formats.files import disk_errors
from trocar.media.atomic import replacing
from trocar.media.source import Source
from trocar.project.redaction import Redaction
from trocar.runtime.adaptive_sampling import detect_adaptively
from trocar.runtime.camera import STILL, backdrop, camera_motion, lit_pixels, texture
from trocar.runtime.preprocess import input_size, resize
from trocar.runtime.shafts import find_shafts
from trocar.workflows.inference.detect import Predictor
from trocar.workflows.inference.loading import SavedModel

_VERSION = 4
"""Raise it when a change here, or in what this calls, outdates what has been kept."""
_KEYS_A_JOB, _AHEAD = 500, 8
_SMALL_SIDE = 256


class Observations(NamedTuple):
    """What was found on some frames, in pixels. It holds no picture."""

    frames: Ints
    camera: Floats
    """N×2×3: its motion onto each frame from the one before."""
    lit: Ints
    """On how many of the frames each pixel of a small copy was not black."""
    box_frames: Ints
    xyxy: Floats
    labels: Ints
    scores: Floats
    keypoints: Floats
    shafts: Floats

    @classmethod
    def join(cls, parts: Sequence[Observations]) -> Observations:
        joined = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return joined._replace(lit=joined.lit.reshape(len(parts), *parts[0].lit.shape).sum(axis=0))

    def boxes(self, frame: int) -> Boxes:
        own = slice(*self.box_frames.searchsorted([frame, frame + 1]))
        return Boxes.of(self.xyxy[own], self.labels[own], self.scores[own], keypoints=self.keypoints[own])


class AnalysisPredictor(NamedTuple):
    """A detector to run on the frames."""

    detector: Detector
    threshold: float
    origin: str
    digest: str
    """It tells whether earlier work was this detector's."""

    @classmethod
    def of(cls, model: SavedModel, min_score: float | None) -> AnalysisPredictor:
        predictor, digest = Predictor(model, min_score, track=True), hashlib.sha256()
        for file in sorted(file for file in model.folder.glob("model.*") if file.is_file()):
            digest.update(file.read_bytes())
        return cls(model, predictor.threshold, predictor.origin, digest.hexdigest())


class Job(NamedTuple):
    """A share of the work."""

    source: Source
    key: str
    """It changes with the source's pictures."""
    redaction: Redaction
    keys: Ints
    """The frames to look at."""
    frames: Ints
    """Those, and the ones between them to look at if something moves fast."""
    overlap: int
    """How many of the frames belong to the job before. The camera's motion from the last of them is this job's."""
    given: dict[int, Boxes] | None
    """The boxes on its frames, if there is no detector."""


def jobs_of(
    source: Source, key: str, redaction: Redaction, keys: Ints, frames: Ints, given: dict[int, Boxes] | None
) -> Iterator[Job]:
    for start in range(0, len(keys), _KEYS_A_JOB):
        own = keys[max(start - 1, 0) : start + _KEYS_A_JOB]
        boxes = None if given is None else {frame: given[frame] for frame in own.tolist() if frame in given}
        yield Job(source, key, redaction, own, frames[(own[0] <= frames) & (frames <= own[-1])], min(start, 1), boxes)


def observe(
    videos: Sequence[Sequence[Job]], predictor: AnalysisPredictor | None, cache: Path, progress: Progress
) -> Iterator[Observations | MediaError | None]:
    """Each video's observations in turn, or None if it has no jobs. A job is kept in `cache` as soon as it is done."""
    files = [[cache / f"{_digest(job, predictor)}.npz" for job in jobs] for jobs in videos]
    every = {file: job for own, jobs in zip(files, videos, strict=True) for file, job in zip(own, jobs, strict=True)}
    missing = {file: job for file, job in every.items() if not _is_whole(file)}
    results = parallel_map(partial(_observe, predictor), missing.values(), gpu=predictor is not None)
    done = iter(progress(zip(missing, results, strict=True), "Analysing", len(missing)) if missing else ())
    errors: dict[Path, MediaError] = {}
    waiting = set(missing)
    for own in files:
        while waiting.intersection(own):
            file, result = next(done)
            waiting.remove(file)
            if isinstance(result, MediaError):
                errors[file] = result
                continue
            with disk_errors(file, "write"), replacing(file) as scratch:
                np.savez_compressed(scratch, **result._asdict())
        if failed := [errors[file] for file in own if file in errors]:
            yield failed[0]
        else:
            yield Observations.join([_read(file) for file in own]) if own else None
    next(done, None)  # which ends the progress bar


def _digest(job: Job, predictor: AnalysisPredictor | None) -> str:
    model = predictor and (predictor.threshold, predictor.digest)
    about = (_VERSION, job.key, job.redaction.rectangles, job.overlap, model)
    digest = hashlib.sha256(repr(about).encode() + job.keys.tobytes() + job.frames.tobytes())
    for frame, boxes in (job.given or {}).items():
        digest.update(str(frame).encode() + boxes.xyxy.tobytes())
    return digest.hexdigest()[:32]


def _read(file: Path) -> Observations:
    with file.open("rb") as opened:
        arrays = np.load(opened)
        return Observations(*(arrays[name] for name in Observations._fields))


def _is_whole(file: Path) -> bool:
    with suppress(OSError, ValueError, EOFError, KeyError, NotImplementedError, BadZipFile, zlib.error):
        return bool(_read(file))
    return False


def _observe(predictor: AnalysisPredictor | None, job: Job) -> Observations | MediaError:
    """One thread decodes and another detects, while this one studies the pictures."""
    try:
        with in_background(job.redaction.pictures(job.source, job.frames.tolist()), _AHEAD) as pictures:
            if predictor is None:
                given = job.given or {}
                return _study(((frame, each, given.get(frame, Boxes.of())) for frame, each in pictures), job, 0, 0)
            detector, threshold = predictor.detector, predictor.threshold
            with in_background(detect_adaptively(detector, pictures, {*job.keys}, threshold), _AHEAD) as found:
                return _study(found, job, threshold, len(detector.keypoints.names))
    except MediaError as error:
        return error


def _study(found: Iterator[tuple[int, Picture, Boxes]], job: Job, threshold: float, columns: int) -> Observations:
    """`columns` is how many keypoints to keep of each box."""
    size = job.source.size()
    small_size = input_size(size, min(_SMALL_SIDE, max(size)), 1)
    shrink = np.divide(small_size, size)
    frames, camera, kept, shafts = [], [], [], [np.empty((0, 2))]
    times_lit, before = np.zeros(small_size[::-1], np.int32), None
    for frame, picture, boxes in found:
        small, boxes = resize(picture, small_size), boxes.resized(Size.of(picture), size)
        grey, lit, sure = texture(small), lit_pixels(small), boxes.scores >= threshold
        if frame >= job.frames[job.overlap]:
            xyxy, own = boxes[sure].scaled(*shrink).clipped(small_size).xyxy, np.zeros((len(boxes), 2))
            own[sure] = find_shafts(small, lit, xyxy)
            motion = STILL if before is None else camera_motion(before, grey, backdrop(lit, xyxy, own[sure]))
            frames.append(frame)
            camera.append(motion * np.append(shrink, 1) / shrink[:, None])
            kept.append(boxes)
            shafts.append(np.where(sure[:, None], own, np.nan))
            times_lit += lit
        before = grey
    numbers, every = np.array(frames, np.int64), Boxes.join(kept)
    of_boxes = numbers.repeat([len(boxes) for boxes in kept])
    return Observations(
        numbers,
        np.reshape(camera, (-1, 2, 3)),
        times_lit,
        of_boxes,
        every.xyxy,
        every.labels,
        every.scores,
        padded_keypoints(every.keypoints[:, :columns], columns),
        np.vstack(shafts),
    )
