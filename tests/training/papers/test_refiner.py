from dataclasses import replace

import numpy as np
import torch
from torchvision.models.detection.faster_rcnn import TwoMLPHead

from trocar.core.progress import silent
from trocar.models.device import Device
from trocar.models.refiner import Refiner
from trocar.training.papers.config import PRESETS
from trocar.training.papers.refiner import Bag, fit_refiner
from trocar.training.run import Run


def test_it_learns_which_region_is_which_from_tags_alone(tmp_path):
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(4, 16))

    def frame():
        labels = rng.permutation(4)[: rng.integers(4)]
        regions = torch.from_numpy(looks[labels] + 0.3 * rng.normal(size=(len(labels), 16)))
        return labels, Bag(regions, np.isin(range(4), labels).astype(np.int8))

    torch.manual_seed(0)
    refiner = Refiner(TwoMLPHead(16, 32), 32, 4)
    run = Run(Device("cpu", bf16=False), 0, tmp_path, silent)
    fit_refiner(refiner, [frame()[1] for _ in range(150)], replace(PRESETS["cpu"], refiner_epochs=6), run, "refiner")
    unseen = [(labels, bag) for labels, bag in (frame() for _ in range(100)) if len(labels) > 1]
    assert np.concatenate([refiner.classify(bag.regions) == labels for labels, bag in unseen]).mean() > 0.9
