import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from knowing import boxed

from trocar.core.arrays import Size
from trocar.core.boxes import Boxes
from trocar.losses.detection import detection_loss
from trocar.losses.edges import BINS, distribution_focal_loss, expected_distances
from trocar.losses.targets import build_targets
from trocar.models.head import Head
from trocar.training.config import DEFAULT


def best_logits(distance):
    """Those of least entropy: at even logits, the gradient is 1 / BINS less each bin's target share."""
    logits = torch.zeros(BINS, requires_grad=True)
    distribution_focal_loss(logits, torch.tensor(distance)).backward()
    return (1 / BINS - logits.grad).clamp(min=1e-12).log()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.floats(-0.5, 33))
def test_the_distribution_that_is_taught_gives_the_distance_back(distance):
    assert expected_distances(best_logits(distance)).item() == pytest.approx(distance, rel=1e-3, abs=1e-3)


def test_a_distance_beyond_the_bins_is_taught_as_the_last():
    assert best_logits(500.0).exp()[-1].item() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("xyxy", [(5, 9, 150, 88), (42, 20, 47, 30)], ids=["most of the picture", "beside a centre"])
def test_a_head_learns_a_box_by_its_edges(xyxy):
    torch.manual_seed(0)
    head, features = Head(16, 2, 16, torch.nn.Identity, "edges"), torch.randn(1, 16, 6, 10)
    targets = build_targets([boxed(Boxes.of([xyxy], 1))], Size(160, 96), 16, sigma=0.2)
    optimiser = torch.optim.Adam(head.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=120)
    for _ in range(120):
        optimiser.zero_grad()
        detection_loss(*(cells := head(features)), targets, DEFAULT.loss).backward()
        optimiser.step()
        schedule.step()
    assert cells.xyxy[0, cells.logits[0, :, 1].argmax()].tolist() == pytest.approx(xyxy, abs=1)


def test_edges_that_cross_still_make_a_box():
    head = Head(8, 1, 16, torch.nn.Identity, "edges")
    head.out.bias.data[1::BINS] = 99
    xyxy = head(torch.zeros(1, 8, 1, 1)).xyxy[0, 0]
    assert (xyxy[2:] - xyxy[:2]).tolist() == pytest.approx([1, 1])
