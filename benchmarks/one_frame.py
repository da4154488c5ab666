"""One frame, pixels in to boxes out: a trained student against YOLOv8n and YOLO26n at 448 px.

    python benchmarks/one_frame.py MODEL_FOLDER VIDEO

It needs the extras `yolo` and `openvino`. The peers are bare architectures with the student's number of classes. They
find nothing, so their NMS costs nothing. All take turns on the same frames, with the same threads and settings.
"""

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from trocar.core.arrays import Floats, Picture, Size
from trocar.media.discover import discover
from trocar.models.device import Device
from trocar.models.export import write_graph
from trocar.models.weights import load_network
from trocar.runtime.card import ModelCard
from trocar.runtime.engines import Engine, onnx_engine, openvino_engine, openvino_has_bf16, thread_count
from trocar.runtime.exported import FILES, load_exported
from trocar.runtime.model import Model
from trocar.training.papers.yolo_process import SWITCHES

PEERS, PEER_SIDE, PEER_MULTIPLE = ("yolov8n", "yolo26n"), 448, 32
FRAMES, TURN = 100, 10
EXPORT_PEERS = """
import sys
from trocar.training.papers.yolo_worker import tame_ultralytics

tame_ultralytics()
from ultralytics import YOLO
from ultralytics.nn.tasks import yaml_model_load
from ultralytics.utils import YAML

classes, height, width = map(int, sys.argv[1:4])
for name in sys.argv[4:]:
    YAML.save(f"{name}.yaml", yaml_model_load(f"{name}.yaml") | {"nc": classes})
    YOLO(f"{name}.yaml").export(format="onnx", imgsz=(height, width), simplify=False, device="cpu")
"""


class Peer:
    """The least work that YOLO can do with: a rectangular input whose padding is written once, and OpenCV's NMS."""

    def __init__(self, picture: Size) -> None:
        self.scale = PEER_SIDE / max(picture)
        self.inner = Size(*(round(side * self.scale) for side in picture))
        width, height = (side + -side % PEER_MULTIPLE for side in self.inner)
        self.pixels = np.full((1, 3, height, width), 114 / 255, np.float32)

    def export(self, classes: int, folder: Path) -> None:
        command = [sys.executable, "-c", EXPORT_PEERS, *map(str, (classes, *self.pixels.shape[2:])), *PEERS]
        env = os.environ | SWITCHES | {"YOLO_CONFIG_DIR": str(folder), "OMP_NUM_THREADS": str(thread_count())}
        subprocess.run(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)

    def detect(self, engine: Engine, threshold: float, picture: Picture) -> tuple[Floats, ...]:
        for plane, colour in zip(self.pixels[0], cv2.split(cv2.resize(picture, self.inner)), strict=True):
            np.multiply(colour, np.float32(1 / 255), out=plane[: self.inner.height, : self.inner.width])
        cells = engine.run(self.pixels)[0][0]  # (centre, sides, a score per class)×N
        cells = cells[:, cells[4:].max(axis=0) >= threshold].T
        xywh = np.hstack([cells[:, :2] - cells[:, 2:4] / 2, cells[:, 2:4]]) / self.scale
        scores, labels = cells[:, 4:].max(axis=1), cells[:, 4:].argmax(axis=1)
        kept = list(cv2.dnn.NMSBoxesBatched(xywh, scores, labels, threshold, 0.7))
        return xywh[kept], scores[kept], labels[kept]


def contenders(model: Path, size: Size, scratch: Path) -> dict[tuple[str, str], Callable[[Picture], object]]:
    card, peer, bf16 = ModelCard.read(model), Peer(size), openvino_has_bf16()
    student = load_network(model, card, Device("cpu", bf16=False))
    peer.export(len(card.classes), scratch)
    runtimes = {
        "ONNX Runtime": ("onnx", onnx_engine),
        f"OpenVINO, {'bf16' if bf16 else 'float32'}": ("openvino", partial(openvino_engine, bf16=bf16)),
    }
    found = {}
    for runtime, (model_format, engine) in runtimes.items():
        write_graph(student, file := scratch / FILES[model_format], {})
        found[runtime, "student"] = Model(card, load_exported(file, card, exact=model_format == "onnx"))
        for name in PEERS:
            found[runtime, name] = partial(peer.detect, engine(scratch / f"{name}.onnx"), card.threshold)
    return found


def main(model: Path, video: Path) -> None:
    source = discover([video]).found[0].source
    pictures = [picture for _, picture in source.pictures(source.frames[:: len(source.frames) // FRAMES + 1].tolist())]
    with TemporaryDirectory() as scratch:
        detectors = contenders(model, source.size(), Path(scratch))
        seconds = defaultdict(list)
        for start in range(0, len(pictures), TURN):
            for key, detect in detectors.items():
                detect(pictures[start])  # warms the caches, as the frame before would in use
                for picture in pictures[start : start + TURN]:
                    wall, cpu = time.perf_counter(), time.process_time()
                    detect(picture)
                    seconds[key].append((time.perf_counter() - wall, time.process_time() - cpu))
    print(f"{len(pictures)} frames of {source.size()}, threads: {thread_count()}. Medians; CPU time in brackets.")
    for runtime in dict.fromkeys(runtime for runtime, _ in seconds):
        ms = {name: 1000 * np.median(seconds[runtime, name], axis=0) for name in ("student", *PEERS)}
        times = ", ".join(f"{name} {wall:.1f} ms ({cpu:.1f})" for name, (wall, cpu) in ms.items())
        wall, cpu = np.min([ms[name] for name in PEERS], axis=0) / ms["student"]
        print(f"{runtime}: {times}. The student is {wall:.2f}× ({cpu:.2f}×) as fast as the faster peer.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
