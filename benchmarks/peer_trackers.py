"""The same detections through each tracker.

ByteTrack needs `pip install --no-deps trackers`: that package asks for opencv-python, which clashes with ours.
"""

from collections.abc import Sequence
from itertools import count

import supervision as sv
from trackers import ByteTrackTracker

from trocar import Tracker
from trocar.core.boxes import NO_TRACK, Boxes
from trocar.core.detector import Detector
from trocar.media.source import Source
from trocar.runtime.key_frames import Frame, detect_by_key_frames, key_frame_stride
from trocar.runtime.offline_tracking import track_recording
from trocar.workflows.inference.detect import detect_stream

UNTRACKED = ("none", "none, by key frames")


def each_tracker(model: Detector, source: Source, frames: Sequence[int]) -> dict[str, list[Boxes]]:
    """Each one's boxes on each frame. ByteTrack runs with its own thresholds, and with the model's."""
    threshold, live, times = model.threshold, Tracker(model.threshold), source.times[frames].tolist()
    found = [boxes for _, _, boxes in detect_stream(model, source.pictures(frames), live.floor)]
    stride, pictures = key_frame_stride(source.fps), zip(times, source.pictures(frames), strict=True)
    marked = ((n, Frame(time, picture, n % stride == 0)) for time, (n, picture) in pictures)
    by_key_frames = [seen.boxes for _, seen in detect_by_key_frames(model, marked, live.floor)]

    def recording(given: Sequence[Boxes]) -> list[Boxes]:
        return [boxes for _, boxes in track_recording(zip(frames, times, given, strict=True), threshold, count(1))]

    alike = {"track_activation_threshold": threshold, "high_conf_det_threshold": threshold}
    results = {
        UNTRACKED[0]: [boxes[boxes.scores >= threshold] for boxes in found],
        UNTRACKED[1]: [boxes[boxes.scores >= threshold] for boxes in by_key_frames],
        "live": [*map(live.update, found, times, strict=True)],
        "recording": recording(found),
        "recording, by key frames": recording(by_key_frames),
        "ByteTrack": byte_track(found, ByteTrackTracker(frame_rate=source.fps)),
        "ByteTrack at our threshold": byte_track(found, ByteTrackTracker(frame_rate=source.fps, **alike)),
    }
    return {name: [boxes.clipped(source.size()) for boxes in shown] for name, shown in results.items()}


def byte_track(found: Sequence[Boxes], tracker: ByteTrackTracker) -> list[Boxes]:
    given = (sv.Detections(boxes.xyxy, confidence=boxes.scores, class_id=boxes.labels) for boxes in found)
    tracked = (each[each.tracker_id != NO_TRACK] for each in map(tracker.update, given))
    return [Boxes.of(t.xyxy, t.class_id, t.confidence, tracks=t.tracker_id) if len(t) else Boxes.of() for t in tracked]
