"""`add` plus `select --strategy frame-diff`, against decoding the same file with PyAV and doing nothing.

    python benchmarks/frame_difference.py VIDEO [--minutes M] [--heights 480 1080]

The video's opening is encoded as H.264 at each height, and repeated. Both sides are timed as whole processes.
"""

import argparse
import json
import tempfile
from itertools import islice
from pathlib import Path

import av
from footage import CLIP_FRAMES, FPS, repeat
from process import timed, trocar

ROUNDS = 2
"""The sides take turns, and the quickest run of each counts."""

DECODE = """
import sys, av
with av.open(sys.argv[1]) as file:
    file.streams.video[0].thread_type = "AUTO"
    for _ in file.decode(video=0):
        pass
"""


def encode(original: Path, clip: Path, height: int) -> None:
    with av.open(original) as source, av.open(clip, "w") as target:
        picture = source.streams.video[0].codec_context
        width = 2 * round(height * picture.width / picture.height / 2)
        stream = target.add_stream("libx264", FPS, {"preset": "veryfast"}, width=width, height=height)
        for frame in islice(source.decode(video=0), CLIP_FRAMES):
            pixels = frame.to_ndarray(width=width, height=height, format="yuv420p")
            target.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        target.mux(stream.encode())


def measure(video: Path) -> dict[str, float]:
    decoding, ours = [], []
    for number in range(ROUNDS):
        project = video.with_name(f"project{number}")
        decoding.append(timed("-c", DECODE, video))
        ours.append(
            (trocar(project, "add", video), trocar(project, "select", "--frames", 100, "--strategy", "frame-diff"))
        )
    decode = min(decoding, key=lambda run: run.seconds)
    add, select = min(ours, key=lambda runs: sum(run.seconds for run in runs))
    return {
        "decode_s": decode.seconds,
        "add_s": add.seconds,
        "select_s": select.seconds,
        "ratio": round((add.seconds + select.seconds) / decode.seconds, 2),
        "cpu_ratio": round((add.cpu_seconds + select.cpu_seconds) / decode.cpu_seconds, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video", type=Path)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--heights", type=int, nargs="+", default=[480, 1080])
    options = parser.parse_args()
    for height in options.heights:
        with tempfile.TemporaryDirectory() as scratch:
            clip, video = Path(scratch, "clip.mp4"), Path(scratch, "video.mp4")
            encode(options.video, clip, height)
            repeat(clip, video, options.minutes)
            print(json.dumps({"height": height, "minutes": options.minutes} | measure(video)), flush=True)
