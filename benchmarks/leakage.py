"""Does the leakage check find altered copies of real surgery, and leave different operations alone?

python benchmarks/leakage.py DATA   # the folder with m2cai16-tool-locations, cholec80-clips and endovis15-dense
"""

import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from trocar.core.arrays import Picture
from trocar.media.copies import Pair, closest_pictures
from trocar.media.discover import discover
from trocar.media.fingerprint import Fingerprints, fingerprints
from trocar.media.retrieval import Index


def crop(picture: Picture, left: float, top: float, right: float, bottom: float) -> Picture:
    height, width = picture.shape[:2]
    return picture[round(top * height) : round((1 - bottom) * height), round(left * width) : round((1 - right) * width)]


def pad(picture: Picture, x: int, y: int, grey: int = 0) -> Picture:
    return cv2.copyMakeBorder(picture, y, y, x, x, cv2.BORDER_CONSTANT, value=(grey,) * 3)


def square(picture: Picture) -> Picture:
    cut = (1 - picture.shape[0] / picture.shape[1]) / 2
    return crop(picture, cut, 0, cut, 0)


ALTERATIONS = {
    "2% bars": lambda p: pad(p, 0, len(p) // 50),
    "black padding to a square": lambda p: pad(p, 0, (p.shape[1] - len(p)) // 2),
    "grey padding to a square": lambda p: pad(p, 0, (p.shape[1] - len(p)) // 2, 114),
    "2% off each side": lambda p: crop(p, 0.02, 0.02, 0.02, 0.02),
    "5% off each side": lambda p: crop(p, 0.05, 0.05, 0.05, 0.05),
    "15% off each side": lambda p: crop(p, 0.15, 0.15, 0.15, 0.15),
    "10% off the top and left": lambda p: crop(p, 0.1, 0.1, 0, 0),
    "cut to a square": square,
    "mirrored": lambda p: p[:, ::-1],
    "upside down, 5% off": lambda p: crop(p, 0.05, 0.05, 0.05, 0.05)[::-1, ::-1],
}


def copies(prints: Fingerprints, index: Index, videos: list[Fingerprints]) -> dict[int, Pair]:
    found = index.candidates(prints)
    return {row: closest_pictures(prints, videos[row], candidates) for row, candidates in found.items()}


def main(data: Path) -> None:
    paths = [data / "m2cai16-tool-locations/JPEGImages", data / "cholec80-clips", *data.glob("endovis15-dense/*/*.avi")]
    found = [each for each in discover(paths, 25).found if "flip" not in each.name]
    names, originals, altered = [each.name for each in found], [], {}
    for row, each in enumerate(found):
        frames = each.source.frames[:: len(each.source.frames) // 600 + 1].tolist()
        pictures = [
            cv2.resize(p, (400, 400 * len(p) // p.shape[1]), interpolation=cv2.INTER_AREA)
            for _, p in each.source.pictures(frames)
        ]
        originals.append(fingerprints(pictures))
        for name, alter in ALTERATIONS.items():
            for count in (30, 1):
                chosen = np.linspace(0, len(pictures), count + 2).astype(int)[1:-1]
                altered[name, count, row] = fingerprints(np.ascontiguousarray(alter(pictures[n])) for n in chosen)

    index, caught = Index(originals), Counter()
    for (name, count, row), prints in altered.items():
        pairs = copies(prints, index, originals)
        caught[name, count] += row in pairs and pairs[row].same_footage
    for name in ALTERATIONS:
        print(f"{name}: of {len(names)} videos, {caught[name, 30]} found from 30 frames and {caught[name, 1]} from one")

    pairs = {
        (names[a], names[b]): pair
        for b in range(len(names))
        for index in [Index([originals[b]])]
        for a in range(len(names))
        if a != b
        for pair in copies(originals[a], index, [originals[b]]).values()
    }
    alarms = [key for key, pair in pairs.items() if pair.same_footage]
    print(f"Of {len(list(permutations(names, 2)))} ordered pairs, {len(alarms)} are called the same footage: {alarms}")
    for key in sorted(pairs, key=lambda key: -pairs[key].correlation)[:8]:
        print(*key, f"{pairs[key].correlation:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
