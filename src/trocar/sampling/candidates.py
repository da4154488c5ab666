"""What every strategy takes and gives."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from trocar.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Candidates:
    """Parallel arrays with one row per eligible frame, sorted by video and then by frame."""

    videos: Ints
    frames: Ints
    """There may be gaps. Strategies measure distance in rows, so a gap draws no picks."""
    times: Floats
    boxed: Bools
    differences: Floats | None = None
    """From `frame_diff.differences`; NaN where a frame has none."""

    def __post_init__(self) -> None:
        for column in fields(self):
            if (values := getattr(self, column.name)) is not None and values.shape != (len(self),):
                raise ValueError(f"{len(self)} candidates need as many {column.name}, not {values.shape}")

    def __len__(self) -> int:
        return len(self.videos)


class Picks(NamedTuple):
    """Distinct rows of unboxed candidates: as many as were asked for, or all that there are."""

    rows: Ints
    scores: Floats
    """Finite, and in the strategy's own units."""
