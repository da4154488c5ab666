import pytest
import torch
from torch import nn

from trocar.core.errors import ModelError
from trocar.core.progress import silent
from trocar.models.device import Device
from trocar.training import loop
from trocar.training.loop import fit
from trocar.training.run import Run

CPU = Device("cpu", bf16=False)


def fit_a_line(folder, stop_after=None, seed=0, device=CPU):
    """Learn y = 3x through dropout and batch norm, whose randomness and state must survive an interruption."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(1, 16), nn.BatchNorm1d(16), nn.Dropout(0.05), nn.Linear(16, 1))
    steps = []

    def load_batch(rng, _):
        return torch.from_numpy(rng.normal(size=(64, 1))).float()

    def loss(x):
        if len(steps) == stop_after:
            raise KeyboardInterrupt
        steps.append(None)
        return (model(x) - 3 * x).square().mean()

    fit(Run(device, seed, folder, silent), "line", {model: 0.05}, 60, load_batch, loss)
    return model.eval()(torch.ones(1, 1)).item(), len(steps)


@pytest.mark.parametrize("bf16", [False, True])
def test_it_learns(tmp_path, bf16):
    assert fit_a_line(tmp_path, device=Device("cpu", bf16))[0] == pytest.approx(3, abs=0.4)


def test_an_interrupted_run_ends_exactly_like_an_unbroken_one(tmp_path, monkeypatch):
    unbroken, _ = fit_a_line(tmp_path / "a")
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        fit_a_line(tmp_path / "b", stop_after=25)
    assert fit_a_line(tmp_path / "b") == (unbroken, 35)
    assert fit_a_line(tmp_path / "b") == (unbroken, 0)
    assert fit_a_line(tmp_path / "c", seed=1)[0] != unbroken


def test_batches_that_are_loaded_ahead_change_nothing(tmp_path, monkeypatch):
    in_turn = fit_a_line(tmp_path / "a")
    monkeypatch.setattr(Device, "loaders", 3)
    assert fit_a_line(tmp_path / "b") == in_turn


def test_divergence_is_an_error_and_not_a_model(tmp_path):
    model = nn.Linear(1, 1)
    with pytest.raises(ModelError, match="diverged"):
        fit(
            Run(CPU, 0, tmp_path, silent),
            "line",
            {model: 0.1},
            5,
            lambda *_: torch.nan,
            lambda x: model.weight.sum() * x,
        )
