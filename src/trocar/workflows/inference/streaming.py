"""Detections for a script to loop over, from recordings or from live input."""

import os
from collections.abc import Generator, Sequence
from threading import Event

from trocar.core.choices import DEFAULT_FPS, AnyPath
from trocar.core.errors import MediaError, TrocarError
from trocar.core.progress import Progress, silent
from trocar.media.live import is_live, live_name
from trocar.project.store import Store
from trocar.workflows.inference.detect import Predictor, detected_frames
from trocar.workflows.inference.frames import DetectedFrame, FrameStream
from trocar.workflows.inference.live import watch
from trocar.workflows.videos.inputs import find_inputs


def stream(
    store: Store | None,
    predictor: Predictor,
    inputs: Sequence[AnyPath],
    fps: float = DEFAULT_FPS,
    progress: Progress = silent,
) -> FrameStream:
    """Nothing is detected until the first frame is asked for. An input that fails raises once the others are done."""
    point_names = predictor.detector.keypoints.names
    if any(map(is_live, inputs)):
        if len(inputs) > 1:
            raise TrocarError("A camera or a stream must be the only input. Detect on each in a loop of its own.")
        address = os.fspath(inputs[0])
        return FrameStream(watch(predictor, address, Event(), store), [live_name(address)], point_names)
    discovery = find_inputs(store, inputs, fps)

    def frames() -> Generator[DetectedFrame]:
        yield from detected_frames(store, predictor, discovery.found, discovery.failures, progress)
        if discovery.failures:
            raise MediaError("\n".join(map(str, discovery.failures)))

    return FrameStream(frames(), [found.name for found in discovery.found], point_names)
