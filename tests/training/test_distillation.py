import numpy as np
import pytest
import torch

from trocar.training.distillation import DistillationHead, FeaturePca


def test_targets_keep_what_varies_and_have_unit_deviation():
    deviation = np.where(np.arange(200) % 2, np.linspace(1, 9, 200), 0.01)
    maps = (5 + deviation * np.random.default_rng(0).normal(size=(6, 20, 30, 200))).astype(np.float16)
    pca = FeaturePca.of(list(maps), 96)
    targets = np.stack([pca(each) for each in maps]).astype(np.float64)
    assert targets.shape == (6, 20, 30, 96)
    assert (targets.mean(), targets.std()) == pytest.approx((0, 1), abs=0.01)
    assert np.abs(pca.axes[::2]).max() < 0.01 * np.abs(pca.axes[1::2]).max()


def test_a_picture_of_one_colour_gives_finite_targets():
    flat = np.ones((2, 3, 200), np.float16)
    assert not FeaturePca.of([flat], 96)(flat).any()


def test_cells_without_a_target_teach_nothing():
    distillation_head, features = DistillationHead(4, 96), torch.randn(1, 4, 1, 2, requires_grad=True)
    targets = distillation_head(features).detach().permute(0, 2, 3, 1) + 3
    targets[0, 0, 1] = torch.nan
    loss = distillation_head.loss(features, targets)
    loss.backward()
    assert loss.item() == pytest.approx(9)
    assert features.grad[0, :, 0].any(dim=0).tolist() == [True, False]
    assert distillation_head.loss(features, targets * torch.nan).item() == 0
