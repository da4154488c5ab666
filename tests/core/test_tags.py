import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from trocar.core.tags import ABSENT, PRESENT, UNKNOWN, TagInterval, intervals_from_tags, tags_from_intervals

values = st.sampled_from([PRESENT, ABSENT, UNKNOWN])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.integers(0, 59), st.tuples(values, values)))
def test_intervals_give_back_the_tags_and_say_nothing_of_other_frames(rows):
    frames = np.array(sorted(rows), int)
    tags = np.array([rows[frame] for frame in frames], np.int8).reshape(-1, 2)
    expected = np.full((60, 2), UNKNOWN)
    expected[frames] = tags
    np.testing.assert_array_equal(tags_from_intervals(np.arange(60), intervals_from_tags(frames, tags), 2), expected)


def test_a_steady_tag_is_one_interval():
    [interval] = intervals_from_tags(np.arange(0, 90_000, 25), np.ones((3600, 1), np.int8))
    assert interval == TagInterval(0, True, range(0, 90_000, 25))


def test_the_later_interval_holds():
    intervals = [TagInterval(0, True, range(4)), TagInterval(0, False, range(2, 3))]
    assert tags_from_intervals(np.arange(5), intervals, 1).ravel().tolist() == [1, 1, 0, 1, -1]
