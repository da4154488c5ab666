"""Boxes and captions drawn on pictures."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trocar.core.arrays import Picture, Size
from trocar.core.boxes import NO_TRACK, Boxes, box_intersections
from trocar.core.keypoints import VISIBLE

type Colour = tuple[int, int, int]

# No reds or browns, which tissue swallows. Neighbours differ in lightness or along blue–yellow, which red–green
# colour blindness spares.
_PALETTE: tuple[Colour, ...] = (
    (86, 200, 255),
    (255, 232, 60),
    (0, 190, 140),
    (255, 255, 255),
    (60, 110, 255),
    (245, 160, 0),
    (175, 135, 255),
    (170, 255, 195),
    (0, 140, 150),
    (150, 175, 0),
    (255, 120, 220),
    (0, 255, 240),
    (255, 215, 170),
    (110, 255, 40),
    (200, 60, 255),
    (150, 160, 190),
    (225, 200, 255),
    (40, 160, 50),
    (190, 230, 255),
    (190, 165, 110),
)
_INK: Colour = (16, 18, 24)
_PAPER: Colour = (255, 255, 255)
_IGNORED: Colour = (170, 170, 170)


def class_colour(label: int) -> Colour:
    """RGB. The colours repeat after twenty classes."""
    return _PALETTE[label % len(_PALETTE)]


def draw_boxes(
    picture: Picture,
    boxes: Boxes,
    classes: Sequence[str],
    show_scores: bool = True,
    colour_of: Callable[[int], Colour] = class_colour,
) -> Picture:
    """A copy with labelled boxes, the best on top. Ignore regions are grey, and hidden keypoints are rings."""
    canvas, size = picture.copy(), Size.of(picture)
    boxes = boxes.clipped(size)
    boxes = boxes[boxes.areas > 0].best_first()
    corners = np.hstack([np.floor(boxes.xyxy[:, :2]), np.ceil(boxes.xyxy[:, 2:])]).astype(int).tolist()
    colours = [_IGNORED if ignore else colour_of(n) for n, ignore in zip(boxes.labels, boxes.ignore, strict=True)]
    font_size = _font_size(size)
    thickness = round(font_size / 5.5)

    tags: list[tuple[Picture, list[int]]] = []
    for row, box in enumerate(corners):
        tag = _tag(_wording(boxes, row, classes, show_scores), colours[row], font_size, size.width)
        tags.append((tag, _place(Size.of(tag), box, thickness, size, taken=[place for _, place in tags])))

    for box, colour in zip(corners[::-1], colours[::-1], strict=True):
        _outline(canvas, _grown(box, thickness + 2, size), thickness + 2, _INK)  # a dark edge, for glare and gauze
        _outline(canvas, _grown(box, thickness + 1, size), thickness, colour)
    for tag, (left, top, _, _) in tags[::-1]:
        _paste(canvas, tag, left, top)
    for points, colour in zip(boxes.keypoints[::-1].tolist(), colours[::-1], strict=True):
        for x, y, visibility in points:
            if 0 <= x <= size.width and 0 <= y <= size.height:
                _dot(canvas, x, y, 2 * thickness, colour, is_filled=visibility == VISIBLE)
    return canvas


def draw_caption(picture: Picture, text: str) -> Picture:
    """A copy with a line of text in the bottom left corner."""
    canvas, size = picture.copy(), Size.of(picture)
    tag = _tag(text, _INK, _font_size(size), size.width)
    _paste(canvas, tag, 0, max(0, size.height - len(tag)))
    return canvas


def _wording(boxes: Boxes, row: int, classes: Sequence[str], show_scores: bool) -> str:
    words = [classes[boxes.labels[row]]]
    if boxes.tracks[row] != NO_TRACK:
        words.append(f"#{boxes.tracks[row]}")
    if boxes.ignore[row]:
        words.append("(ignored)")
    elif show_scores:
        words.append(f"{boxes.scores[row]:.2f}")
    return " ".join(words)


def _grown(box: list[int], margin: int, size: Size) -> list[int]:
    """Lines lie outside a box where there is room, so that they do not cover a small object."""
    left, top, right, bottom = box
    return [
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, size.width),
        min(bottom + margin, size.height),
    ]


def _outline(canvas: Picture, box: list[int], thickness: int, colour: Colour) -> None:
    left, top, right, bottom = box
    area = canvas[top:bottom, left:right]
    area[:thickness] = area[-thickness:] = area[:, :thickness] = area[:, -thickness:] = colour


def _dot(canvas: Picture, x: float, y: float, radius: int, colour: Colour, is_filled: bool) -> None:
    left, top = max(int(x) - radius - 2, 0), max(int(y) - radius - 2, 0)
    area = canvas[top : int(y) + radius + 3, left : int(x) + radius + 3]
    rows, columns = np.ogrid[: area.shape[0], : area.shape[1]]
    distance = np.hypot(left + columns + 0.5 - x, top + rows + 0.5 - y)
    is_drawn = distance >= (0 if is_filled else 0.6 * radius)
    area[is_drawn & (distance <= radius + 1)] = _INK
    area[is_drawn & (distance <= radius)] = colour


def _place(tag: Size, box: list[int], thickness: int, size: Size, taken: list[list[int]]) -> list[int]:
    """Above the box, or else inside it or below it: the first place in the picture that covers the fewest tags."""
    left, top, _, bottom = _grown(box, thickness + 1, size)
    left = min(left, size.width - tag.width)
    tops = np.clip([top + thickness - tag.height, top, bottom - thickness], 0, max(0, size.height - tag.height))
    places = np.array([[left, y, left + tag.width, y + tag.height] for y in tops], float)
    covered = box_intersections(places, np.array(taken, float).reshape(-1, 4)).sum(axis=1)
    return [int(side) for side in places[covered.argmin()]]


def _paste(canvas: Picture, tag: Picture, left: int, top: int) -> None:
    area = canvas[top : top + tag.shape[0], left : left + tag.shape[1]]
    area[:] = tag[: len(area)]


def _font_size(size: Size) -> int:
    return max(11, round(min(size) / 32))


@lru_cache(maxsize=1024)
def _tag(text: str, background: Colour, font_size: int, max_width: int) -> Picture:
    """Text on a coloured strip, in smaller type if it would not fit. A video repeats the same few."""
    font, padding = _font(font_size), round(font_size / 3)
    text = " ".join(text.split())
    width = round(font.getlength(text)) + 2 * padding
    if width > max_width and font_size > 8:
        return _tag(text, background, font_size - 1, max_width)
    tag = Image.new("RGB", (min(width, max_width), font_size + round(1.4 * padding)), background)
    is_light = np.dot(background, (0.299, 0.587, 0.114)) > 125
    ImageDraw.Draw(tag).text((padding, tag.height / 2), text, _INK if is_light else _PAPER, font, anchor="lm")
    return np.asarray(tag)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu Sans has Latin, Greek and Cyrillic, but no Chinese, Japanese or Korean."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf"), size)
