from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from trocar.sampling import frame_diff, hybrid, random, uniform
from trocar.sampling.candidates import Candidates


def videos(*lengths, boxed=(), differences=None):
    video = np.repeat(np.arange(len(lengths)), np.array(lengths, int))
    frames = (np.arange(len(video)) - np.searchsorted(video, video)) ** 2  # with ever wider gaps
    differences = None if differences is None else np.array(differences, float)
    return Candidates(video, frames, frames / 25, np.isin(np.arange(len(video)), boxed), differences)


def picked(strategy, candidates, count, seed=0):
    return strategy.choose(candidates, count, np.random.default_rng(seed)).rows.tolist()


@pytest.mark.parametrize("strategy", [uniform, frame_diff, random, hybrid])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(1, 60), max_size=4), st.sampled_from([0, 0.05, 0.5, 1]), st.integers(0, 90))
@example([], 0, 3)
@example([1, 1, 1], 0, 2)
def test_exactly_as_many_distinct_unboxed_rows_as_asked(strategy, lengths, boxed_rate, count):
    rng, total = np.random.default_rng(count), sum(lengths)
    boxed = np.flatnonzero(rng.random(total) < boxed_rate)
    candidates = videos(*lengths, boxed=boxed, differences=rng.choice([np.nan, 0, 1, 7], total))
    rows, scores = strategy.choose(candidates, count, rng)
    assert len(set(rows)) == len(rows) == len(scores) == min(count, total - len(boxed))
    assert set(rows) <= set(range(total)) - set(boxed)
    assert rows.dtype.kind == "i"
    assert np.isfinite(scores).all()
    assert candidates.boxed.sum() == len(boxed)


def test_candidates_must_be_parallel():
    with pytest.raises(ValueError, match="3 candidates need as many differences"):
        videos(3, differences=[1, 2])


@pytest.mark.parametrize(
    ("candidates", "count", "rows"),
    [
        (videos(100), 5, [10, 30, 50, 70, 90]),
        (videos(30, 10), 4, [5, 15, 25, 35]),
        (videos(1000, 3, 3), 4, [250, 750, 1001, 1004]),
        (videos(3, 101, 3), 1, [53]),
        (videos(101, boxed=[0, 10, 70, 100]), 1, [40]),
        (videos(101, boxed=[0, 10, 70, 100]), 3, [30, 50, 85]),
        (videos(100, 5, boxed=[50]), 1, [102]),
        (videos(41, boxed=range(0, 41, 10)), 2, [15, 35]),
    ],
)
def test_uniform_spacing(candidates, count, rows):
    assert picked(uniform, candidates, count) == rows


@pytest.mark.parametrize("lengths", [(10_000,), (5000, 3100, 1900)])
def test_four_uniform_rounds_are_about_as_even_as_one(lengths):
    candidates = videos(*lengths)

    def mean_distance_to(rows):
        return np.abs(np.arange(len(candidates))[:, None] - rows).min(axis=1).mean()

    rounds = []
    for _ in range(4):
        rounds += picked(uniform, videos(*lengths, boxed=rounds), 25)
    assert mean_distance_to(rounds) < 1.1 * mean_distance_to(picked(uniform, candidates, 100))


@pytest.mark.parametrize(("fraction", "count"), [(1, 140), (0.5, 70), (0.333, 47), (0.2, 28), (0.1, 14), (0.05, 7)])
def test_every_nth_gives_the_published_counts(fraction, count):
    assert len(uniform.every_nth(videos(140), fraction).rows) == count


def test_every_nth_starts_again_in_each_video_and_skips_boxed_frames():
    assert uniform.every_nth(videos(200, 100, boxed=[186]), 1 / 93).rows.tolist() == [0, 93, 200, 293]


@pytest.mark.parametrize("fraction", [0, -0.1, 1.5, np.nan])
def test_every_nth_rejects_what_is_no_fraction(fraction):
    with pytest.raises(ValueError, match="fraction"):
        uniform.every_nth(videos(10), fraction)


def test_random_follows_its_generator():
    candidates = videos(500, 500)
    assert picked(random, candidates, 20) == picked(random, candidates, 20) != picked(random, candidates, 20, seed=1)


def test_differences_do_not_wrap_around_and_restart_when_the_size_changes():
    lumas = (
        np.full(shape, value, np.uint8) for shape, value in [((2, 3), 200), ((2, 3), 10), ((3, 2), 0), ((3, 2), 0)]
    )
    assert dict(frame_diff.differences(enumerate(lumas))) == {1: 6 * 190, 3: 0}
    assert not list(frame_diff.differences([]))


def test_differences_are_exact_beyond_32_bits():
    black, white = np.zeros((4320, 7680), np.uint8), np.full((4320, 7680), 255, np.uint8)
    white[0, 0] = 254
    assert dict(frame_diff.differences(enumerate([black, white])))[1] == 255 * white.size - 1


def test_frame_diff_takes_the_largest_then_the_earlier_then_those_with_none():
    candidates = videos(4, 3, boxed=[3], differences=[np.nan, 5, 0, 99, np.nan, 8, 5])
    assert picked(frame_diff, candidates, 5) == [5, 1, 6, 2, 0]


@pytest.mark.parametrize("strategy", [frame_diff, hybrid])
def test_differences_are_required(strategy):
    with pytest.raises(ValueError, match="differences"):
        picked(strategy, videos(10), 2)


def test_hybrid_covers_the_video_and_takes_one_frame_from_each_burst():
    differences = np.zeros(1000)
    differences[245:255] = 9  # around a uniform pick
    differences[400:410] = 8
    differences[900:910] = 7
    candidates = videos(1000, differences=differences)
    assert picked(hybrid, candidates, 4) == [250, 750, 400, 900]
    assert hybrid.choose(candidates, 4, np.random.default_rng(0)).scores.tolist() == [9, 0, 8, 7]


def test_hybrid_keeps_away_from_boxed_frames_of_the_same_video_only():
    differences = np.zeros(200)
    differences[[98, 100]] = 9, 8
    candidates = videos(100, 100, boxed=[99])
    assert picked(hybrid, replace(candidates, differences=differences), 2) == [150, 100]
