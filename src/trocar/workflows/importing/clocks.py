"""Tags whose frame numbers count at another rate than the video's, such as Cholec80's 25 a second on its stills."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trocar.core.errors import LabelError
from trocar.core.labels import LabelSet, TaggedVideo
from trocar.core.timed import Moments, Spans
from trocar.media.files import absolute
from trocar.media.source import Source
from trocar.project.store import Transaction
from trocar.project.videos import list_videos, set_fps

_SPARE_ROWS = 3
"""Tools disagree by a frame or two on where a video ends."""


def check_rate(fps: float, sets: Sequence[LabelSet]) -> None:
    if not 1e-3 <= fps <= 1e4:
        raise LabelError(f"Tags cannot count {fps:g} frames a second. Give their rate, such as --fps 25.")
    if not any(labels.videos or any(isinstance(t, Spans) and t.in_frames for t in labels.timed) for labels in sets):
        raise LabelError("--fps is for tags that go by frame number, and these labels have none. Leave it out.")


def adopt_clocks(db: Transaction, sets: Sequence[LabelSet]) -> list[str]:
    """A file that gives both the numbers and the times of its own pictures tells how many numbers make a second."""
    rates = {
        absolute(each.media.parent): round(float(each.numbers.max() / each.times.max()), 6)
        for labels in sets
        for each in labels.timed
        if isinstance(each, Moments) and each.media and each.numbers is not None and each.times is not None
        if each.times.any()
    }
    notes = []
    for video in list_videos(db):
        if (fps := rates.get(video.path, video.fps)) != video.fps:
            set_fps(db, video, fps)
            notes.append(f"{video.name} runs at {fps:g} frames a second, as its labels say.")
    return notes


def on_video_clock(tagged: TaggedVideo, source: Source, fps: float | None, notes: list[str]) -> TaggedVideo:
    """The rows that fall on a frame of the source, under its numbers. `fps` is the rate at which they count."""
    fps = fps or _evident_rate(tagged, source)
    if fps is None or abs(fps - source.fps) < 0.01:
        return tagged
    from_one = source.kind == "images" and source.frames[0] == 1
    own, times = source.times - from_one / source.fps, tagged.frames / fps
    nearest = np.searchsorted((own[:-1] + own[1:]) / 2, times)
    [close] = np.nonzero(np.abs(own[nearest] - times) < 0.5 / max(fps, source.fps) + 1e-3)
    frames, first = np.unique(source.frames[nearest[close]], return_index=True)
    notes.append(
        f"{tagged.where}: its frames count {fps:g} a second and those of {tagged.video} {source.fps:g}, so its tags "
        f"were placed by time, with its frame 0 on frame {int(from_one)}."
    )
    return replace(tagged, frames=frames, tags=tagged.tags[close[first]])


def in_seconds(spans: Spans, fps: float) -> Spans:
    timed = [span._replace(start=span.start / fps, end=span.end / fps) for span in spans.spans]
    return replace(spans, spans=timed, in_frames=False)


def _evident_rate(tagged: TaggedVideo, source: Source) -> float | None:
    """Where there is one evenly spaced row for each picture of a sequence that is numbered without gaps."""
    steps = np.unique(np.diff(tagged.frames))
    if source.kind != "images" or len(steps) != 1 or steps[0] == 1 or tagged.frames[0] or source.frames[0] > 1:
        return None
    is_gapless = source.frames[-1] - source.frames[0] == len(source.frames) - 1
    is_slow = source.fps * steps[0] <= 60  # or the pictures were added at the default rate, which says nothing
    return (
        float(source.fps * steps[0])
        if is_gapless and is_slow and abs(len(source.frames) - len(tagged.frames)) <= _SPARE_ROWS
        else None
    )
