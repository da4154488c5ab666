"""`detect` on a long video, as a whole process, against Ultralytics' `predict` at 448 px in torch and in OpenVINO.

    python benchmarks/detect_video.py MODEL VIDEO [--minutes 5]

VIDEO is repeated without encoding it again. It needs the extras `yolo` and `openvino`; run it on two cores. The peer is
a bare YOLOv8n with the model's number of classes. It finds nothing and writes no file, and its export is rectangular.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from trocar import load_model
from trocar.media.video import VideoFile
from trocar.runtime.engines import thread_count
from trocar.training.papers.yolo_process import SWITCHES

PEER_SIDE, PEER_MULTIPLE = 448, 32
TAMED = """
import sys
from trocar.training.papers.yolo_worker import tame_ultralytics

tame_ultralytics()
from ultralytics import YOLO
"""
MAKE_PEERS = """
from ultralytics.nn.tasks import yaml_model_load
from ultralytics.utils import YAML

classes, height, width = map(int, sys.argv[1:])
YAML.save("yolov8n.yaml", yaml_model_load("yolov8n.yaml") | {"nc": classes})
YOLO("yolov8n.yaml").save("bare.pt")
YOLO("bare.pt").export(format="openvino", imgsz=(height, width), device="cpu")
"""
PREDICT = """
weights, video, frames, height, width = sys.argv[1:]
results = YOLO(weights, task="detect").predict(video, imgsz=(int(height), int(width)), stream=True, device="cpu")
assert sum(1 for _ in results) == int(frames)
"""


def repeat(clip: Path, minutes: float, video: Path) -> VideoFile:
    once = VideoFile.scan(clip)
    frames, listing = round(60 * minutes * once.fps), video.with_suffix(".ffconcat")
    video.with_name("clip").symlink_to(once.path)
    listing.write_text("ffconcat version 1.0\n" + "file clip\n" * math.ceil(frames / len(once.frames)))
    with av.open(listing) as source, av.open(video, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for _, packet in zip(range(frames), source.demux(video=0), strict=False):
            packet.stream = stream
            target.mux(packet)
    return VideoFile.scan(video)


def timed(folder: Path, *arguments: object) -> tuple[float, float]:
    """Seconds on the clock and of CPU time that Python takes with these arguments."""
    env = os.environ | SWITCHES | {"YOLO_CONFIG_DIR": str(folder), "OMP_NUM_THREADS": str(min(2, thread_count()))}
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - wall, sum(os.times()[2:4]) - cpu


def measure(model: Path, video: VideoFile, folder: Path) -> dict[str, tuple[float, float]]:
    size = video.size()
    shape = [math.ceil(side * PEER_SIDE / max(size) / PEER_MULTIPLE) * PEER_MULTIPLE for side in reversed(size)]
    timed(folder, "-c", TAMED + MAKE_PEERS, len(load_model(model).classes), *shape)
    detect = ("-m", "trocar", "detect", video.path, "--model", model, "--out", "found.csv")
    predict = (video.path, len(video.frames), *shape)
    return {
        "trocar detect": timed(folder, *detect),
        "trocar detect --track": timed(folder, *detect, "--track"),
        "Ultralytics": timed(folder, "-c", TAMED + PREDICT, "bare.pt", *predict),
        "Ultralytics, OpenVINO": timed(folder, "-c", TAMED + PREDICT, "bare_openvino_model", *predict),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        video = repeat(options.video, options.minutes, Path(scratch, "long.mp4"))
        seconds = measure(options.model.resolve(), video, Path(scratch))
    print(f"{len(video.frames):,} frames of {video.size()}, threads: {min(2, thread_count())}. CPU time in brackets.")
    our_wall, our_cpu = seconds["trocar detect"]
    for name, (wall, cpu) in seconds.items():
        print(f"{name}: {wall:.1f} s ({cpu:.1f}), {wall / our_wall:.2f}× ({cpu / our_cpu:.2f}×) as long")


if __name__ == "__main__":
    main()
