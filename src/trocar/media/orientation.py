"""How a player turns and mirrors a stored picture, as a video's display matrix asks."""

from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np
from av import VideoFrame

from trocar.core.arrays import Picture, Size


class Orientation(NamedTuple):
    quarter_turns: int
    """Anticlockwise."""
    flipped: bool
    """Top to bottom, before it is turned."""

    @classmethod
    def of(cls, frame: VideoFrame) -> Self:
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls(0, False)
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(round(frame.rotation / 90) % 4, a * d < b * c)

    def picture(self, stored: Picture) -> Picture:
        return np.rot90(stored[::-1] if self.flipped else stored, self.quarter_turns)

    def size(self, stored: Size) -> Size:
        return Size(stored.height, stored.width) if self.quarter_turns % 2 else stored

    def pixel_aspect(self, stored: Fraction) -> Fraction:
        return 1 / stored if self.quarter_turns % 2 else stored
