import numpy as np
import pytest
import torch

from trocar.training.distillation import HINT_CHANNELS, DistillationHead, FeaturePca


def test_hints_keep_what_varies_and_have_unit_spread():
    spread = np.where(np.arange(200) % 2, np.linspace(1, 9, 200), 0.01)
    maps = (5 + spread * np.random.default_rng(0).normal(size=(6, 20, 30, 200))).astype(np.float16)
    digest = FeaturePca.of(list(maps))
    hints = np.stack([digest(each) for each in maps]).astype(np.float64)
    assert hints.shape == (6, 20, 30, HINT_CHANNELS)
    assert (hints.mean(), hints.std()) == pytest.approx((0, 1), abs=0.01)
    assert np.abs(digest.axes[::2]).max() < 0.01 * np.abs(digest.axes[1::2]).max()


def test_a_picture_of_one_colour_gives_finite_hints():
    flat = np.ones((2, 3, 200), np.float16)
    assert not FeaturePca.of([flat])(flat).any()


def test_cells_without_a_hint_teach_nothing():
    distillation_head, features = DistillationHead(4), torch.randn(1, 4, 1, 2, requires_grad=True)
    hints = distillation_head(features).detach().permute(0, 2, 3, 1) + 3
    hints[0, 0, 1] = torch.nan
    loss = distillation_head.loss(features, hints)
    loss.backward()
    assert loss.item() == pytest.approx(9)
    assert features.grad[0, :, 0].any(dim=0).tolist() == [True, False]
    assert distillation_head.loss(features, hints * torch.nan).item() == 0
