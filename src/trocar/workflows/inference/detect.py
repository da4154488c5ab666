"""`detect`: run a detector over videos and pictures, streaming its boxes to a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.detector import Detector
from trocar.core.errors import MediaError
from trocar.core.parallel import chunks, in_background, is_distributed, parallel_map
from trocar.core.progress import Progress
from trocar.media.discover import Found, discover, distinct_name
from trocar.media.sequence import ImageSequence
from trocar.media.source import Source
from trocar.project.store import Store
from trocar.runtime.tracking import Tracker
from trocar.workflows.inference.outputs import Detected, DetectedFrame, Input, Output
from trocar.workflows.inference.redaction import Redaction

T = TypeVar("T")

_BATCH = 8
_FRAMES_A_JOB = 500


class Predictor:
    """A detector, how far down its scores to go, and whether to track."""

    def __init__(self, detector: Detector, min_score: float | None, track: bool) -> None:
        threshold = detector.threshold if min_score is None else min_score
        self.detector, self.tracks, self.tracker = detector, track, Tracker(threshold)
        self.floor = self.tracker.floor if track else threshold

    def follow(self, boxes: Boxes, time: float, size: Size) -> Boxes:
        """What to report of the boxes that were found down to `floor`."""
        if not self.tracks:
            return boxes
        tracked = self.tracker.update(boxes, time).clipped(size)
        return tracked[tracked.areas > 0]


class _Job(NamedTuple):
    found: Found
    folder: str
    input: Input


def detect_stream(
    detector: Detector, pictures: Iterable[tuple[T, Picture]], min_score: float | None
) -> Iterator[tuple[T, Picture, Boxes]]:
    """Detect a few pictures at a time. Each keeps the key that it came with."""
    for batch in chunks(pictures, _BATCH):
        found = detector.detect([picture for _, picture in batch], min_score)
        yield from ((key, picture, boxes) for (key, picture), boxes in zip(batch, found, strict=True))


def detect(
    store: Store, predictor: Predictor, paths: Sequence[Path], out: Path, fps: float, caption: str, progress: Progress
) -> Detected:
    """One thread decodes and another detects, while this one tracks and writes."""
    output = Output(out, predictor.tracks, caption)
    discovery = discover(paths, fps)
    if not discovery.found:
        raise MediaError("\n".join(map(str, discovery.failures)) or "Nothing was given to detect in.")
    output.check([found.source.path for found in discovery.found])
    output.result.failures += discovery.failures
    jobs = list(_jobs(discovery.found, store if output.suffix == ".mp4" else None))
    if is_distributed() and output.suffix != ".mp4":  # an overlay needs the pictures here
        found = _found_by_workers(predictor, jobs, output.result.failures)
        return output.write(predictor.detector.classes, _followed(predictor, found, progress))
    with (
        in_background(_decoded(jobs, output.result.failures), 2 * _BATCH) as pictures,
        in_background(detect_stream(predictor.detector, pictures, predictor.floor), _BATCH) as found,
    ):
        return output.write(predictor.detector.classes, _followed(predictor, found, progress))


def _jobs(inputs: Sequence[Found], store: Store | None) -> Iterator[_Job]:
    taken = {name for name, uses in Counter(found.name for found in inputs).items() if uses > 1}
    for found, folder in zip(inputs, _folders_of_namesakes(inputs), strict=True):
        source = found.source
        taken.add(name := distinct_name(found, taken))
        hidden = Redaction.of(store, source.size(), source) if store else Redaction()
        stills = isinstance(source, ImageSequence)
        yield _Job(found, folder, Input(name, hidden, source.fps, source.pixel_aspect, stills))


def _decoded(jobs: Sequence[_Job], failures: list[MediaError]) -> Iterator[tuple[tuple[_Job, int], Picture]]:
    for job in jobs:
        try:
            yield from (((job, frame), picture) for frame, picture in job.found.source.pictures())
        except MediaError as error:
            failures.append(error)


def _found_by_workers(
    predictor: Predictor, jobs: Sequence[_Job], failures: list[MediaError]
) -> Iterator[tuple[tuple[_Job, int], Picture, Boxes]]:
    """Only boxes come back, so a blank of the right size stands for each picture."""
    spans = [(job, frames) for job in jobs for frames in chunks(job.found.source.frames.tolist(), _FRAMES_A_JOB)]
    work = partial(_find_in_span, predictor.detector, predictor.floor)
    results, failed = parallel_map(work, ((job.found.source, frames) for job, frames in spans), gpu=True), set()
    for (job, _), (found, error) in zip(spans, results, strict=True):
        if job.input not in failed:
            for frame, size, boxes in found:
                yield (job, frame), np.broadcast_to(np.uint8(0), (size.height, size.width, 3)), boxes
            if error:
                failures.append(error)
                failed.add(job.input)


def _find_in_span(
    detector: Detector, floor: float, span: tuple[Source, list[int]]
) -> tuple[list[tuple[int, Size, Boxes]], MediaError | None]:
    found = []
    try:
        for frame, picture in span[0].pictures(span[1]):
            found.append((frame, Size.of(picture), detector.detect([picture], floor)[0]))
    except MediaError as error:
        return found, error
    return found, None


def _followed(
    predictor: Predictor, found: Iterable[tuple[tuple[_Job, int], Picture, Boxes]], progress: Progress
) -> Iterator[DetectedFrame]:
    for job, frames in groupby(found, key=lambda each: each[0][0]):
        source = job.found.source
        times = dict(zip(source.frames.tolist(), source.times.tolist(), strict=True))
        predictor.tracker.reset()
        for (_, frame), picture, boxes in progress(frames, f"Detecting in {job.input.name}", len(times)):
            file, time, size = job.folder + source.file(frame).name, times[frame], Size.of(picture)
            kept = predictor.follow(boxes, time, size)
            yield DetectedFrame(file, frame, time, size, kept, picture, predictor.detector.classes, job.input)


def _folders_of_namesakes(inputs: Sequence[Found]) -> list[str]:
    """Per input, nothing; or, if another has a file of the same name, the folders in which they differ."""
    sources = [found.source for found in inputs]
    files = [[*map(s.file, s.frames.tolist())] if isinstance(s, ImageSequence) else [s.path] for s in sources]
    uses = Counter(file.name for own in files for file in own)
    shared = [own[0].parent if any(uses[file.name] > 1 for file in own) else None for own in files]
    levels = zip(*(folder.parts for folder in shared if folder), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["".join(f"{part}/" for part in folder.parts[depth:]) if folder else "" for folder in shared]
