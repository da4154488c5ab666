"""The options that every way in shares, in a module light enough for `trocar --help`."""

import os
from typing import Literal

type AnyPath = str | os.PathLike[str]
Split = Literal["train", "test"]
Strategy = Literal["auto", "uniform", "frame-diff", "random", "hybrid", "coverage", "uncertainty"]
Recipe = Literal[
    "default",
    "accurate",
    "teacher",
    "yolov8n",
    "faster-rcnn",
    "faster-rcnn-pseudo",
    "faster-rcnn-mil",
    "teacher-boxes",
    "teacher-pseudo",
    "teacher-mil",
]
Eye = Literal["left", "right", "top", "bottom"]
Preset = Literal["paper", "cpu"]
CoOccurrence = Literal["sigmoid", "printed", "off"]
ModelFormat = Literal["onnx", "openvino"]
LabelFormat = Literal["coco", "yolo", "yolo-pose", "voc", "cvat", "cvat-video", "mot", "tags"]

DEFAULT_FPS = 25.0
"""The clock of an image sequence's frame numbers."""
DEFAULT_POOL = 2000
"""The most unboxed frames that training learns from."""
DEFAULT_THRESHOLD = 0.4
"""The score from which a detection is shown and counted. It is fixed, so held-out frames cannot tune it."""
DEFAULT_RATE = 5.0
"""How many frames a second an analysis looks at, where nothing moves fast."""
