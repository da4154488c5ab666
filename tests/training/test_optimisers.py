import pytest
import torch
from torch import nn

from trocar.training.optimisers import Muon, mixes_channels, orthogonalised


def lopsided(rows, columns):
    """A matrix whose singular values span a factor of a hundred, and its singular vectors."""
    random = torch.randn(rows, columns, generator=torch.Generator().manual_seed(0))
    left, values, right = torch.linalg.svd(random, full_matrices=False)
    return left * torch.logspace(0, -2, len(values)) @ right, left, right


@pytest.mark.parametrize("shape", [(8, 40), (40, 8), (16, 16)])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e4])
def test_every_direction_is_kept_and_gets_about_the_same_length(shape, scale):
    matrix, left, right = lopsided(*shape)
    lengths = left.T @ orthogonalised(scale * matrix) @ right.T
    assert lengths == pytest.approx(lengths.diag().diag(), abs=0.02)
    assert 0.65 < lengths.diag().min() < lengths.diag().max() < 1.25


def test_a_gradient_of_rank_one_or_none_gains_no_other_direction():
    assert not orthogonalised(torch.zeros(4, 9)).any()
    values = torch.linalg.svdvals(orthogonalised(torch.outer(torch.linspace(-1, 2, 96), torch.linspace(1, 3, 864))))
    assert values[1] < 0.01 < 0.65 < values[0] < 1.25


def test_a_step_goes_downhill_and_is_as_large_as_adams():
    weight = nn.Parameter(torch.zeros(8, 10, 2, 2).to(memory_format=torch.channels_last))
    matrix, left, right = lopsided(8, 40)
    weight.grad = matrix.reshape(weight.shape)
    Muon([{"params": [weight], "lr": 0.5, "weight_decay": 0}], momentum=0.9).step()
    assert (left.T @ weight.flatten(1) @ right.T).diag().max() < 0
    assert weight.square().mean().sqrt().item() == pytest.approx(0.5 * 0.2, rel=0.25)


def test_it_is_not_for_depthwise_convolutions_or_linear_layers():
    layers = [nn.Conv2d(4, 4, 1), nn.Conv2d(4, 4, 3, groups=4), nn.Linear(4, 4), nn.BatchNorm2d(4)]
    assert [mixes_channels(layer.weight) for layer in layers] == [True, False, False, False]
