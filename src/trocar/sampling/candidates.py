"""What every strategy takes and gives."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

from trocar.core.arrays import Bools, Floats, Ints
from trocar.core.tags import Tags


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
    operations: Ints | None = None
    """Numbered from 0."""
    tags: Tags | None = None

    def __post_init__(self) -> None:
        for column in fields(self):
            if (values := getattr(self, column.name)) is not None and len(values) != len(self):
                raise ValueError(f"{len(self)} candidates need as many {column.name}, not {len(values)}")

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, **{name: column[rows] for name, column in vars(self).items() if column is not None})


class Picks(NamedTuple):
    """Distinct rows of unboxed candidates: as many as were asked for, or all that there are."""

    rows: Ints
    scores: Floats
    """Finite, and in the strategy's own units."""
