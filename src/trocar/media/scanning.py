"""Working out a video's frames and their times from its packets, with next to no decoding."""

import logging
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from av.video.frame import PictureType
from numpy.typing import NDArray

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.choices import DEFAULT_FPS
from trocar.core.errors import MediaError
from trocar.media.container import Container, Keyframe
from trocar.media.decoding import HIDDEN, MAX_REORDER, PacketIndex, decode

logger = logging.getLogger(__name__)

type Packets = NDArray[np.void]
"""One row per packet in decode order. A missing timestamp or position is NaN."""

_COLUMNS = np.dtype(
    [("pts", "f8"), ("dts", "f8"), ("pos", "f8"), ("size", "i8"), ("key", "?"), ("discard", "?"), ("corrupt", "?")]
)
_OPENING_PICTURES = 2 * MAX_REORDER
_SLOW_WITHOUT_KEYFRAMES = 3000
_NOTABLE_SECONDS = 1.0
"""Less than this missing from a recording is ordinary jitter."""


@dataclass(frozen=True, eq=False)
class Timeline:
    index: PacketIndex
    times: Floats
    fps: float


def scan_timeline(container: Container) -> Timeline:
    """Read every packet's header, and decode the opening to see how packets turn into pictures."""
    packets = np.fromiter(
        ((p.pts, p.dts, p.pos, p.size, p.is_keyframe, p.is_discard, p.is_corrupt) for p in container.packets()),
        _COLUMNS,
    )
    ends_mid_packet = bool(packets["corrupt"][-1:].any())
    packets = packets[: len(packets) - ends_mid_packet]
    shown, opening = _shown_packets(container, packets)
    pts = packets["pts"][shown]
    rank = np.argsort(np.argsort(pts, kind="stable"))
    in_decode_order = np.arange(len(pts))

    # Raw streams have no timestamps, and those of joined files start over.
    has_clock = _ascends(np.sort(pts)) and np.abs(rank - in_decode_order).max() <= MAX_REORDER
    # AVI's timestamps run in decode order even where the pictures do not.
    has_order = has_clock and not _ascends(pts) and _ascends(packets["pts"][opening])
    reorders = container.stream.codec_context.has_b_frames or not _ascends(opening)

    numbers = np.full(len(packets), HIDDEN)
    numbers[shown] = rank if has_order else in_decode_order
    index = PacketIndex(numbers, _keyframes(packets, numbers), counted=reorders and not has_order)
    if not any(_stands_alone(container, index, key) for key in index.keyframes[:3]):
        index = replace(index, keyframes=[])
        if len(pts) > _SLOW_WITHOUT_KEYFRAMES:
            logger.warning(
                "%s has no keyframes, so jumping about in it is slow. Re-encoding it would help.", container.path
            )

    nominal_fps = float(container.stream.guessed_rate or DEFAULT_FPS)
    steps = np.diff(np.sort(pts) if has_clock else packets["dts"][shown]) * float(container.stream.time_base or 0)
    fps = _usual_rate(steps[steps > 0], nominal_fps)
    times = np.append(0, np.where(steps > 0, steps, 1 / fps).cumsum()).round(6)
    _report_losses(container, packets, times, fps, ends_mid_packet)
    return Timeline(index, times, fps)


def _shown_packets(container: Container, packets: Packets) -> tuple[Bools, Ints]:
    """Which packets yield a picture, and the first of them in the order in which the decoder shows them."""
    places = np.arange(len(packets))
    decoded = (packet for packet, _ in decode(container, PacketIndex(places, [])))
    opening = np.fromiter(islice(decoded, _OPENING_PICTURES), np.int64)
    shown = ~packets["discard"]  # an edit list or a lossless trim keeps packets only for others to refer to

    if len(opening) == _OPENING_PICTURES and np.median(np.diff(np.sort(opening))) > 1:
        logger.warning("%s stores its fields apart, so it is decoded once to count its frames.", container.path)
        shown &= np.isin(places, np.append(opening, np.fromiter(decoded, np.int64)))
    else:
        # A recording may start between keyframes, or with pictures that refer to one that it lacks.
        settled = np.sort(opening)[1] if len(opening) > 1 else len(packets)
        shown &= np.isin(places, opening) | (places > settled)

    if not shown.any():
        raise MediaError(f"{container.path} holds no picture that can be decoded. Copy it from the recorder again.")
    return shown, opening


def _keyframes(packets: Packets, numbers: Ints) -> list[Keyframe]:
    """Those after frame 0. MPEG program streams and ASF pack several packets at one position, or give none."""
    positions, timestamps = (np.nan_to_num(packets[column]).astype(np.int64) for column in ("pos", "pts"))
    is_landmark = np.diff(np.maximum.accumulate(positions), prepend=0) > 0
    landmarks = np.maximum.accumulate(np.where(is_landmark, np.arange(len(packets)), 0))
    [keys] = np.nonzero(packets["key"] & (numbers > 0))
    rows = landmarks[keys]
    columns = np.column_stack([keys, rows, positions[rows], packets["size"][rows], timestamps[rows]])
    return [Keyframe(*row) for row in columns.tolist()]


def _stands_alone(container: Container, index: PacketIndex, key: Keyframe) -> bool:
    """Low-latency encoders flag keyframes that only begin a gradual refresh, and do not decode exactly from there."""
    first = islice(decode(container, index, key), MAX_REORDER)
    return any(picture.pict_type == PictureType.I for _, picture in first)


def _usual_rate(steps: Floats, nominal: float) -> float:
    """The rate at which most frames follow each other. A header may give the field rate, or an average over holes."""
    if not len(steps):
        return nominal
    usual = steps[np.abs(steps / np.quantile(steps, 0.5, method="lower") - 1) < 0.25]
    measured = float(1 / usual.mean())
    return nominal if abs(measured / nominal - 1) < 0.01 else round(measured, 3)


def _report_losses(container: Container, packets: Packets, times: Floats, fps: float, ends_mid_packet: bool) -> None:
    path, seconds = container.path, times[-1] + 1 / fps
    if ends_mid_packet or container.declared_seconds() > seconds + _NOTABLE_SECONDS:
        logger.warning("%s is cut short. Its first %d frames (%.1f s) are kept.", path, len(times), seconds)
    if damaged := packets["corrupt"].sum():
        logger.warning("%s is damaged in %d place(s). Frames there may be smeared or missing.", path, damaged)
    [holes] = np.nonzero(np.diff(times) > 1 / fps + _NOTABLE_SECONDS / 2)
    if len(holes):
        logger.warning(
            "%s has %d hole(s) without pictures, the first from %.1f s to %.1f s.",
            path,
            len(holes),
            *times[holes[0] : holes[0] + 2],
        )


def _ascends(values: Floats | Ints) -> bool:
    """Strictly, and with nothing missing."""
    return bool((np.diff(values) > 0).all())
