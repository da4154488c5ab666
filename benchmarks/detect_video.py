"""`detect` on a long video, as a whole process, against Ultralytics' `predict` on its OpenVINO export at 448 px.

    python benchmarks/detect_video.py MODEL VIDEO [--minutes 5] [--also=--track] [--also=--every-frame]

VIDEO is repeated without encoding it again. It needs the extras `yolo` and `openvino`; run it on two cores. The peer is
a bare YOLO26n with the model's number of classes. It finds nothing and writes no file, and its export is rectangular.
"""

import argparse
import math
import os
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from footage import repeat
from process import Run, timed, trocar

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
import openvino, torch
from ultralytics.nn.tasks import yaml_model_load
from ultralytics.utils import YAML
from ultralytics.utils.export import openvino as exporting

def through_onnx(model, im, **_):  # its own way needs TorchScript, which torch has dropped
    torch.onnx.export(model, (im,), "bare.onnx", opset_version=18)
    return openvino.convert_model("bare.onnx")

exporting.torch2openvino = through_onnx
classes, height, width = map(int, sys.argv[1:])
YAML.save("yolo26n.yaml", yaml_model_load("yolo26n.yaml") | {"nc": classes})
YOLO("yolo26n.yaml").save("bare.pt")
YOLO("bare.pt").export(format="openvino", imgsz=(height, width), device="cpu")
"""
PREDICT = """
weights, video, frames, height, width = sys.argv[1:]
results = YOLO(weights, task="detect").predict(video, imgsz=(int(height), int(width)), stream=True, device="cpu")
assert sum(1 for _ in results) == int(frames)
"""


def measure(model: Path, video: VideoFile, flags: list[str]) -> dict[str, Run]:
    size = video.size()
    shape = [math.ceil(side * PEER_SIDE / max(size) / PEER_MULTIPLE) * PEER_MULTIPLE for side in reversed(size)]
    timed("-c", TAMED + MAKE_PEERS, len(load_model(model).classes), *shape)
    detect = ("detect", video.path, "--model", model, "--out", "found.csv")
    runs = {f"trocar detect {flag}".strip(): trocar(Path(), *detect, *flag.split()) for flag in ("", *flags)}
    peer = timed("-c", TAMED + PREDICT, "bare_openvino_model", video.path, len(video.frames), *shape)
    return runs | {"YOLO26n in OpenVINO": peer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--also", action="append", default=[], metavar="FLAGS", help="time `detect` with these too")
    options = parser.parse_args()
    model, clip, threads = options.model.resolve(), options.video.resolve(), min(2, thread_count())
    with TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(SWITCHES, YOLO_CONFIG_DIR=scratch, OMP_NUM_THREADS=str(threads))
        repeat(clip, path := Path(scratch, "long.mp4"), options.minutes)
        runs = measure(model, video := VideoFile.scan(path), options.also)
    print(f"{len(video.frames):,} frames of {video.size()}, threads: {threads}. CPU time in brackets.")
    ours = runs["trocar detect"]
    for name, (_, wall, cpu, _) in runs.items():
        print(f"{name}: {wall:.1f} s ({cpu:.1f}), {wall / ours.seconds:.2f}× ({cpu / ours.cpu_seconds:.2f}×) as long")


if __name__ == "__main__":
    main()
