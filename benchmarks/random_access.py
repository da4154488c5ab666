"""Whether random access gives the very pixels of a straight decode, on any videos.

    python benchmarks/random_access.py VIDEO_OR_FOLDER...

It exits with status 1 if a frame differs.
"""

import hashlib
import sys
import time
from pathlib import Path

import av
import numpy as np

from trocar.media.discover import discover
from trocar.media.interlacing import deinterlace

FRAMES_PER_VIDEO = 30


def straight_decode(path: Path, interlaced: bool) -> list[bytes]:
    """A digest of every picture, decoded, counted and converted by PyAV alone. Only the deinterlacing is Trocar's."""
    digests = []
    with av.open(str(path)) as file:
        for frame in file.decode(video=0):
            if interlaced or frame.interlaced_frame:
                deinterlace(frame)
            upright = np.rot90(frame.to_ndarray(format="rgb24"), frame.rotation // 90)
            digests.append(hashlib.sha1(upright.tobytes()).digest())
    return digests


def main(paths: list[Path]) -> bool:
    discovery, all_equal = discover(paths), True
    for failure in discovery.failures:
        print(failure)
    for found in (found for found in discovery.found if found.source.kind == "video"):
        source = found.source
        expected = straight_decode(source.path, source._interlaced)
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
