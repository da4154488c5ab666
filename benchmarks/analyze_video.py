"""`analyze` as a whole process against merely decoding, and its figures against those from every frame.

    python benchmarks/analyze_video.py MODEL VIDEO... [--minutes 60 600] [--no-figures]

For time and memory, the first VIDEO is repeated without encoding it again; run it on two cores. Decoding is PyAV on all
cores, with no conversion to RGB. The figures are totals over all instruments of all the videos.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from footage import repeat
from process import timed, trocar

from trocar import Project
from trocar.core.choices import DEFAULT_RATE

DECODE = """
import sys, av
with av.open(sys.argv[1]) as video:
    video.streams.video[0].codec_context.thread_type = "AUTO"
    print(sum(1 for _ in video.decode(video=0)))
"""


def cost(model: Path, clip: Path, minutes: float, folder: Path) -> dict[str, object]:
    repeat(clip, video := folder / f"{minutes:g}.mp4", minutes)
    decoding = timed("-c", DECODE, video)
    first, again = (
        trocar(folder, "analyze", video, "--model", model, "--out", video.with_suffix("")) for _ in range(2)
    )
    return {
        "frames": int(decoding.output),
        "decoding, s and CPU s": [decoding.seconds, decoding.cpu_seconds],
        "analyze, s and CPU s": [first.seconds, first.cpu_seconds],
        "ratios": [round(first.seconds / decoding.seconds, 2), round(first.cpu_seconds / decoding.cpu_seconds, 2)],
        "MB": first.megabytes,
        "the same again, s": again.seconds,
    }


def totals(model: Path, videos: list[Path], rate: float, folder: Path) -> dict[str, float]:
    rows = list(Project(folder).analyze(*videos, model=model, rate=rate).instruments)
    seconds, path, idle = (
        np.array([row[name] for row in rows]) for name in ("seconds_in_view", "path_length", "idle_share")
    )
    return {
        "seconds in view": seconds.sum(),
        "path": np.nansum(path),
        "speed": np.nansum(path) / seconds.sum(),
        "idle share": np.nansum(idle * seconds) / seconds.sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("videos", type=Path, nargs="+", metavar="VIDEO")
    parser.add_argument("--minutes", type=float, nargs="*", default=[60, 600])
    parser.add_argument("--figures", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for minutes in options.minutes:
            print(json.dumps(cost(options.model, options.videos[0], minutes, Path(scratch))), flush=True)
        if options.figures:
            ours, every = (
                totals(options.model, options.videos, rate, Path(scratch)) for rate in (DEFAULT_RATE, np.inf)
            )
            print(
                json.dumps(
                    {key: f"{ours[key]:.3g} for {every[key]:.3g}, {ours[key] / every[key] - 1:+.1%}" for key in ours}
                )
            )


if __name__ == "__main__":
    main()
