from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights, fasterrcnn_resnet50_fpn

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes, box_iou
from trocar.core.errors import ModelError
from trocar.core.frames import FrameLabels
from trocar.core.progress import silent
from trocar.models.device import Device
from trocar.models.faster_rcnn import FASTER_RCNNS, FasterRcnn
from trocar.training.papers.config import PRESETS
from trocar.training.papers.faster_rcnn import fit_faster_rcnn
from trocar.training.run import Run
from trocar.training.samples import Sample

CPU = Device("cpu", bf16=False)


def square(x, y, label):
    """On a picture twice the network's size, so that boxes have to be scaled both ways."""
    picture = np.full((128, 192, 3), 60, np.uint8)
    picture[y : y + 64, x : x + 64, label] = 255
    known = FrameLabels(Boxes.of([(x, y, x + 64, y + 64)], label), np.ones(2, bool), np.ones(2, np.int8))
    return Sample(lambda: picture, Size(192, 128), known)


def test_the_cpu_preset_learns_to_find_and_name_squares(tmp_path):
    torch.manual_seed(0)
    network = CPU.place(FasterRcnn(2, 96, replace(FASTER_RCNNS["resnet18.a1_in1k"], regions=16), pretrained=True))
    samples = [square(x, y, label) for x in (0, 40, 80, 120) for y in (10, 50) for label in (0, 1)]
    fit_faster_rcnn(network, samples, replace(PRESETS["cpu"], steps=60), Run(CPU, 0, tmp_path, silent), "teacher")
    for label in (0, 1):
        unseen = square(100, 30, label)
        [found] = network.detect([unseen.load()], 0.1, CPU)
        assert found.labels[0] == label
        assert box_iou(found.xyxy, unseen.known.boxes.xyxy)[0] > 0.5
    boxes, regions = network.detect_with_regions(unseen.load(), 0.1, CPU)
    assert (boxes, regions.shape) == (found, (len(found), 64 * 7 * 7))


def test_the_paper_preset_is_torchvisions_network_with_its_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("TROCAR_WEIGHTS", str(tmp_path))
    with pytest.raises(ModelError, match="--preset cpu"):
        FasterRcnn(2, 64, FASTER_RCNNS["resnet50"], pretrained=True)

    theirs = fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None).eval()
    for norm in theirs.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):  # small enough for a wrong epsilon to show
            norm.eps, norm.running_var[:], norm.weight.data[:] = 1e-20, 1e-4, 5e-3
    published = {name: value for name, value in theirs.state_dict().items() if "num_batches" not in name}
    torch.save(published, tmp_path / Path(FasterRCNN_ResNet50_FPN_Weights.COCO_V1.url).name)
    network = FasterRcnn(2, 64, replace(FASTER_RCNNS["resnet50"], regions=8), pretrained=True).eval()
    images, ours = torch.randn(1, 3, 64, 64), network.detector
    with torch.inference_mode():
        torch.testing.assert_close(ours.backbone(images), theirs.backbone(images), rtol=1e-3, atol=1e-4)
    assert ours.rpn.anchor_generator.sizes == theirs.rpn.anchor_generator.sizes

    fit_faster_rcnn(
        network,
        [square(0, 0, 0)],
        replace(PRESETS["paper"], batch=1, steps=2),
        Run(CPU, 0, tmp_path, silent),
        "teacher",
    )
    same = [
        ours.backbone.body[name][0].conv1.weight.equal(theirs.backbone.body[name][0].conv1.weight)
        for name in ("layer1", "layer2")
    ]
    assert same == [True, False]


def test_in_bf16_coordinates_stay_exact_and_a_tiny_box_has_a_finite_loss():
    torch.manual_seed(0)
    bf16, config = Device("cpu", bf16=True), replace(FASTER_RCNNS["resnet18.a1_in1k"], regions=16)
    network, picture = FasterRcnn(1, 1024, config, pretrained=True), np.full((32, 1024, 3), 60, np.uint8)
    with bf16.autocast():
        assert network.train().loss(network.pixels([picture]), [Boxes.of([(1001, 9, 1003.5, 12)])]).isfinite()
    proposals = []
    network.detector.rpn.register_forward_hook(lambda *call: proposals.append(call[2][0][0]))
    network.eval().detect([np.random.default_rng(0).integers(255, size=picture.shape, dtype=np.uint8)], 0, bf16)
    far = proposals[0][:, 0][proposals[0][:, 0] > 512]
    assert len(far)
    assert (far % 4 != 0).float().mean() > 0.5
