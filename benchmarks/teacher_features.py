"""The teacher's features, as training computes them, against timm in eager float32.

    python benchmarks/teacher_features.py

Both get batches of 16 frames and single frames, and the quicker way counts for timm.
"""

import time
from collections.abc import Callable

import numpy as np
import timm
import torch
from footage import SIZE

from trocar.demo.scene import Scene
from trocar.models.backbones import DINOV2_S
from trocar.models.device import Device
from trocar.models.teacher import Teacher

BATCH, ROUNDS = 16, 3


def milliseconds(work: Callable[[torch.Tensor], object], pixels: torch.Tensor, at_once: int) -> float:
    """For each frame."""
    start = time.perf_counter()
    for batch in pixels.split(at_once):
        work(batch)
    return 1000 * (time.perf_counter() - start) / len(pixels)


@torch.inference_mode()
def main() -> None:
    device = Device.best()
    teacher = device.place(Teacher(DINOV2_S, 1, 448, "sizes", pretrained=True)).eval()
    peer = timm.create_model(DINOV2_S, pretrained=True, dynamic_img_size=True).to(device.name).eval()
    pixels = teacher.pixels([Scene(seed, SIZE).render(0)[0] for seed in range(BATCH)])
    sides = lambda batch: teacher.stored_features(batch, device), lambda batch: peer(teacher.normalise(batch)).cpu()
    times = [[milliseconds(side, pixels, n) for side in sides for n in (BATCH, 1)] for _ in range(ROUNDS)]
    ours, singly, *theirs = np.median(times, axis=0)
    best = min(theirs)
    print(f"{device.name}: Trocar {ours:.0f} ms ({singly:.0f} singly), timm {best:.0f} ms, {best / ours:.2f}× as fast")


if __name__ == "__main__":
    main()
