"""Names for the kinds of array that Trocar passes around."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

type Picture = NDArray[np.uint8]
"""An upright RGB picture, height × width × 3."""


class Size(NamedTuple):
    """The extent of a picture in pixels."""

    width: int
    height: int

    @classmethod
    def of(cls, picture: Picture) -> Size:
        return cls(picture.shape[1], picture.shape[0])

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"
