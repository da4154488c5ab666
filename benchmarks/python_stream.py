"""Going through a video from Python against `trocar detect`, each as a whole process, at two lengths.

    python benchmarks/python_stream.py MODEL VIDEO [--minutes 2]

VIDEO is repeated without encoding it again. The shorter run is a quarter as long, to show whether memory grows.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from footage import repeat
from process import timed, trocar

from trocar.media.video import VideoFile

LOOP = """
import sys, trocar
model, video, work = sys.argv[1:]
for frame in trocar.load_model(model)(video):
    frame.to_dicts()
    if work == "pictures":
        frame.picture
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--minutes", type=float, default=2)
    options = parser.parse_args()
    for minutes in (options.minutes / 4, options.minutes):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            repeat(options.video, folder / "long.mp4", minutes)
            video = VideoFile.scan(folder / "long.mp4")
            command = trocar(folder, "detect", video.path, "--model", options.model, "--out", folder / "found.csv")
            runs = {
                f"Python, {work}": timed("-c", LOOP, options.model, video.path, work) for work in ("boxes", "pictures")
            }
        print(f"{len(video.frames):,} frames of {video.size()}. CPU time in brackets.")
        for name, run in ({"trocar detect": command} | runs).items():
            ratios = f"{run.seconds / command.seconds:.2f}× ({run.cpu_seconds / command.cpu_seconds:.2f}×)"
            print(f"  {name}: {run.seconds:.1f} s ({run.cpu_seconds:.1f}), {ratios}, {run.megabytes} MB")


if __name__ == "__main__":
    main()
