import math

import pytest
import torch

from trocar.losses.detection import detection_loss
from trocar.losses.mil import mil_loss
from trocar.losses.targets import Targets
from trocar.training.config import DEFAULT


def one_object(taught=(1.0, 1.0)):
    """Two cells and one class. The first cell holds a 2×2 box."""
    xyxy = torch.tensor([[[0.0, 0, 2, 2], [0, 0, 1, 1]]])
    heat, share = torch.tensor([[[1.0], [0.0]]]), torch.tensor([[1.0, 0]])
    return Targets(
        heat, torch.tensor(taught).view(1, 2, 1), xyxy, share, torch.zeros(1, 2, 4), *torch.zeros(2, 1, 2, 0, 5)
    )


def test_undecided_cells_each_cost_a_quarter_of_log_two():
    targets = one_object()
    assert detection_loss(torch.zeros(1, 2, 1), targets.xyxy, None, None, targets, DEFAULT.loss) == pytest.approx(
        2 * math.log(2) / 4
    )


def test_an_untaught_cell_costs_nothing_whatever_it_says():
    targets = one_object(taught=(1.0, 0.0))
    assert detection_loss(
        torch.full((1, 2, 1), 30.0), targets.xyxy, None, None, targets, DEFAULT.loss
    ) == pytest.approx(0, abs=1e-6)


def box_term(width):
    xyxy = torch.stack([0 * width, 0 * width, width, 0 * width + 2]).expand(1, 2, 4)
    return detection_loss(torch.tensor([[[30.0], [-30.0]]]), xyxy, None, None, one_object(), DEFAULT.loss)


def test_the_box_term_counts_what_the_overlap_lacks_and_the_ratio_of_the_sides():
    assert box_term(torch.tensor(0.5)) == pytest.approx(2 * (0.75 + math.log(3 / 1.5) / 4))


def test_a_box_that_is_far_too_large_is_still_pulled_back():
    log_width = torch.tensor(9.0, requires_grad=True)
    box_term(log_width.exp()).backward()
    assert log_width.grad > 0.4


def test_a_frame_is_judged_by_its_three_best_cells():
    logits = torch.tensor([[[-9.0], [1.0], [0.5], [0.0]]])
    sure = 1 / (1 + math.exp(-2 * 0.5))
    assert mil_loss(logits, torch.tensor([[1]])) == pytest.approx(-math.log(sure))
    assert mil_loss(logits, torch.tensor([[0]])) == pytest.approx(-math.log(1 - sure))


def test_an_unknown_tag_teaches_nothing():
    logits = torch.ones(1, 4, 2, requires_grad=True)
    mil_loss(logits, torch.tensor([[-1, 0]])).backward()
    assert logits.grad.abs().sum(dim=1).bool().tolist() == [[False, True]]
