"""What the things in the scene look like: instrument heads, beans and the pad."""

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.demo.sprites import Material, Sprite, fill, pose

STEEL = Material((215, 222, 232), 0.8, mirror=0.55)
GUNMETAL = Material((135, 142, 155), 0.7, mirror=0.35)
BRASS = Material((235, 185, 80), 0.7, mirror=0.35)
CERAMIC = Material((245, 242, 230), 0.3)
INSULATION = Material((35, 95, 215))
BEAN = Material((135, 38, 32), 0.75)
PAD_COLOURS = ((226, 140, 130), (228, 165, 135), (215, 125, 135), (232, 158, 152), (220, 140, 110))
DRAPE_COLOURS = ((40, 115, 110), (50, 100, 145), (60, 115, 85))
PLASTIC_COLOURS = ((235, 200, 70), (90, 185, 130), (225, 228, 232), (150, 110, 200), (240, 135, 55))

_TURN = np.linspace(0, 2 * np.pi, 48, endpoint=False)
DISC = np.stack([np.cos(_TURN), np.sin(_TURN)], axis=1) / 2
KIDNEY = np.stack(
    [DISC[:, 0], 0.6 * DISC[:, 1] + 0.13 * (1 - np.exp(-14 * DISC[:, 0] ** 2)) * (0.5 + DISC[:, 1])], axis=1
)

# A head points along x with its hinge at the origin. It is one unit long from NECK, where the shaft ends, to TIP.
NECK, TIP = -0.36, 0.64
PINCH = 0.56
"""Where the jaws hold a bean."""
SHAFT_RADIUS = 0.105


def head(tool: str, scale: float) -> list[tuple[Sprite, int]]:
    """The parts of an instrument's head from the lowest up, each with the side it swings to: -1, 1, or 0 if fixed."""
    collar = np.array([(NECK, -SHAFT_RADIUS), (-0.04, -SHAFT_RADIUS), (0.05, -0.08), (0.09, -0.03)])
    collar = np.concatenate([collar, collar[::-1] * (1, -1)])
    if tool == "hook":
        wire = [(0, -0.03), (0.3, -0.03), (0.42, -0.11), (0.57, -0.13), (0.62, -0.11), (TIP, -0.05), (TIP, 0.2)]
        wire += [(0.61, 0.24), (0.575, 0.2), (0.575, -0.06), (0.44, -0.045), (0.32, 0.035), (0, 0.035)]
        cone = [(-0.1, -0.095), (0.06, -0.09), (0.24, -0.045), (0.24, 0.05), (0.06, 0.09), (-0.1, 0.095)]
        sleeve = [(NECK, -0.11), (-0.08, -0.11), (-0.08, 0.11), (NECK, 0.11)]
        parts = ((wire, STEEL, 0.035), (cone, CERAMIC, 0.09), (sleeve, INSULATION, 0.1))
        return [(Sprite.mould(*part, scale), 0) for part in parts]
    if tool == "scissors":
        jaw = [(-0.1, -0.04), (0.1, -0.025), (0.4, -0.01), (TIP, -0.02), (0.52, 0.045), (0.35, 0.095), (0.12, 0.11)]
        jaw += [(-0.1, 0.06)]
        metal, body, window = STEEL, BRASS, np.empty((0, 2))
    else:
        jaw = [(-0.05, 0), *((0.16 + 0.03 * tooth, -0.028 * (tooth % 2)) for tooth in range(16)), (TIP, 0.03)]
        jaw += [(TIP, 0.09), (0.61, 0.13), (0.55, 0.15), (0.34, 0.145), (0.16, 0.085), (-0.05, 0.075)]
        metal, body, window = GUNMETAL, STEEL, DISC * (0.27, 0.06) + (0.44, 0.072)
    jaws = [
        (Sprite.mould(np.multiply(jaw, (1, side)), metal, 0.045, scale, window * (1, side)), side) for side in (-1, 1)
    ]
    return [*jaws, (Sprite.mould(collar, body, 0.1, scale), 0), (Sprite.mould(DISC * 0.08, GUNMETAL, 0.04, scale), 0)]


def draw_shaft(picture: Picture, outline: Floats) -> None:
    """Shade a black tube as ever narrower and lighter strips. The outline's corners 0 and 1 are on one side."""
    streak = 0.6 * outline[:2] + 0.4 * outline[:1:-1]
    for share in np.linspace(0, 0.95, 12):
        grey = 14 + 45 * share + 110 * share**7
        fill(picture, outline + share * (np.concatenate([streak, streak[::-1]]) - outline), (grey, grey, 1.15 * grey))


def pad(rng: np.random.Generator, size: Size) -> Picture:
    """A veined silicone pad on a drape, with a thread, pegs and cups that are none of the classes."""
    width, height = size

    def noise(cells: int) -> Floats:
        coarse = rng.standard_normal((cells * height // width + 2, cells), np.float32)
        return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)

    slab = np.zeros((height, width), np.uint8)
    corners = np.array([(0.16, 0.15), (0.84, 0.15), (0.93, 0.92), (0.07, 0.92)]) + rng.uniform(-0.025, 0.025, (4, 2))
    fill(slab, corners * size, (255,))
    edge = cv2.blur(cv2.blur(slab.astype(np.float32) / 255, (width // 30,) * 2), (width // 30,) * 2)
    inside = ((edge - 0.6) * width / 40).clip(0, 1)[..., None]
    grain = noise(int(rng.integers(120, 220)))
    relief = width * (0.02 * edge + 0.006 * noise(9) + 0.0012 * noise(36) + 0.00022 * grain)
    silicone = Material(rng.choice(PAD_COLOURS) + rng.uniform(-10, 10, 3), 0.22).lit(relief)
    veins = sum(np.exp(-((noise(cells) + 0.12 * noise(50)) ** 2) * 250) * noise(6).clip(0, 1) for cells in (7, 13))
    silicone *= 1 - (0.3 * veins + 0.05 * noise(14))[..., None] * np.array([0.45, 1, 0.9], np.float32)
    drape = Material(rng.choice(DRAPE_COLOURS), 0.03).lit(width * (0.012 * noise(12) + 0.0004 * noise(400)))
    picture: Picture = (inside * silicone + (1 - inside) * drape * (1 - edge[..., None])).clip(0, 255).astype(np.uint8)

    along = np.linspace(0, 1, 80)[:, None]
    thread = rng.uniform((0.25, 0.55), (0.6, 0.75)) + along * (0.2, 0) + 0.04 * np.sin(along * rng.uniform(5, 14, 2))
    cv2.polylines(
        picture, [(thread * size * 16).astype(np.int32)], False, (70, 50, 120), 1 + width // 700, cv2.LINE_AA, 4
    )

    unit = width / 14
    post = Sprite.mould(DISC * 0.24 + np.sign(DISC) * (0, 0.3) - (0, 0.3), CERAMIC, 0.12, unit)
    for x in np.linspace(0.24, 0.76, 7)[rng.permutation(7)[:5]]:
        ring = Sprite.mould(DISC * 0.6, Material(rng.choice(PLASTIC_COLOURS)), 0.09, unit, DISC * 0.26)
        place = complex(x * width, rng.uniform(0.23, 0.29) * height)
        ring.paste(picture, pose(place, scale=unit, squash=0.75))
        post.paste(picture, pose(place, 0.5 * (x - 0.5), 0.8 * unit))
    for x in rng.uniform((0.3, 0.58), (0.44, 0.72)):
        plastic = Material(rng.choice(PLASTIC_COLOURS), 0.3)
        stand = pose(complex(x * width, rng.uniform(0.76, 0.82) * height), 0, rng.uniform(1.1, 1.4) * unit, 0.75)
        Sprite.mould(np.add(DISC, (0, 0.12)), plastic, 0.3, unit).paste(picture, stand)
        Sprite.mould(DISC, plastic, 0.09, unit, DISC * 0.8).paste(picture, stand)
    return picture
