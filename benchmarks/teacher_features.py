"""The teacher's features, as training computes them, against timm in eager float32.

    python benchmarks/teacher_features.py

On a CPU, the last line says where the time of Trocar's blocks goes.
"""

import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import timm
import torch
from footage import SIZE

from trocar.demo.scene import Scene
from trocar.models import quantised
from trocar.models.device import Device
from trocar.models.pretrained import TEACHER_BACKBONE
from trocar.models.teacher import Teacher
from trocar.runtime.engines import session_options

FRAMES = 15


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def operator_times(work: Callable[[], object]) -> Counter[str]:
    options, times = session_options(torch.get_num_threads()), Counter()
    options.enable_profiling = True
    with TemporaryDirectory() as scratch, chdir(scratch), patch.object(quantised, "session_options", lambda _: options):
        quantised.quantised_blocks.cache_clear()
        for _ in range(FRAMES):
            work()
        quantised.quantised_blocks.cache_clear()  # a session writes its profile as it ends
        events = json.loads(next(Path().glob("*.json")).read_text())
    for event in events:
        if event["cat"] == "Node":
            times[event["args"]["op_name"]] += event["dur"]
    return times


@torch.inference_mode()
def main() -> None:
    device, picture = Device.best(), Scene(0, SIZE).render(0)[0]
    teacher = device.place(Teacher(1, 448, pretrained=True)).eval()
    peer = timm.create_model(TEACHER_BACKBONE, pretrained=True, dynamic_img_size=True).to(device.name).eval()
    pixels = teacher.pixels([picture])
    runs = lambda: teacher.stored_features(pixels, device), lambda: peer(teacher.normalise(pixels)).cpu()
    ours, theirs = np.median([[milliseconds(run) for run in runs] for _ in range(FRAMES)], axis=0)
    print(f"{device.name}: Trocar {ours:.0f} ms, timm {theirs:.0f} ms, {theirs / ours:.2f}× as fast")
    if device.name == "cpu":
        times = operator_times(runs[0])
        print(", ".join(f"{name} {took / times.total():.0%}" for name, took in times.most_common(3)))


if __name__ == "__main__":
    main()
