"""Many small pictures with their boxes on one page, to see at a glance whether labels fit."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.parallel import chunks
from trocar.media.overlay import draw_boxes, draw_caption

_TILE = Size(480, 300)
_COLUMNS = 4


def tile(picture: Picture, boxes: Boxes, classes: Sequence[str], caption: str) -> Picture:
    small = np.asarray(ImageOps.contain(Image.fromarray(picture), _TILE))
    size = Size.of(small)
    drawn = draw_boxes(small, boxes.resized(Size.of(picture), size), classes, show_scores=False)
    return draw_caption(
        np.pad(drawn, ((0, _TILE.height - size.height), (0, _TILE.width - size.width), (0, 0))), caption
    )


def contact_sheet(tiles: Sequence[Picture]) -> Picture:
    columns = min(len(tiles), _COLUMNS)
    filled = [*tiles, *[np.zeros_like(tiles[0])] * (-len(tiles) % columns)]
    return np.vstack([np.hstack(row) for row in chunks(filled, columns)])
