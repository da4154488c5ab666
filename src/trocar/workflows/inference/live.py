"""`detect` on a camera or a stream."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from threading import Event

from trocar.core.arrays import Size
from trocar.core.errors import MediaError
from trocar.media.live import live_name, live_pictures
from trocar.project.redaction import Redaction
from trocar.project.store import Store
from trocar.runtime.results import Detections
from trocar.workflows.inference.detect import Predictor
from trocar.workflows.inference.frames import DetectedFrame, Input
from trocar.workflows.inference.outputs import Detected, Output


def watch(predictor: Predictor, address: str, stop: Event, store: Store | None = None) -> Generator[DetectedFrame]:
    """One picture at a time and nothing queued, since any queue is lag."""
    name, detector, stream = live_name(address), predictor.detector, None
    with closing(live_pictures(address, stop)) as pictures:
        for frame, time, whole, pixel_aspect in pictures:
            size = Size.of(whole)
            stream = stream or Input(
                name, Redaction.of(store, size) if store else Redaction(), pixel_aspect=pixel_aspect
            )
            picture = stream.redaction.picture(frame, whole)
            boxes = predictor.follow(detector.detect([picture], predictor.floor)[0], time, size)
            shown = Detections.on(
                picture.view, stream.redaction.boxes(frame, boxes), detector.classes, detector.keypoints.names
            )
            yield DetectedFrame(name, frame, time, size, shown, stream)


def detect_live(
    store: Store,
    predictor: Predictor,
    address: str,
    on_frame: Callable[[DetectedFrame], object],
    out: Path | None,
    stop: Event,
) -> Detected | None:
    """A stream that breaks off still leaves `out`, with what came before."""
    with closing(watch(predictor, address, stop, store)) as frames:
        if out is None:
            for frame in frames:
                on_frame(frame)
            return None
        output = Output(out, predictor.origin if predictor.tracks else None)
        output.check([])
        return output.write(predictor.detector, _passed_on(frames, on_frame, output.result))


def _passed_on(
    frames: Iterator[DetectedFrame], on_frame: Callable[[DetectedFrame], object], result: Detected
) -> Iterator[DetectedFrame]:
    try:
        for frame in frames:
            on_frame(frame)
            yield frame
    except MediaError as error:
        if not result.frames:
            raise
        result.failures.append(error)
