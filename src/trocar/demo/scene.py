"""A generated laparoscopic box trainer whose truth is known exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.core.boxes import Boxes
from trocar.core.keypoints import HIDDEN, NO_POINT, VISIBLE, KeypointSchema
from trocar.demo import props
from trocar.demo.motion import Motion
from trocar.demo.sprites import Sprite, fill, moved, pose

INSTRUMENTS = ("grasper", "scissors", "hook")
CLASSES = (*INSTRUMENTS, "bean")
KEYPOINTS = KeypointSchema.of(CLASSES, dict.fromkeys(INSTRUMENTS, ("tip",)))
DEFAULT_SIZE = Size(640, 360)

# Lengths are in picture widths.
HEAD_LENGTH = 0.145
BEAN_LENGTH = 0.06
SHADOW_OFFSET = 0.008 + 0.025j
SWAY = (0.025, 0.015, 0.03, 0.03)
"""The most that the camera drifts in x, y, roll and zoom."""
OVERSCAN = 1.2
"""The pad outsizes the picture, so that sway never shows its end."""
JAW_SWING = 0.42
"""Radians from shut to wide open, for each jaw."""
SHADOW_WIDTH = 160
"""Shadows are soft, so they are drawn this small and enlarged."""
FULL_LIGHT = 200
"""The value in the light map that leaves a colour as it is."""
MIN_VISIBLE = 0.5
"""A thing that shows less of itself gets an ignore region."""

SHAFT = np.array([(props.NECK, -1), (-7, -2.2), (-7, 2.2), (props.NECK, 1)]) * (1, props.SHAFT_RADIUS)
"""It widens towards the camera."""


class Tip(NamedTuple):
    tool: str
    place: Floats
    """In pixels, as a camera that did not sway would see it."""
    in_view: bool
    """Whether enough of the instrument's head shows for a box."""


@dataclass(frozen=True)
class _Thing:
    """A bean or an instrument, posed in the picture."""

    name: str
    parts: Sequence[tuple[Sprite, Floats]]
    shaft: Floats | None = None
    tip: Floats | None = None

    @cached_property
    def outlines(self) -> list[Floats]:
        return [moved(sprite.outline, matrix) for sprite, matrix in self.parts]

    @property
    def silhouette(self) -> list[Floats]:
        """All that hides other things, where a box leaves the shaft out."""
        return self.outlines if self.shaft is None else [*self.outlines, self.shaft]


class Scene:
    """One operation: two hands move beans about a pad. The seed sets its colours, light, layout and paths."""

    def __init__(self, seed: int, size: Size = DEFAULT_SIZE, beans: int = 2, bean_pixels: float | None = None) -> None:
        if beans < 1:
            raise ValueError(f"the grasper needs at least one bean to carry, not {beans}")
        rng = np.random.default_rng(seed)
        self.size = size
        self._bean_length = BEAN_LENGTH if bean_pixels is None else bean_pixels / size.width
        self._motion = Motion(seed, size.height / size.width, beans, grip=min(1, 0.5 * self._bean_length / BEAN_LENGTH))
        self._bean = Sprite.mould(props.KIDNEY, props.BEAN, 0.28, self._bean_length * size.width)
        self._heads = {tool: props.head(tool, HEAD_LENGTH * size.width) for tool in INSTRUMENTS}
        self._pad = props.pad(rng, Size(round(OVERSCAN * size.width), round(OVERSCAN * size.height)))
        self._light = _endoscope_light(rng, size)

    def render(self, time: float, tips: bool = False) -> tuple[Picture, Boxes]:
        """The picture at `time` seconds, with a box on each instrument's head and each bean. `tips` adds points."""
        camera = self._camera(time)
        things = self._things(time, camera)
        ground = camera @ pose((1 - OVERSCAN) * complex(*self.size) / 2)
        picture = np.asarray(cv2.warpAffine(self._pad, ground[:2], self.size), np.uint8)
        self._cast_shadows(picture, [thing for thing in things if thing.shaft is not None])
        for thing in things:
            if thing.shaft is not None:
                props.draw_shaft(picture, thing.shaft)
            for sprite, matrix in thing.parts:
                sprite.paste(picture, matrix)
        cv2.multiply(picture, self._light, picture, scale=1 / FULL_LIGHT)
        boxes = Boxes.join([self._box(thing, things[rank + 1 :]) for rank, thing in enumerate(things)])
        return picture, boxes if tips else boxes.keypoints_renamed(KEYPOINTS.names, ())

    def tips(self, time: float) -> list[Tip]:
        """The left hand's instrument and the right hand's, also while they are out of the picture."""
        camera = self._camera(time)
        left, right = self._things(time, camera)[-2:]
        tips = []
        for thing, box in ((left, self._box(left, [right])), (right, self._box(right, []))):
            assert thing.tip is not None
            tips.append(Tip(thing.name, moved(thing.tip, np.linalg.inv(camera))[0], bool(box.objects)))
        return tips

    def _camera(self, time: float) -> Floats:
        x, y, roll, zoom = self._motion.sway(time) * SWAY
        centre = complex(*self.size) / 2
        return pose(centre + complex(x, y) * self.size.width, roll, 1 + zoom) @ pose(-centre)

    def _things(self, time: float, camera: Floats) -> list[_Thing]:
        """From the lowest to the topmost."""
        view = camera @ pose(scale=self.size.width)
        beans, hands = self._motion.at(time)

        things = [_Thing("bean", [(self._bean, view @ pose(*bean, self._bean_length))]) for bean in beans]
        for hand in hands:
            held = view @ pose(hand.tip, hand.angle, HEAD_LENGTH * hand.nearness) @ pose(-props.PINCH)
            twisted = pose(squash=np.cos(hand.twist))
            parts = [
                (sprite, held @ twisted @ pose(angle=side * hand.gape * JAW_SWING) if side else held)
                for sprite, side in self._heads[hand.tool]
            ]
            things.append(_Thing(hand.tool, parts, moved(SHAFT, held), moved(np.array([[props.TIP, 0]]), held)))
        return things

    def _cast_shadows(self, picture: Picture, things: list[_Thing]) -> None:
        shrink = SHADOW_WIDTH / self.size.width
        shade = np.full((round(shrink * self.size.height), SHADOW_WIDTH, 3), 255, np.uint8)
        for thing in things:
            for outline in thing.silhouette:
                fill(shade, moved(outline, pose(SHADOW_OFFSET * SHADOW_WIDTH, scale=shrink)), (165, 150, 155))
        cv2.multiply(picture, cv2.resize(cv2.GaussianBlur(shade, (0, 0), 1.5), self.size), picture, scale=1 / 255)

    def _box(self, thing: _Thing, above: list[_Thing]) -> Boxes:
        """Enclose what shows of a thing inside the picture and between the things above it."""
        points = np.concatenate(thing.outlines)
        corner = np.floor(points.min(axis=0))
        width, height = np.ceil(points.max(axis=0) - corner).astype(int) + 1
        whole, cover = np.zeros((2, height, width), np.uint8)
        for outline in thing.outlines:
            cv2.fillPoly(whole, [np.rint(outline - corner).astype(np.int32)], (1,))
        for outline in (outline for other in above for outline in other.silhouette):
            cv2.fillPoly(cover, [np.rint(outline - corner).astype(np.int32)], (1,))
        shown = np.argwhere(whole > cover)[:, ::-1] + corner
        shown = shown[((shown >= 0) & (shown < self.size)).all(axis=1)]
        if not len(shown):
            return Boxes.of()
        # The outline gives sub-pixel edges, which matter for a bean of a few pixels.
        corners = (points.min(axis=0) + 0.5, points.max(axis=0) + 0.5)
        xyxy = np.clip(corners, shown.min(axis=0), shown.max(axis=0) + 1)
        ignore = len(shown) < MIN_VISIBLE * whole.sum()
        return Boxes.of(xyxy, CLASSES.index(thing.name), ignore=ignore, keypoints=[[self._tip(thing, above)]])

    def _tip(self, thing: _Thing, above: list[_Thing]) -> tuple[float, float, float]:
        """Between open jaws it is in the air, midway between their ends."""
        if thing.tip is None:
            return NO_POINT
        x, y = thing.tip[0].tolist()
        outlines = (outline.astype(np.float32) for other in above for outline in other.silhouette)
        is_covered = any(cv2.pointPolygonTest(outline, (x, y), measureDist=False) > 0 for outline in outlines)
        is_inside = 0 <= x < self.size.width and 0 <= y < self.size.height
        return (x + 0.5, y + 0.5, HIDDEN if is_covered else VISIBLE) if is_inside else NO_POINT


def _endoscope_light(rng: np.random.Generator, size: Size) -> Picture:
    """A tinted pool of light that falls off towards the corners."""
    x, y = rng.uniform(-0.15, 0.15, 2)
    distance = np.hypot(np.linspace(-1, 1, size.width) - x, np.linspace(-0.7, 0.7, size.height)[:, None] - y)
    tint = rng.uniform(1.02, 1.18) * (1 + rng.uniform(-0.05, 0.05) * np.array([1, 0, -1]))
    light = FULL_LIGHT * tint / (1 + rng.uniform(0.5, 0.8) * distance[..., None] ** 3)
    return np.asarray(light, np.uint8)
