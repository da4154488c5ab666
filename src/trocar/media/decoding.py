"""Decoding by frame number.

Timestamps cannot be trusted to name a picture, so each packet is stamped with its frame number on the way into the
decoder, which hands the stamp on to the picture.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import av
from av import VideoFrame

from trocar.core.arrays import Ints
from trocar.media.container import Container, Keyframe, Packet

HIDDEN = -1
MAX_REORDER = 20
"""No codec shows a picture further than this from its place in decode order."""

_WORTH_A_SEEK = 12
"""Fewer frames than this are decoded sooner than the decoder is restarted."""


@dataclass(frozen=True, eq=False)
class PacketIndex:
    """Which packet holds which frame."""

    numbers: Ints
    """Per whole packet in decode order, its frame or `HIDDEN`."""
    keyframes: list[Keyframe]
    counted: bool = False
    """The file does not say how its pictures are reordered: `numbers` run in decode order, and decoding must count."""


def decode(container: Container, index: PacketIndex, start: Keyframe | None = None) -> Iterator[tuple[int, VideoFrame]]:
    """Every picture that decodes, with its number, from a keyframe or from the beginning."""
    stamped = _stamped(container, index.numbers[start.packet if start else 0 :], container.packets(start))
    return _counted(stamped, index, from_beginning=start is None) if index.counted else stamped


def fetch(container: Container, index: PacketIndex, frames: Iterable[int]) -> Iterator[tuple[int, VideoFrame | None]]:
    """Ascending frames, each by decoding on or by seeking, whichever is less work. A damaged one is `None`."""
    starts = [None, *index.keyframes]
    firsts = [0, *(int(index.numbers[key.packet]) for key in index.keyframes)]
    end = len(index.numbers), None
    decoded: Iterator[tuple[int, VideoFrame | None]] = iter(())
    number, picture = -_WORTH_A_SEEK - 1, None
    for wanted in frames:
        nearest = bisect_right(firsts, wanted) - 1
        if firsts[nearest] > number + _WORTH_A_SEEK:
            for start in starts[nearest::-1]:  # back off if the keyframe is damaged, or shown after the wanted frame
                decoded = decode(container, index, start)
                number, picture = next(decoded, end)
                if number <= wanted:
                    break
        while number < wanted:
            number, picture = next(decoded, end)
        yield wanted, picture if number == wanted else None


def _stamped(container: Container, numbers: Ints, packets: Iterator[Packet]) -> Iterator[tuple[int, VideoFrame]]:
    def pictures(packet: Packet | None) -> Iterator[tuple[int, VideoFrame]]:
        try:
            decoded = container.stream.codec_context.decode(packet)
        except av.FFmpegError:
            return  # the gap in the numbers tells of the loss
        yield from ((each.pts, each) for each in decoded if each.pts is not None and each.pts != HIDDEN)

    for number, packet in zip(numbers, packets, strict=False):
        packet.pts, packet.dts = int(number), None
        yield from pictures(packet)
    yield from pictures(None)


def _counted(
    stamped: Iterator[tuple[int, VideoFrame]], index: PacketIndex, from_beginning: bool
) -> Iterator[tuple[int, VideoFrame]]:
    """Number pictures in the order in which they come out, starting afresh at each keyframe.

    In an open group some pictures are stored after the keyframe and shown before it. Those shown after it are stored
    after all of them, so the lowest stamp still to come is the keyframe's true number plus one.
    """
    keys = {int(index.numbers[key.packet]) for key in index.keyframes}
    total = int(index.numbers.max()) + 1
    number = -1 if from_beginning else None
    ahead: deque[tuple[int, VideoFrame]] = deque()
    while current := ahead.popleft() if ahead else next(stamped, None):
        stamp, picture = current
        if stamp in keys:
            ahead.extend(islice(stamped, MAX_REORDER - len(ahead)))
            number = min((later for later, _ in ahead), default=total) - 1
        elif number is None:
            continue
        else:
            number += 1
        yield number, picture
