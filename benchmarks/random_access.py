"""Whether random access gives the very pixels of a straight decode, on any videos.

    python benchmarks/random_access.py VIDEO_OR_FOLDER...

It exits with status 1 if a frame differs.
"""

import hashlib
import sys
import time
from pathlib import Path

import numpy as np

from trocar.media.discover import discover
from trocar.media.source import Source

FRAMES_PER_VIDEO = 30


def straight_decode(source: Source) -> list[bytes]:
    """A digest of every picture, read from start to end."""
    return [hashlib.sha1(picture.tobytes()).digest() for _, picture in source.pictures()]


def main(paths: list[Path]) -> bool:
    discovery, all_equal = discover(paths), True
    for failure in discovery.failures:
        print(failure)
    for found in (found for found in discovery.found if found.source.kind == "video"):
        source, expected = found.source, straight_decode(found.source)
        frames = [*np.random.default_rng(0).permutation(source.frames)[: FRAMES_PER_VIDEO - 2], source.frames[-1], 0]
        start = time.perf_counter()
        equal = sum(hashlib.sha1(source.picture(int(n)).tobytes()).digest() == expected[n] for n in frames)
        seconds = (time.perf_counter() - start) / len(frames)
        print(f"{found.name}: {len(source.frames)} frames of {len(expected)}", end="; ")
        print(f"{equal} of {len(frames)} sampled are equal, at {seconds:.2f} s each")
        all_equal &= equal == len(frames) and len(source.frames) == len(expected)
    return all_equal


if __name__ == "__main__":
    sys.exit(0 if main([Path(argument) for argument in sys.argv[1:]]) else 1)
