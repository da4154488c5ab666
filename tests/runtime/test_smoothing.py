from itertools import product

import numpy as np
import pytest

from trocar.runtime.smoothing import best_runs, low_pass


@pytest.mark.parametrize("fps", [25, 60, 240])
def test_a_wave_at_the_cutoff_is_halved_and_not_delayed_also_between_uneven_frames(fps):
    times = np.cumsum(np.random.default_rng(0).uniform(0.8, 1.2, 10 * fps)) / fps
    wave = np.sin(2 * np.pi * 2 * times)[:, None]
    np.testing.assert_allclose(low_pass(times, wave, 2)[fps:-fps], wave[fps:-fps] / 2, atol=0.03)


@pytest.mark.parametrize("frames", range(6))
def test_steady_motion_is_kept_up_to_both_ends(frames):
    times = np.arange(frames) / 25
    line = np.column_stack([300 * times, 7 - times])
    np.testing.assert_allclose(low_pass(times, line, 2), line, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_no_other_runs_are_better(seed):
    rng = np.random.default_rng(seed)
    evidence, costs = rng.random((6, 3)), rng.random(5) / 2
    best = max(
        product(range(3), repeat=6), key=lambda path: evidence[range(6), path].sum() - costs @ (np.diff(path) != 0)
    )
    assert tuple(state for state, run in best_runs(evidence, costs) for _ in range(6)[run]) == best
