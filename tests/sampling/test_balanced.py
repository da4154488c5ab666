import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from trocar.core.tags import UNKNOWN
from trocar.sampling import balanced
from trocar.sampling.candidates import Candidates


def candidates(lengths, operations, boxed, tags=None):
    frames = np.concatenate([np.arange(length) for length in lengths])
    videos = np.repeat(np.arange(len(lengths)), lengths)
    return Candidates(videos, frames, frames / 25, boxed, None, np.repeat(operations, lengths), tags)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.integers(1, 120), st.integers(0, 99))
def test_it_gives_exactly_the_distinct_unboxed_frames_asked_for(lengths, count, seed):
    rng, rows = np.random.default_rng(seed), sum(lengths)
    operations = np.unique(rng.integers(3, size=len(lengths)), return_inverse=True)[1]
    boxed, tags = rng.random(rows) < rng.random(), rng.choice([-1, 0, 1], (rows, 2), p=rng.dirichlet([0.5] * 3))
    picks = balanced.choose(candidates(lengths, operations, boxed, tags), count, rng)
    assert len(set(picks.rows)) == len(picks.rows) == min(count, (~boxed).sum())
    assert not boxed[picks.rows].any()


def test_a_long_operation_gets_no_more_than_a_short_one():
    made = candidates([900, 900, 100], [0, 0, 1], np.zeros(1900, bool))
    assert np.bincount(made.videos[balanced.choose(made, 8, None).rows]).tolist() == [2, 2, 4]


def test_a_tag_a_second_speaks_for_the_frames_between():
    tags = np.full((5000, 2), UNKNOWN)
    tags[:2500:25], tags[2500:4750:25], tags[4750::25] = (0, 0), (1, 0), (0, 1)
    rows = balanced.choose(candidates([5000], [0], np.zeros(5000, bool), tags), 10, None).rows
    assert np.histogram(rows, [0, 2500, 4750, 5000])[0].tolist() == [0, 5, 5]
