import numpy as np
import pytest

from trocar.sampling.pool import candidate_pool

FPS = 25
HOUR = 3600 * FPS


def pool(*lengths, boxed=(), tagged=(), cap=10_000):
    videos = np.repeat(np.arange(len(lengths)), np.array(lengths, int))
    rows = np.arange(len(videos))
    times = (rows - np.searchsorted(videos, videos)) * (1 / FPS)
    return candidate_pool(videos, times, np.isin(rows, boxed), np.isin(rows, tagged), cap).tolist()


def test_no_frames():
    assert pool() == []


def test_all_of_a_short_clip_and_one_a_second_of_a_longer_video():
    assert pool(500, 501) == [*range(500), *range(500, 1001, FPS)]


def test_a_tagged_frame_stands_for_its_second():
    assert pool(1000, tagged=[30, 40, 99])[:5] == [0, 30, 50, 99, 100]


def test_boxed_frames_are_always_in_and_take_no_places():
    assert pool(1000, boxed=[7, 25], cap=0) == [7, 25]
    assert pool(400, boxed=range(300), cap=100) == list(range(400))


def test_beyond_the_cap_videos_get_equal_and_even_samples():
    rows = np.array(pool(HOUR, 3 * HOUR, 1000, cap=440))
    assert len(rows) == 440
    assert np.histogram(rows, [0, HOUR, 4 * HOUR, np.inf])[0] == pytest.approx([200, 200, 40], abs=2)
    assert np.diff([0, *rows[rows < HOUR], HOUR]).max() < 2 * HOUR / 200


def test_beyond_the_cap_tagged_frames_are_preferred_but_no_video_is_left_out():
    rows = np.array(pool(HOUR, HOUR, tagged=range(HOUR), cap=500))
    assert np.count_nonzero(rows >= HOUR) == pytest.approx(100, abs=2)
    few = range(3, HOUR, 40 * FPS)
    assert set(few) <= set(pool(HOUR, tagged=few, cap=200))


def test_short_clips_are_thinned_before_frames_a_second_apart_are_dropped():
    rows = pool(500, 5000, cap=320)
    assert len(rows) == 320
    assert set(range(0, 5500, FPS)) <= set(rows)
    assert np.diff([row for row in rows if row <= 500]).max() <= 10


@pytest.mark.parametrize("cap", [100, 4000])
def test_boxing_drops_nothing_from_the_pool(cap):
    before = pool(HOUR, 500, cap=cap)
    after = pool(HOUR, 500, boxed=[*before[5:50:15], 1234], cap=cap)
    assert set(before) < set(after)
    assert len(after) == cap + 4


def test_a_new_tag_leaves_the_rest_of_the_pool_alone():
    assert len(set(pool(HOUR, HOUR, cap=300)) - set(pool(HOUR, HOUR, tagged=[1234], cap=300))) <= 2
