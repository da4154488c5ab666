"""The teacher's features, as training computes them, against timm in eager float32.

    python benchmarks/teacher_features.py

Trocar gains only on a CPU with bf16 instructions. The last line says where its time goes.
"""

import time
from collections.abc import Callable

import numpy as np
import timm
import torch
from footage import SIZE

from trocar.demo.scene import Scene
from trocar.models.device import Device
from trocar.models.pretrained import TEACHER_BACKBONE
from trocar.models.teacher import Teacher

FRAMES = 15


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


@torch.inference_mode()
def main() -> None:
    device, picture = Device.best(), Scene(0, SIZE).render(0)[0]
    teacher = device.place(Teacher(1, 448, pretrained=True)).eval()
    peer = timm.create_model(TEACHER_BACKBONE, pretrained=True, dynamic_img_size=True).to(device.name).eval()
    pixels = teacher.pixels([picture])
    runs = lambda: teacher.stored_features(pixels, device), lambda: peer(teacher.normalise(pixels)).cpu()
    ours, theirs = np.median([[milliseconds(run) for run in runs] for _ in range(FRAMES)], axis=0)
    print(f"{device}: Trocar {ours:.0f} ms, timm {theirs:.0f} ms, {theirs / ours:.2f}× as fast")
    with torch.profiler.profile() as profile:
        runs[0]()
    times = sorted((each.self_cpu_time_total, each.key) for each in profile.key_averages())
    print(", ".join(f"{name} {took / sum(each for each, _ in times):.0%}" for took, name in times[:-4:-1]))


if __name__ == "__main__":
    main()
