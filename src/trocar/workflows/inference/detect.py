"""`detect`: run a detector over videos and pictures, streaming its boxes to a file."""

import logging
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import count, groupby, takewhile
from pathlib import Path
from typing import NamedTuple

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.choices import AnyPath
from trocar.core.detector import Detector, checked_score
from trocar.core.errors import MediaError
from trocar.core.parallel import chunks, in_background, is_distributed, parallel_map
from trocar.core.progress import Progress
from trocar.media.discover import Found, distinct_name
from trocar.media.on_demand import OnDemand
from trocar.media.sequence import ImageSequence
from trocar.project.redaction import Redaction
from trocar.project.store import Store
from trocar.runtime.confidence import FLOOR, FRAMES_TO_ADAPT, POOR, Confidence, probably_poor
from trocar.runtime.key_frames import Frame, detect_by_key_frames, key_frame_stride
from trocar.runtime.model import Model
from trocar.runtime.offline_tracking import track_recording
from trocar.runtime.rescoring import Sighting, rescore, rescoring_floor
from trocar.runtime.results import Detections
from trocar.runtime.tracking import Tracker
from trocar.workflows.inference.frames import DetectedFrame, Input
from trocar.workflows.inference.outputs import Detected, Output
from trocar.workflows.videos.inputs import Registered, find_inputs

logger = logging.getLogger(__name__)

_BATCH = 8
_FRAMES_A_JOB = 480
"""A multiple of every stride of key frames, so that a cluster has the same ones."""


class _Frame(NamedTuple):
    number: int
    time: float
    size: Size


type _Seen = tuple[_Frame, Sighting]


class Predictor:
    """A detector, how far down its scores to go, and what to make of its boxes over time."""

    def __init__(
        self, detector: Detector, min_score: float | None, track: bool, rescore: bool = True, every_frame: bool = False
    ) -> None:
        self.threshold = detector.threshold if min_score is None else checked_score(min_score)
        self.detector, self.tracks, self._rescores, self.every_frame = detector, track, rescore, every_frame
        self._tracker, self._numbers = Tracker(self.threshold), count(1)
        self.floor = self._tracker.floor if track else rescoring_floor(self.threshold) if rescore else self.threshold

    @property
    def origin(self) -> str:
        """Whose tracks these are, as a report says it."""
        folder = getattr(self.detector, "folder", None)
        return f"the tracks of {f'model {folder.name}' if folder else 'a model'} at a threshold of {self.threshold:g}"

    def follow(self, boxes: Boxes, time: float, size: Size) -> Boxes:
        """What to report of a live frame's boxes, which were found down to `floor`."""
        if self.tracks:
            return _within(self._tracker.update(boxes, time), size)
        return boxes[boxes.scores >= self.threshold]

    def refine(self, frames: Iterable[_Seen]) -> Iterator[tuple[_Frame, Boxes]]:
        """What to report of a recording's boxes. It looks ahead."""
        if self.tracks:  # a track takes its class from all its frames, so it needs no rescoring
            timed = ((frame, frame.time, seen.boxes) for frame, seen in frames)
            tracked = track_recording(timed, self.threshold, self._numbers)
            return ((frame, _within(boxes, frame.size)) for frame, boxes in tracked)
        if self._rescores:
            return rescore(frames, len(self.detector.classes), self.threshold)
        return ((frame, seen.boxes) for frame, seen in frames)


def _within(boxes: Boxes, size: Size) -> Boxes:
    clipped = boxes.clipped(size)
    return clipped[clipped.areas > 0]


class _Job(NamedTuple):
    found: Found
    folder: str
    input: Input
    stride: int
    """From one key frame to the next."""


def detect_stream[T](
    detector: Detector, pictures: Iterable[tuple[T, Picture]], min_score: float | None
) -> Iterator[tuple[T, Picture, Boxes]]:
    """Detect a few pictures at a time. Each keeps the key that it came with."""
    for batch in chunks(pictures, _BATCH):
        found = detector.detect([picture for _, picture in batch], min_score)
        yield from ((key, picture, boxes) for (key, picture), boxes in zip(batch, found, strict=True))


def detect(
    store: Store,
    predictor: Predictor,
    inputs: Sequence[AnyPath],
    out: Path,
    fps: float,
    caption: str,
    progress: Progress,
) -> Detected:
    output = Output(out, predictor.origin if predictor.tracks else None, caption, store)
    discovery = find_inputs(store, inputs, fps)
    output.check([found.source.path for found in discovery.found])
    failures = output.result.failures
    failures += discovery.failures
    with closing(detected_frames(store, predictor, discovery.found, failures, progress)) as frames:
        return output.write(predictor.detector, frames)


def detected_frames(
    store: Store | None,
    predictor: Predictor,
    inputs: Sequence[Found],
    failures: list[MediaError],
    progress: Progress,
) -> Generator[DetectedFrame]:
    """Every frame of the inputs with its boxes. An input that fails is added to `failures`, and the rest go on.

    Looking ahead holds no pictures. One that is asked for is decoded a second time.
    """
    jobs = list(_jobs(inputs, store, predictor.every_frame))
    names = predictor.detector.classes, predictor.detector.keypoints.names
    with (_found_by_workers if is_distributed() else _found_here)(predictor, jobs, failures) as found:
        for job, frames in groupby(found, key=lambda each: each[0]):
            source = job.found.source
            counted = progress((frame for _, frame in frames), f"Detecting in {job.input.name}", len(source.frames))
            pictures = OnDemand(source)
            for (frame, time, size), boxes in predictor.refine(_gauged(counted, predictor, job.input.name)):
                picture = partial(_redacted, pictures, job.input.redaction, frame)
                file = job.folder + source.file(frame).name
                shown = job.input.redaction.boxes(frame, boxes)  # a track may have bridged the stretch
                yield DetectedFrame(file, frame, time, size, Detections.on(picture, shown, *names), job.input)


def _gauged(frames: Iterable[_Seen], predictor: Predictor, name: str) -> Iterator[_Seen]:
    """Pass a video's frames on, and at its end say if the model was unsure of it."""
    confidence, model = Confidence(), predictor.detector
    for frame, seen in frames:
        confidence.add(seen.boxes)
        yield frame, seen
    usual = model.card.training.confidence if isinstance(model, Model) and predictor.floor <= FLOOR else None
    if usual and confidence.value and (share := confidence.value / usual) < POOR:
        logger.warning(
            "%s\nAdd it to the project, box a few frames after `trocar select --operation NAME --frames %d`, and adapt "
            "the model with `trocar train --from`.",
            probably_poor(share, name),
            FRAMES_TO_ADAPT,
        )


def _jobs(inputs: Sequence[Found], store: Store | None, every_frame: bool) -> Iterator[_Job]:
    taken = {name for name, uses in Counter(found.name for found in inputs).items() if uses > 1}
    for found, folder in zip(inputs, _folders_of_namesakes(inputs), strict=True):
        source = found.source
        taken.add(name := distinct_name(_as_in_project(found), taken))
        stills = isinstance(source, ImageSequence)
        described = Input(name, _redaction(store, found), source.fps, source.pixel_aspect, stills)
        yield _Job(found, folder, described, 1 if stills or every_frame else key_frame_stride(source.fps))


def _redaction(store: Store | None, found: Found) -> Redaction:
    if store is None:
        return Redaction()
    if not isinstance(found, Registered):
        return Redaction.of(store, found.source.size(), found.source)
    with store.reading() as db:
        return Redaction.of_video(db, found.video)


def _as_in_project(found: Found) -> Found:
    return Found(found.video.name, found.source) if isinstance(found, Registered) else found


def _decoded(
    jobs: Sequence[_Job], failures: list[MediaError], frames: Sequence[int] | None = None
) -> Iterator[tuple[tuple[_Job, _Frame], Frame]]:
    for job in jobs:
        source = job.found.source
        try:
            for number, picture in job.input.redaction.pictures(source, frames):
                time = float(source.times[source.frames.searchsorted(number)])
                is_key = number % job.stride == 0 or number == source.frames[-1]
                yield (job, _Frame(number, time, Size.of(picture))), Frame(time, picture, is_key)
        except MediaError as error:
            failures.append(error)


def _found(
    detector: Detector, floor: float, frames: Iterable[tuple[tuple[_Job, _Frame], Frame]]
) -> Iterator[tuple[_Job, _Seen]]:
    for (job, frame), seen in detect_by_key_frames(detector, frames, floor):
        yield job, (frame, seen._replace(boxes=job.input.redaction.boxes(frame.number, seen.boxes)))


@contextmanager
def _found_here(
    predictor: Predictor, jobs: Sequence[_Job], failures: list[MediaError]
) -> Iterator[Iterator[tuple[_Job, _Seen]]]:
    """One thread decodes and another detects, while the caller's tracks and writes."""
    with (
        in_background(_decoded(jobs, failures), 2 * _BATCH) as frames,
        in_background(_found(predictor.detector, predictor.floor, frames), _BATCH) as found,
    ):
        yield found


@contextmanager
def _found_by_workers(
    predictor: Predictor, jobs: Sequence[_Job], failures: list[MediaError]
) -> Iterator[Iterator[tuple[_Job, _Seen]]]:
    spans = [(job, start) for job in jobs for start in range(0, len(job.found.source.frames), _FRAMES_A_JOB)]
    work = partial(_find_in_span, predictor.detector, predictor.floor, _FRAMES_A_JOB)
    results = parallel_map(work, spans, gpu=True)

    def until_failure() -> Iterator[tuple[_Job, _Seen]]:
        failed = set()
        for (job, _), (found, errors) in zip(spans, results, strict=True):
            if job.input not in failed:
                yield from ((job, seen) for seen in found)
                if errors:
                    failures.extend(errors)
                    failed.add(job.input)

    yield until_failure()


def _find_in_span(
    detector: Detector, floor: float, length: int, span: tuple[_Job, int]
) -> tuple[list[_Seen], list[MediaError]]:
    """It looks as far as the next span's first key frame."""
    (job, start), errors = span, list[MediaError]()
    frames = job.found.source.frames[start : start + length + (job.stride > 1)].tolist()
    found, last = _found(detector, floor, _decoded([job], errors, frames)), frames[:length][-1]
    return [seen for _, seen in found if seen[0].number <= last], errors


def _redacted(pictures: OnDemand, redaction: Redaction, frame: int) -> Picture:
    return redaction.picture(frame, pictures.picture(frame))


def _folders_of_namesakes(inputs: Sequence[Found]) -> list[str]:
    """Per input, nothing; or, if another has a file of the same name, the folders in which they differ."""
    sources = [found.source for found in inputs]
    files = [[*map(s.file, s.frames.tolist())] if isinstance(s, ImageSequence) else [s.path] for s in sources]
    uses = Counter(file.name for own in files for file in own)
    shared = [own[0].parent if any(uses[file.name] > 1 for file in own) else None for own in files]
    levels = zip(*(folder.parts for folder in shared if folder), strict=False)
    depth = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["".join(f"{part}/" for part in folder.parts[depth:]) if folder else "" for folder in shared]
